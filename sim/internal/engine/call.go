package engine

import (
	"context"
	"net/url"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/fault"
	"github.com/ctrlsim/ctrlsim/sim/internal/replica"
)

// maxDeadCalls is how often a killed replica is told so before its goroutines
// are ended. One that retries without looking at its context would never stop.
const maxDeadCalls = 1000

// calls is what a run remembers of the controller's calls.
type calls struct {
	// attempts counts the calls of each kind, so that each has its own draw.
	attempts map[chance.Key]int64
	watches  []*watch
	// eventNames counts the uses of the latest names of Events.
	eventNames map[string]int
	// configRead is for any goroutine.
	configRead atomic.Bool
}

// exchange is the part of a call that depends on who is called. Its methods run as tasks.
type exchange interface {
	// describe fills in the call's event, and returns its latency.
	describe(e *trace.Event) chance.Delay
	// serve lets the call take effect.
	serve(f *flight)
	// refuse answers with an injected error instead.
	refuse(f *flight, status int)
	// loseReply puts a timeout in the place of what serve answered.
	loseReply()
}

// flight is a call between its caller and its answer. It arrives after half
// its latency, so a watch event may overtake the reply to the write that caused it.
type flight struct {
	exchange
	env    *Env
	caller replica.Caller
	event  *trace.Event
	key    chance.Key
	faults *fault.Call
	// finishesBeforeCrash says that the caller does the call's work itself,
	// after the reply, so that a crash "after" must let it have that reply.
	finishesBeforeCrash bool
	arrived, givenUp    bool
	replied             chan struct{}
}

// fly blocks the calling goroutine for as long as a call takes. What says what
// is asked, and body tells apart the calls that ask the same.
func (e *Env) fly(ctx context.Context, f *flight, what string, body []byte) error {
	if e.killed() {
		if e.deadCalls.Add(1) > maxDeadCalls {
			runtime.Goexit()
		}
		return replica.ErrKilled
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	r := e.run
	f.env, f.caller, f.replied = e, replica.CallerOf(ctx), make(chan struct{})
	f.event = &trace.Event{Type: trace.TypeCall, Actor: e.replica.Actor, Call: &trace.Call{}}
	if call := f.caller.Reconcile; call != nil {
		f.event.Controller, f.event.Reconcile = call.Controller, call.ID
		f.event.Call.Throttled = time.Duration(call.Throttled.Swap(0))
		call.Calls.Add(1)
		defer call.Calls.Add(-1)
	} else if controller.ReconcileIDFromContext(ctx) != "" {
		return r.unmodelled("a controller that was not added to the manager that Setup was given, so its reconciles can be neither ordered nor counted")
	}
	order := func() string {
		return what + " " + f.caller.Origin + " " + strconv.FormatUint(uint64(r.key.With(string(body))), 36)
	}
	r.scheduler.PostLate(func() string { return e.replica.Actor + " " + order() }, func() { r.depart(f) })

	select {
	case <-f.replied:
		return nil
	case <-e.replica.Killed():
	case <-ctx.Done():
		if e.replica.Park(order(), func() { r.giveUp(f) }) {
			return ctx.Err()
		}
	}
	select {
	case <-f.replied:
		return nil
	default:
		return replica.ErrKilled
	}
}

func (r *run) depart(f *flight) {
	if f.givenUp || f.env.replica.Dead() {
		return
	}
	now, e := r.scheduler.Now(), f.event
	delay := f.describe(e)
	if r.calls.attempts == nil {
		r.calls.attempts = map[chance.Key]int64{}
	}
	name := e.Object.Name
	if e.Object.Bookkeeping() {
		name = "" // each Event has a new one
	}
	kind := r.key.With(e.Actor, e.Call.Service, e.Call.Operation, e.Call.Resource, e.Call.Subresource, e.Call.Path, e.Object.Namespace, name)
	r.calls.attempts[kind]++
	f.key = kind.Int(r.calls.attempts[kind])

	var slowed time.Duration
	if !f.env.driver {
		f.faults, slowed = r.faults.Depart(e.Call, e.Object, f.key, now)
		f.env.disturbed = f.env.disturbed || e.Call.Fault != ""
	}
	latency := delay.Draw(f.key) + slowed
	e.Call.Began, e.Call.Ends = now, now+latency
	r.scheduler.After(latency/2, func() { r.arrive(f) })
}

func (r *run) arrive(f *flight) {
	if f.givenUp || f.env.replica.Dead() {
		f.faults.Forget()
		return
	}
	f.arrived = true
	call, arrival := f.event.Call, r.scheduler.Now()
	outcome := f.faults.Arrive(arrival)
	switch {
	case outcome.Crash:
		r.crash(f.env, outcome.Down)
		return
	case outcome.Error != 0:
		f.refuse(f, outcome.Error)
	default:
		f.serve(f)
		if f.env.replica.Dead() { // while a webhook had the call
			f.faults.Forget()
		} else if outcome = f.faults.Served(r.scheduler.Now()); outcome.LostReply {
			f.loseReply()
		}
	}
	f.env.disturbed = f.env.disturbed || call.Fault != ""
	call.Ends += r.scheduler.Now() - arrival // a webhook may have taken time
	r.traceCall(f)
	if outcome.Crash {
		if f.finishesBeforeCrash {
			close(f.replied)
		}
		r.crash(f.env, outcome.Down)
		return
	}
	r.scheduler.At(call.Ends, func() {
		if !f.env.replica.Dead() {
			close(f.replied)
		}
	})
}

// giveUp handles a caller whose context has ended. A call that has not arrived by then never does.
func (r *run) giveUp(f *flight) {
	f.givenUp = true
	if !f.arrived && f.event.Call.Operation != "" {
		f.event.Call.Ends = r.scheduler.Now()
		f.faults.GiveUp(r.scheduler.Now())
		r.traceCall(f)
	}
}

func (r *run) traceCall(f *flight) {
	if !f.env.driver {
		if f.event.Reconcile == 0 && f.event.Call.Error != "" {
			f.env.lastRefusal = f.event
		}
		r.emit(f.event)
	}
}

// throttling hears from client-go of each wait in a client's own rate limiter.
type throttling struct{}

func (throttling) Observe(ctx context.Context, _ string, _ url.URL, wait time.Duration) {
	if call := replica.CallerOf(ctx).Reconcile; call != nil {
		call.Throttled.Add(int64(wait))
	}
}
