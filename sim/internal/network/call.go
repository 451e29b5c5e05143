package network

import (
	"context"
	"runtime"
	"strconv"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// maxDeadCalls is how often a killed peer is told so before its goroutines are
// ended. One that retries without looking at its context would never stop.
const maxDeadCalls = 1000

// ErrLostReply is the timeout that a caller sees in the place of a reply that a fault has lost.
var ErrLostReply error = lostReply{}

type lostReply struct{}

func (lostReply) Error() string   { return "timeout awaiting the reply" }
func (lostReply) Timeout() bool   { return true }
func (lostReply) Temporary() bool { return true }
func (lostReply) Unwrap() error   { return context.DeadlineExceeded }

// Exchange is the part of a call that depends on who is called. Its methods run as tasks.
type Exchange interface {
	// Describe fills in the call's event, and returns its latency.
	Describe(e *trace.Event) chance.Delay
	// Serve lets the call take effect, and notes its status in the event.
	Serve(c *Call)
	// Refuse answers with an injected error instead.
	Refuse(c *Call, status int)
	// LoseReply puts a timeout in the place of what Serve answered.
	LoseReply()
}

// Call is a call between its caller and its answer.
type Call struct {
	Exchange
	// What says what is asked, and Body tells apart the calls that ask the same.
	What string
	Body []byte
	// CallerServes says that the caller does the call's work itself, after the
	// reply, so that a crash "after" must let it have that reply.
	CallerServes bool

	// The network sets these.
	Caller Caller
	Event  *trace.Event
	// Key is the call's own chance.
	Key chance.Key

	from             *Peer
	faults           *exposure
	arrived, givenUp bool
	replied          chan struct{}
}

// Send blocks the calling goroutine for as long as a call takes.
func (p *Peer) Send(ctx context.Context, c *Call) error {
	if p.Silenced() {
		if p.deadCalls.Add(1) > maxDeadCalls {
			runtime.Goexit()
		}
		return ErrKilled
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	k := p.network.kernel
	c.from, c.Caller, c.replied = p, CallerOf(ctx), make(chan struct{})
	c.Event = &trace.Event{Type: trace.TypeCall, Actor: p.Actor, Call: &trace.Call{}}
	if r := c.Caller.Reconcile; r != nil {
		c.Event.Controller, c.Event.Reconcile = r.Controller, r.ID
		c.Event.Call.Throttled = time.Duration(r.Throttled.Swap(0))
		r.Calls.Add(1)
		defer r.Calls.Add(-1)
	} else if p.Vet != nil {
		if err := p.Vet(ctx); err != nil {
			return err
		}
	}
	order := func() string {
		return c.What + " " + c.Caller.Origin + " " + strconv.FormatUint(uint64(k.Seed.With(string(c.Body))), 36)
	}
	k.PostLate(func() string { return p.Actor + " " + order() }, c.depart)

	select {
	case <-c.replied:
		return nil
	case <-p.life.Done():
	case <-ctx.Done():
		if p.Park(order(), c.giveUp) {
			return ctx.Err()
		}
	}
	select {
	case <-c.replied:
		return nil
	default:
		return ErrKilled
	}
}

func (c *Call) depart() {
	if c.givenUp || c.from.Dead() {
		return
	}
	n, e := c.from.network, c.Event
	now, delay, name := n.kernel.Now(), c.Describe(e), ""
	if !e.Object.Bookkeeping() { // each Event has a new name
		name = e.Object.Name
	}
	kind := n.kernel.Seed.With(e.Actor, e.Call.Service, e.Call.Operation, e.Call.Resource, e.Call.Subresource, e.Call.Path, e.Object.Namespace, name)
	if e.Object.Cluster != "" {
		kind = kind.With(e.Object.Cluster)
	}
	n.attempts[kind]++
	c.Key = kind.Int(n.attempts[kind])

	var slowed time.Duration
	if !c.from.Exempt {
		c.faults, slowed = n.Faults.depart(e, c.Key, now)
		c.from.Disturbed = c.from.Disturbed || e.Call.Fault != ""
	}
	latency := delay.Draw(c.Key) + slowed
	e.Call.Began, e.Call.Ends = now, now+latency
	n.kernel.After(latency/2, c.approach)
}

func (c *Call) arrive() {
	if c.givenUp || c.from.Dead() {
		c.faults.forget()
		return
	}
	c.arrived = true
	k := c.from.network.kernel
	arrival := k.Now()
	fault := c.faults.arrive(arrival)
	switch {
	case fault.Crash:
		c.from.Crash(fault.Down)
		return
	case fault.Error != 0:
		c.Refuse(c, fault.Error)
	default:
		if c.Serve(c); c.from.Dead() { // while a webhook had the call
			c.faults.forget()
		} else if fault = c.faults.served(k.Now()); fault.LostReply {
			c.LoseReply()
		}
	}
	c.Event.Call.Ends += k.Now() - arrival // a webhook may have taken time
	c.trace()
	if fault.Error == 0 {
		c.overtake()
	}
	if fault.Crash {
		if c.CallerServes {
			close(c.replied)
		}
		c.from.Crash(fault.Down)
		return
	}
	k.At(c.Event.Call.Ends, func() {
		if !c.from.Dead() {
			close(c.replied)
		}
	})
}

// giveUp handles a caller whose context has ended. A call that has not arrived by then never does.
func (c *Call) giveUp() {
	if c.givenUp = true; !c.arrived && c.Event.Call.Operation != "" {
		c.Event.Call.Ends = c.from.network.kernel.Now()
		c.faults.giveUp(c.Event.Call.Ends)
		c.trace()
	}
}

func (c *Call) trace() {
	p, e := c.from, c.Event
	if p.Exempt {
		return
	}
	if p.Disturbed = p.Disturbed || e.Call.Fault != ""; e.Reconcile == 0 && e.Call.Error != "" {
		p.LastRefusal = e
	}
	p.network.emit(e)
}
