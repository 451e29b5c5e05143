package network

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel/kerneltest"
)

// apiCall is an exchange of two seconds with the API server, which begins at a second of its own.
type apiCall struct {
	noted
	at, patience time.Duration
	verb, name   string
}

func (a apiCall) Describe(e *trace.Event) chance.Delay {
	e.Call.Operation, e.Object = a.verb, trace.Ref{Kind: "ConfigMap", Name: a.name}
	return chance.Delay{Median: 2 * time.Second}
}

func TestAnOvertakenWriteLandsJustBehindTheNext(t *testing.T) {
	call := func(at time.Duration, verb, name string, status int) apiCall {
		return apiCall{noted: noted{status: status}, at: at * time.Second, verb: verb, name: name}
	}
	first, second := call(0, "patch", "a", 200), call(5, "update", "a", 200)
	impatient := first
	impatient.patience = 3 * time.Second
	for name, c := range map[string]struct {
		calls        []apiCall
		times, fired int
		want         string
	}{
		"by a write":         {[]apiCall{first, second}, 1, 1, "update@6s-7s patch@6s-7s:overtaken"},
		"which is not held":  {[]apiCall{first, second}, 0, 1, "update@6s-7s patch@6s-7s:overtaken"},
		"not by a read":      {[]apiCall{first, call(5, "get", "a", 200)}, 1, 0, "get@6s-7s patch@21s-22s:latency"},
		"not by a failure":   {[]apiCall{first, call(5, "update", "a", 409)}, 1, 0, "update@6s-7s patch@21s-22s:latency"},
		"not by another's":   {[]apiCall{first, call(5, "update", "b", 200)}, 1, 0, "update@6s-7s patch@21s-22s:latency"},
		"a miss uses a time": {[]apiCall{first, call(30, "update", "a", 200)}, 1, 0, "patch@21s-22s:latency update@31s-32s"},
		"not once given up":  {[]apiCall{impatient, second}, 1, 0, "patch@3s-3s update@6s-7s"},
	} {
		var got []string
		var fault *Fault
		err := kerneltest.Play(t, func(k *kernel.Kernel) {
			n := New(k, func(e *trace.Event) {
				got = append(got, strings.TrimSuffix(fmt.Sprintf("%s@%v-%v:%s", e.Call.Operation, k.Now(), e.Call.Ends, e.Call.Fault), ":"))
			})
			fault = n.Faults.Arm(&FaultSpec{Probability: 1, Times: c.times, behaviour: behaviour{patience: 20 * time.Second, onWrites: true}}, k.Seed, 0)
			p := n.Join(PeerConfig{Actor: "a"})
			for _, exchange := range c.calls {
				exchange.note = func(string) {}
				p.Go(func() {
					time.Sleep(exchange.at)
					ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(exchange.patience, time.Minute))
					defer cancel()
					_ = p.Send(ctx, &Call{Exchange: exchange})
				})
			}
		})
		if err != nil || strings.Join(got, " ") != c.want || fault.Fired != c.fired {
			t.Errorf("%s: got %s (%v) and %d strikes, want %s and %d", name, got, err, fault.Fired, c.want, c.fired)
		}
	}
}
