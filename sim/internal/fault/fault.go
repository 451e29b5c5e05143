// Package fault owns the faults that a timeline has armed: which calls they hit,
// and for how long.
package fault

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Armed is a fault from the moment of its step on.
type Armed struct {
	*scenario.Fault
	// Fired counts what it has hit.
	Fired int

	key     chance.Key
	ends    time.Duration
	matched int
}

// Set is the armed faults of a run.
type Set struct {
	active []*Armed
	armed  map[chance.Key]int64
}

// Effects is what the faults do to one call.
type Effects struct {
	Error     int
	Latency   time.Duration
	LostReply bool
	// Crash is "before", "after" or empty.
	Crash string
	Down  time.Duration
	// Names lists the effects for the trace.
	Names string
}

// Arm adds a fault. Its chance follows from what it is, not from its place in the file.
func (s *Set) Arm(fault *scenario.Fault, key chance.Key, now time.Duration) *Armed {
	if s.armed == nil {
		s.armed = map[chance.Key]int64{}
	}
	key = key.With("fault", Describe(fault))
	s.armed[key]++
	armed := &Armed{Fault: fault, key: key.Int(s.armed[key]), ends: now + fault.For}
	s.active = append(s.active, armed)
	return armed
}

// OnCall returns what happens to a call. The key is the call's own.
func (s *Set) OnCall(call *trace.Call, object trace.Ref, key chance.Key, now time.Duration) Effects {
	var effects Effects
	var names []string
	for _, a := range s.current(now) {
		// A call that an earlier fault has refused or crashed has no use for another that would.
		taken := effects.Error != 0 || effects.LostReply || effects.Crash != ""
		if !a.hitsCalls(call) || taken && a.Latency == nil || !a.matches(call, object) || !a.fire(key) {
			continue
		}
		if a.Latency != nil {
			effects.Latency += a.Latency.Draw(a.key.Int(int64(key)).With("latency"))
		}
		if !taken {
			effects.Error, effects.LostReply, effects.Crash, effects.Down = a.Error, a.LostReply, a.Crash, a.Down
			if a.DropWatch && call.Operation == "watch" {
				effects.Error = cmp.Or(effects.Error, http.StatusServiceUnavailable)
			}
		}
		names = append(names, effectNames(a.Fault)...)
	}
	effects.Names = strings.Join(names, ",")
	return effects
}

// WatchLag returns the delay that faults add to one event of a watch. Object is
// asked only if a fault needs it.
func (s *Set) WatchLag(object func() trace.Ref, key chance.Key, now time.Duration) (lag time.Duration) {
	for _, a := range s.current(now) {
		if a.WatchLag != nil && a.matchesObject(object()) && a.fire(key) {
			lag += a.WatchLag.Draw(a.key.Int(int64(key)).With("lag"))
		}
	}
	return lag
}

// Drops reports whether the fault cuts a watch that is open when it is armed.
func (a *Armed) Drops(watched trace.Ref, key chance.Key) bool {
	watched.Namespace = cmp.Or(watched.Namespace, a.Namespace) // a watch of all namespaces carries this one
	return a.DropWatch && !a.spent() && a.matchesObject(watched) && a.fire(key)
}

func (s *Set) current(now time.Duration) []*Armed {
	s.active = slices.DeleteFunc(s.active, func(a *Armed) bool {
		// Without an end of its own, dropWatch cuts once and is done.
		once := a.DropWatch && a.For == 0 && a.Times == 0 && a.Fired > 0
		return once || a.spent() || a.For > 0 && now >= a.ends
	})
	return s.active
}

func (a *Armed) spent() bool { return a.Times > 0 && a.Fired >= a.Times }

func (a *Armed) fire(key chance.Key) bool {
	if a.matched++; a.matched <= a.Skip || a.key.Int(int64(key)).Float() >= a.Probability {
		return false
	}
	a.Fired++
	return true
}

func (a *Armed) hitsCalls(call *trace.Call) bool {
	return a.Error != 0 || a.Latency != nil || a.LostReply || a.Crash != "" || a.DropWatch && call.Operation == "watch"
}

func (a *Armed) matches(call *trace.Call, object trace.Ref) bool {
	if a.Service != call.Service {
		return false
	}
	if a.Service != "" {
		onPath, _ := path.Match(a.Path, call.Path) // the loader has checked the pattern
		return (a.Path == "" || onPath) && (len(a.Operations) == 0 || slices.Contains(a.Operations, call.Operation))
	}
	switch {
	case a.Subresource != nil && *a.Subresource != call.Subresource:
		return false
	case len(a.Verbs) > 0 && !slices.Contains(a.Verbs, call.Operation):
		return false
	case len(a.Verbs) == 0 && (a.LostReply || a.Crash != "") && !call.Writes():
		return false // these two are about a write that takes effect
	}
	return a.matchesObject(object)
}

func (a *Armed) matchesObject(object trace.Ref) bool {
	if a.Kind == nil && object.Bookkeeping() || a.Kind != nil && !a.Kind.Covers(object.GroupKind()) {
		return false
	}
	return (a.Namespace == "" || a.Namespace == object.Namespace) && (a.Name == "" || a.Name == object.Name)
}
