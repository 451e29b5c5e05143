package network

import (
	"net/http"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// overtakenEffect makes two writes of one object swap places. A latency could do that too, but
// only one that is right to the millisecond lands the first just behind the second.
var overtakenEffect = &effect{
	key:   scenario.NewKey("overtaken", scenario.ASpan, "Holds a write back until a later write to the same object has succeeded, and then lets it through. The value is the longest time to wait."),
	class: reordersWrites,
	read: func(_ *scenario.Reader, _, v *scenario.Node, b *behaviour) string {
		if b.patience, b.onWrites = scenario.Span(v), true; scenario.Known(v) && b.patience == 0 {
			return ""
		}
		return "overtaken"
	},
}

// checkOvertaken refuses a fault that could never hold a write up, or that does more.
func (f *FaultSpec) checkOvertaken(r *scenario.Reader, v *scenario.Node, onService bool) {
	read := slices.IndexFunc(f.Operations, func(verb string) bool { return !(&trace.Call{Operation: verb}).Writes() })
	switch {
	case len(f.words) > 1:
		r.Fail(v, "overtaken goes with no other effect: write two faults")
	case onService:
		r.Fail(v, "overtaken is for the API server, so it cannot go with service")
	case read >= 0:
		r.Fail(v, "overtaken acts on writes, so it cannot go with verb: %s", f.Operations[read])
	}
}

// heldWrite is a call that waits on its way, for another to pass it.
type heldWrite struct {
	*Call
	fault *Fault
	since time.Duration
}

// approach is a call's last step before it arrives, at which a fault may hold it up.
func (c *Call) approach() {
	n, k := c.from.network, c.from.network.kernel
	if c.faults == nil || c.givenUp || c.from.Dead() || !c.Event.Call.Writes() || c.Event.Object.Name == "" || n.holdsFor(c) {
		c.arrive()
		return
	}
	for _, a := range n.Faults.current(k.Now()) {
		if a.patience == 0 || a.For > 0 && k.Now() >= a.ends || a.Times > 0 && a.Fired+a.missed+a.held >= a.Times || !a.matches(c.Event) {
			continue
		}
		chosen := a.chooses(c.Key)
		if a.matched++; chosen {
			held := &heldWrite{c, a, k.Now()}
			a.held++
			n.heldWrites = append(n.heldWrites, held)
			k.After(a.patience, func() { n.release(held, false) })
			return
		}
	}
	c.arrive()
}

// holdsFor reports whether a held write waits for c. If that were held too, nothing would pass.
func (n *Network) holdsFor(c *Call) bool { return slices.ContainsFunc(n.heldWrites, c.passes) }

func (c *Call) passes(held *heldWrite) bool {
	return held.Event.Object == c.Event.Object && !held.givenUp && !held.from.Dead()
}

// overtake lets the write go on that has waited for c, which has just been served.
func (c *Call) overtake() {
	n := c.from.network
	if i := slices.IndexFunc(n.heldWrites, c.passes); i >= 0 && c.Event.Call.Writes() && c.Event.Call.Status < http.StatusBadRequest {
		n.release(n.heldWrites[i], true)
	}
}

// release ends a write's wait, unless that is over. One that nothing passed was only slow,
// and uses up one of the fault's times without counting as its effect.
func (n *Network) release(held *heldWrite, overtaken bool) {
	i := slices.Index(n.heldWrites, held)
	if i < 0 {
		return
	}
	n.heldWrites = slices.Delete(n.heldWrites, i, i+1)
	k, a, effect := n.kernel, held.fault, "latency"
	if a.held--; overtaken {
		a.count(k.Now())
		effect = "overtaken"
	} else {
		a.missed++
	}
	if !held.givenUp { // else it is in the trace already
		held.faults.note([]string{effect})
		held.Event.Call.Ends += k.Now() - held.since
	}
	k.After(0, held.arrive)
}
