package network_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel/kerneltest"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

// onNetwork plays an hour, and returns the calls that were traced.
func onNetwork(t *testing.T, begin func(*kernel.Kernel, *network.Network)) (calls []*trace.Event) {
	t.Helper()
	err := kerneltest.Play(t, func(k *kernel.Kernel) { begin(k, network.New(k, func(e *trace.Event) { calls = append(calls, e) })) })
	if err != nil {
		t.Fatal(err)
	}
	return calls
}

func send(ctx context.Context, p *network.Peer) error {
	return p.Send(ctx, &network.Call{Exchange: &exchange{}})
}

// Otherwise a killed manager could finish its work, and a crash would test nothing.
func TestAKilledManagerCannotUseItsSuccessorsClient(t *testing.T) {
	var err error
	calls := onNetwork(t, func(_ *kernel.Kernel, n *network.Network) {
		killed, successor := n.Join(network.PeerConfig{}), n.Join(network.PeerConfig{})
		killed.Go(func() {
			time.Sleep(time.Second)
			err = send(successor.Life(), successor)
		})
		killed.Kill()
	})
	if !errors.Is(err, network.ErrKilled) || len(calls) > 0 {
		t.Errorf("it got %v, and made %d calls", err, len(calls))
	}
}

func TestAKilledManagerThatRetriesForEverIsEnded(t *testing.T) {
	tries := 0
	onNetwork(t, func(_ *kernel.Kernel, n *network.Network) {
		p := n.Join(network.PeerConfig{})
		p.Kill()
		p.Go(func() {
			for tries < 1_000_000 && send(context.Background(), p) != nil {
				tries++
			}
		})
	})
	if tries == 0 || tries == 1_000_000 {
		t.Errorf("it was refused %d times", tries)
	}
}

func TestTheTasksOfAKilledPeerAreDropped(t *testing.T) {
	var ran, returned []bool
	onNetwork(t, func(k *kernel.Kernel, n *network.Network) {
		p := n.Join(network.PeerConfig{})
		park := func() { returned = append(returned, p.Park("", func() { ran = append(ran, true) })) }
		p.Go(park)
		k.At(time.Second, func() { p.Go(park) })
		k.At(time.Second, p.Kill)
		k.At(2*time.Second, func() { p.Go(park) })
	})
	if len(ran) != 1 || len(returned) != 3 || !returned[0] || returned[1] || returned[2] {
		t.Errorf("%d tasks ran, and Park gave %v", len(ran), returned)
	}
}

func TestACallBelongsToItsReconcile(t *testing.T) {
	reconcile := &network.Reconcile{Controller: "widgets"}
	reconcile.Throttled.Store(int64(time.Minute))
	var inFlight int64
	calls := onNetwork(t, func(k *kernel.Kernel, n *network.Network) {
		p := n.Join(network.PeerConfig{Vet: func(context.Context) error { return errors.New("from no reconcile") }})
		p.NumberReconcile()
		reconcile.ID = p.NumberReconcile()
		p.Go(func() {
			ctx := network.WithCaller(p.Life(), network.Caller{Peer: p, Reconcile: reconcile})
			if err := errors.Join(send(ctx, p), send(ctx, p)); err != nil || send(p.Life(), p) == nil {
				t.Errorf("its own calls gave %v, or one from outside was not vetted", err)
			}
		})
		k.At(time.Second, func() { inFlight = reconcile.Calls.Load() })
	})
	if len(calls) != 2 || inFlight != 1 || reconcile.Calls.Load() != 0 {
		t.Fatalf("%d calls, with %d in flight and %d at the end", len(calls), inFlight, reconcile.Calls.Load())
	}
	for i, throttled := range []time.Duration{time.Minute, 0} {
		began := time.Duration(i) * 2 * time.Second
		if e := calls[i]; e.Controller != "widgets" || e.Reconcile != 2 || e.Call.Throttled != throttled || e.Call.Began != began || e.Call.Ends != began+2*time.Second {
			t.Errorf("call %d is %+v, with %+v", i, e, e.Call)
		}
	}
}

type closeCounter struct {
	io.Reader
	closed int
}

func (c *closeCounter) Close() error { c.closed++; return nil }

// refuser is a host that names whoever calls it.
type refuser struct{}

func (refuser) RoundTrip(from *network.Peer, _ *http.Request) (*http.Response, error) {
	return nil, errors.New(from.Actor)
}

func TestATransportSendsAsItsPeerAndClosesTheBody(t *testing.T) {
	body := &closeCounter{}
	transport := network.New(nil, nil).Join(network.PeerConfig{Actor: "web/0"}).Transport(refuser{})
	_, err := transport.RoundTrip(&http.Request{Body: body}) //nolint:bodyclose // there is no response
	if err == nil || err.Error() != "web/0" || body.closed != 1 {
		t.Errorf("it gave %v, and closed the body %d times", err, body.closed)
	}
}
