package fault

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// Call follows one call past the faults. A fault counts the call only where it has
// its effect on it, and so waits out calls that something else has decided:
//
//   - Depart adds latency, which always has its effect.
//   - Arrive may refuse the call, or crash its caller before it is served.
//   - Served may lose the reply or crash the caller, if the call succeeded.
//
// A nil *Call meets no fault.
type Call struct {
	set    *Set
	call   *trace.Call
	object trace.Ref
	key    chance.Key
	// holding has the faults that slowed the call, and mean to decide it as well.
	holding []*Armed
	// waiting has the faults that met the call on arrival, and need it to succeed.
	waiting []*Armed
}

// Outcome is how a fault ends a call. The zero value leaves it alone.
type Outcome struct {
	Error            int
	LostReply, Crash bool
	// Down is the time from a crash to the next start.
	Down time.Duration
}

// Depart returns the latency that faults add to a call. The key is the call's
// own. The effects are noted in call.Fault as they happen.
func (s *Set) Depart(call *trace.Call, object trace.Ref, key chance.Key, now time.Duration) (c *Call, latency time.Duration) {
	c = &Call{set: s, call: call, object: object, key: key}
	for _, a := range s.current(now) {
		if a.Latency == nil || a.For > 0 && now >= a.ends || a.Times > 0 && a.Fired+a.held >= a.Times || !a.matches(call, object) {
			continue
		}
		chosen := a.chooses(key)
		if a.matched++; !chosen {
			continue
		}
		latency += a.Latency.Draw(a.key.Int(int64(key)).With("latency"))
		if c.note("latency"); a.decides() {
			a.held++
			c.holding = append(c.holding, a)
		} else {
			a.count(now)
		}
	}
	return c, latency
}

// Arrive gives the call to the first fault, in the order of arming, that strikes it.
func (c *Call) Arrive(now time.Duration) Outcome {
	if c == nil {
		return Outcome{}
	}
	for _, a := range c.set.current(now) {
		held := slices.Contains(c.holding, a)
		switch {
		case !held && (a.Latency != nil || !a.decides() || !a.matches(c.call, c.object)):
		case a.follows():
			if c.waiting = append(c.waiting, a); held || a.chooses(c.key) {
				return Outcome{}
			}
		case held:
			a.count(now)
			return c.end(a)
		case a.fire(c.key, now):
			return c.end(a)
		}
	}
	return Outcome{}
}

// Served follows an Arrive that left the call alone.
func (c *Call) Served(now time.Duration) Outcome {
	if c == nil {
		return Outcome{}
	}
	if c.call.Status < http.StatusBadRequest {
		for _, a := range c.waiting {
			if slices.Contains(c.holding, a) {
				a.count(now)
				return c.end(a)
			}
			if !a.spent() && a.fire(c.key, now) {
				return c.end(a)
			}
		}
	}
	c.Forget()
	return Outcome{}
}

// GiveUp is for a call whose caller stopped waiting before it arrived. That is
// effect enough for the faults that slowed it.
func (c *Call) GiveUp(now time.Duration) {
	if c != nil {
		for _, a := range c.holding {
			a.count(now)
		}
		c.Forget()
	}
}

// Forget frees the faults that meant to decide the call, for the next one.
func (c *Call) Forget() {
	if c != nil {
		for _, a := range c.holding {
			a.held--
		}
		c.holding = nil
	}
}

func (c *Call) end(a *Armed) Outcome {
	c.Forget()
	for _, name := range effectNames(a.Fault) {
		if name != "latency" {
			c.note(name)
		}
	}
	outcome := Outcome{Error: a.Error, LostReply: a.LostReply, Crash: a.Crash != "", Down: a.Down}
	if a.DropWatch {
		outcome.Error = http.StatusServiceUnavailable
	}
	return outcome
}

func (c *Call) note(effect string) { c.call.Fault = strings.TrimPrefix(c.call.Fault+","+effect, ",") }
