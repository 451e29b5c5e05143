package supervise

import (
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAChildReachesNoRealSocket(t *testing.T) {
	source := Source{System: dialer.Name, Name: "dial", Data: []byte("{apiVersion: ctrlsim.dev/v1alpha1, kind: Scenario, name: dial, duration: 1m}")}
	job := Job{Source: source, Variant: "default"}
	for via, on := range map[string][2]string{
		"http": {"tcp", "127.0.0.1:0"}, "tcp": {"tcp", "127.0.0.1:0"}, "udp": {"tcp", "127.0.0.1:0"}, "unix": {"unix", filepath.Join(t.TempDir(), "s")},
	} {
		listener, err := net.Listen(on[0], on[1])
		if err != nil {
			t.Fatal(err)
		}
		t.Setenv("VIA", via)
		t.Setenv("TO", listener.Addr().String())
		if got := Run(t.Context(), job); got.Err == nil || !strings.Contains(got.Err.Error(), "a real socket") || !strings.Contains(got.Err.Error(), "supervise.reach(") {
			t.Errorf("%s: got %+v", via, got)
		}
		_ = listener.(interface{ SetDeadline(time.Time) error }).SetDeadline(time.Now().Add(10 * time.Millisecond))
		if _, err := listener.Accept(); err == nil {
			t.Errorf("%s: the socket was reached", via)
		}
		listener.Close()
	}
	t.Setenv("VIA", "nothing")
	if got := Run(t.Context(), job); got.Err != nil {
		t.Error(got.Err)
	}
}
