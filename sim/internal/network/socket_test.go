package network_test

import (
	"errors"
	"io"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

var server = netip.MustParseAddrPort("10.244.0.7:8443")

func TestAPortAnswersOnlyWhileItIsListenedOn(t *testing.T) {
	onNetwork(t, func(_ *kernel.Kernel, n *network.Network) {
		clients := map[netip.AddrPort]bool{}
		stop, err := n.Listen(server, func(s *network.Socket) { clients[s.Remote] = true })
		if _, again := n.Listen(server, nil); err != nil || again == nil {
			t.Errorf("listening gave %v, and a second time %v", err, again)
		}
		for range 2 {
			if s, err := n.Connect(network.ControlPlane, server); err != nil || s.Remote != server || !clients[s.Local] {
				t.Errorf("connecting gave %+v, %v", s, err)
			}
		}
		stop()
		if _, err := n.Connect(network.ControlPlane, server); !errors.Is(err, network.ErrRefused) || len(clients) != 2 {
			t.Errorf("after the stop it gave %v, and the clients were %v", err, clients)
		}
	})
}

func TestBytesArriveWholeAndInOrderAndTakeTime(t *testing.T) {
	long := strings.Repeat("0123456789", 2000)
	var got []byte
	var err error
	var ended time.Duration
	onNetwork(t, func(k *kernel.Kernel, n *network.Network) {
		near, far := n.Pair(network.ControlPlane, server)
		writer, reader := near.Conn(), far.Conn()
		go func() {
			defer writer.Close()
			for _, piece := range []string{"head ", long} {
				if _, err := io.WriteString(writer, piece); err != nil {
					t.Error(err)
				}
				time.Sleep(time.Second)
			}
		}()
		go func() {
			defer reader.Close()
			got, err = io.ReadAll(reader)
			ended = k.Now()
		}()
	})
	if err != nil || string(got) != "head "+long || ended <= 2*time.Second || ended > 2*time.Second+time.Millisecond {
		t.Errorf("%d bytes had come by %s: %v", len(got), ended, err)
	}
}
