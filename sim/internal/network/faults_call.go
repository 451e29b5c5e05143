package network

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// exposure follows one call past the faults. A fault counts the call only where it has
// its effect on it, and so waits out calls that something else has decided:
//
//   - depart adds latency, which always has its effect.
//   - arrive may refuse the call, or crash its caller before it is served.
//   - served may lose the reply or crash the caller, if the call succeeded.
//
// A nil *exposure meets no fault.
type exposure struct {
	set   *Faults
	event *trace.Event
	key   chance.Key
	// holding has the faults that slowed the call, and mean to decide it as well.
	holding []*Fault
	// waiting has the faults that met the call on arrival, and need it to succeed.
	waiting []*Fault
}

// outcome is how a fault ends a call. The zero value leaves it alone.
type outcome struct {
	Error            int
	LostReply, Crash bool
	// Down is the time from a crash to the next start.
	Down time.Duration
}

// depart returns the latency that faults add to a call. The key is the call's
// own. The effects are noted in e.Call.Fault as they happen.
func (s *Faults) depart(e *trace.Event, key chance.Key, now time.Duration) (c *exposure, latency time.Duration) {
	c = &exposure{set: s, event: e, key: key}
	for _, a := range s.current(now) {
		if a.latency == nil || a.over(now) || a.Times > 0 && a.Fired+a.held >= a.Times || !a.matches(e) {
			continue
		}
		chosen := a.chooses(key)
		if a.matched++; !chosen {
			continue
		}
		latency += a.latency.Draw(a.key.Int(int64(key)).With("latency"))
		if c.note(a.slowing); a.decides() {
			a.held++
			c.holding = append(c.holding, a)
		} else {
			a.count(now)
		}
	}
	return c, latency
}

// arrive gives the call to the first fault, in the order of arming, that strikes it.
func (c *exposure) arrive(now time.Duration) outcome {
	if c == nil {
		return outcome{}
	}
	for _, a := range c.set.current(now) {
		held := slices.Contains(c.holding, a)
		switch {
		case !held && (a.latency != nil || !a.decides() || !a.matches(c.event)):
		case a.follows:
			if c.waiting = append(c.waiting, a); held || a.chooses(c.key) {
				return outcome{}
			}
		case held:
			a.count(now)
			return c.end(a)
		case a.fire(c.key, now):
			return c.end(a)
		}
	}
	return outcome{}
}

// served follows an arrive that left the call alone.
func (c *exposure) served(now time.Duration) outcome {
	if c == nil {
		return outcome{}
	}
	if c.event.Call.Status < http.StatusBadRequest {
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
	c.forget()
	return outcome{}
}

// giveUp is for a call whose caller stopped waiting before it arrived. That is
// effect enough for the faults that slowed it.
func (c *exposure) giveUp(now time.Duration) {
	if c != nil {
		for _, a := range c.holding {
			a.count(now)
		}
		c.forget()
	}
}

// forget frees the faults that meant to decide the call, for the next one.
func (c *exposure) forget() {
	if c != nil {
		for _, a := range c.holding {
			a.held--
		}
		c.holding = nil
	}
}

func (c *exposure) end(a *Fault) outcome {
	c.forget()
	c.note(a.striking)
	return a.ending
}

func (c *exposure) note(effects []string) {
	c.event.Call.Fault = strings.TrimPrefix(c.event.Call.Fault+","+strings.Join(effects, ","), ",")
}
