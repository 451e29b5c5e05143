package network

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel/kerneltest"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// noted is an exchange of two seconds that writes down what becomes of it.
type noted struct {
	note   func(string)
	status int
}

func (noted) Describe(e *trace.Event) chance.Delay {
	e.Call.Service, e.Call.Operation = "dns", "Get"
	return chance.Delay{Median: 2 * time.Second}
}
func (n noted) Serve(c *Call)            { c.Event.Call.Status = n.status; n.note("served") }
func (n noted) Refuse(_ *Call, code int) { n.note(fmt.Sprint(code)) }
func (n noted) LoseReply()               { n.note("lost") }

func (noted) RoundTrip(*Peer, *http.Request) (*http.Response, error) { return nil, ErrKilled }

func TestTheWayOfACall(t *testing.T) {
	slow := &chance.Delay{Median: 10 * time.Second}
	for want, c := range map[string]struct {
		fault    behaviour
		status   int
		patience time.Duration
	}{
		"served@1s traced@1s <nil>@2s":                      {},
		"503@1s traced@1s <nil>@2s":                         {fault: behaviour{ending: outcome{Error: 503}}},
		"served@1s lost@1s traced@1s <nil>@2s":              {fault: behaviour{ending: outcome{LostReply: true}, follows: true}},
		"served@6s traced@6s <nil>@12s":                     {fault: behaviour{ending: outcome{LostReply: true}, follows: true, latency: slow}, status: 409},
		"crashed@1s the manager was killed@1s":              {fault: behaviour{ending: outcome{Crash: true}}},
		"served@1s traced@1s crashed@1s the manager was ki": {fault: behaviour{ending: outcome{Crash: true}, follows: true}},
		"traced@3s context deadline exceeded@3s":            {fault: behaviour{latency: slow}, patience: 3 * time.Second},
	} {
		var notes []string
		err := kerneltest.Play(t, func(k *kernel.Kernel) {
			note := func(what string) { notes = append(notes, what+"@"+k.Now().String()) }
			n := New(k, func(*trace.Event) { note("traced") })
			n.Faults.Arm(&FaultSpec{Calls: scenario.Calls{Service: "dns"}, Probability: 1, behaviour: c.fault}, k.Seed, 0)
			var p *Peer
			p = n.Join(PeerConfig{Actor: "a", Crash: func(time.Duration) { note("crashed"); p.Kill() }})
			p.Go(func() {
				ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(c.patience, time.Minute))
				defer cancel()
				note(fmt.Sprint(p.Send(ctx, &Call{Exchange: noted{note, c.status}})))
			})
		})
		if got := strings.Join(notes, " "); err != nil || !strings.HasPrefix(got, want) {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}

func TestHostsAnswerToTheirNames(t *testing.T) {
	n := New(nil, nil)
	n.Register("db.example:5432", noted{status: 1})
	n.Register("*.Example", noted{status: 2})
	for address, want := range map[string]int{"db.example:5432": 1, "DB.example:443": 2, "db.example": 2, "example": 0} {
		if host, _ := n.Lookup(address).(noted); host.status != want {
			t.Errorf("%s leads to host %d, want %d", address, host.status, want)
		}
	}
}

// It fails if the runtime stops handing a goroutine's labels down.
func TestAGoroutineIsKnownByItsAncestor(t *testing.T) {
	n := New(nil, nil)
	first, second := n.Join(PeerConfig{Actor: "a"}), n.Join(PeerConfig{Actor: "a"})
	first.Kill()
	found := make(chan *Peer)
	first.Go(func() {
		go func() {
			p, _ := n.Identify(second.Life())
			found <- p
		}()
	})
	if <-found != first {
		t.Error("a grandchild of the first peer was not put down to it")
	}
	if p, sure := n.Identify(t.Context()); p != second || sure {
		t.Errorf("a stranger was put down to the newest: %t, surely: %t", p == second, sure)
	}
}

func TestAFaultStrikesOnlyItsProgram(t *testing.T) {
	for actor, want := range map[string]bool{"web/0": true, "web/12": true, "web-2/0": false, "manager-0": false} {
		var faults Faults
		second := &chance.Delay{Median: time.Second}
		arm := func(b behaviour) *Fault {
			return faults.Arm(&FaultSpec{Calls: scenario.Calls{Program: "web"}, Probability: 1, behaviour: b}, 1, 0)
		}
		arm(behaviour{latency: second, watchLag: second})
		_, slowed := faults.depart(&trace.Event{Actor: actor, Call: &trace.Call{}}, 1, 0)
		lag := faults.WatchLag(actor, func() trace.Ref { return trace.Ref{} }, 1, 0)
		if dropped := arm(behaviour{cuts: true}).Drops(actor, trace.Ref{}, 1, 0); slowed > 0 != want || lag > 0 != want || dropped != want {
			t.Errorf("%s: slowed by %s, lags by %s, dropped: %t", actor, slowed, lag, dropped)
		}
	}
}
