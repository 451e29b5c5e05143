package explore

import (
	"net/http"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// call is one call of a survey.
type call struct {
	target target
	// object is what it is about, and request what its reconcile is about.
	object, request   trace.Ref
	actor, controller string
	// reconcile is 0 for a call outside any.
	reconcile int64
	// path is that of a call to a service, without the names in it.
	path   string
	status int
	// began is when it left, and at when it arrived.
	began, at time.Duration
	// woken is when its reconcile began.
	woken time.Duration
	// step names the timeline's last step before it.
	step string
	// change is what it did to the store, or nil.
	change *change
	// previous is the reconcile's call before it, and next the one after it that had an effect.
	previous, next *call
	// setUp says that it belongs to the start or the install of its process.
	setUp bool
	// before counts the earlier calls of its target, and ofKind those for any name.
	before, ofKind tally
	// index is its place in survey.calls.
	index int
}

// change is one write that reached the store.
type change struct {
	object    trace.Ref
	actor, op string
	at        time.Duration
	// fields names what it changed.
	fields []string
	// by is nil unless the controller made it.
	by *call
}

// tally counts calls by how far they came. A fault strikes, and its `skip`
// counts, only those on which it can have its effect.
type tally struct{ sent, arrived, succeeded int }

func (t tally) openTo(kind faultKind) int {
	switch kind {
	case slowCall, heldCall:
		return t.sent
	case crashAfter, lostReply:
		return t.succeeded
	default:
		return t.arrived
	}
}

func (c *call) succeeded() bool { return c.status != 0 && c.status < http.StatusBadRequest }

// hadEffect reports whether the call changed the store, or may have changed a service.
func (c *call) hadEffect() bool {
	return c.change != nil || c.succeeded() && (c.target.service != "" || c.target.operation == "deletecollection")
}

// faultKinds gives what can strike the call.
func (c *call) faultKinds() []faultKind {
	switch t := c.target; {
	case c.status == 0:
		return []faultKind{slowCall}
	case !t.writes():
		return []faultKind{serverError, slowCall}
	case !c.hadEffect():
		return []faultKind{serverError}
	case t.service == "" && (t.operation == "update" || t.operation == "patch"):
		return []faultKind{crashAfter, serverError, lostReply, conflict, slowCall, throttled}
	default:
		return []faultKind{crashAfter, lostReply, serverError, slowCall, throttled}
	}
}

// strike gives the fault that hits this call and no other.
func (c *call) strike(kind faultKind, delay time.Duration) fault {
	return fault{kind: kind, target: c.target, skip: c.before.openTo(kind), times: 1, at: c.began, delay: delay}
}

// unnamed gives the call as a run with another seed can know it, in which names may differ.
func (c *call) unnamed() *call {
	other := *c
	other.target, other.before = c.target.anyName(), c.ofKind
	return &other
}

// concurrent reports whether the other call need not wait for this one's reply. A work
// queue gives a request to one worker at a time.
func (c *call) concurrent(other *call) bool {
	return c.reconcile == 0 || c.actor != other.actor || c.controller != other.controller || c.request != other.request
}
