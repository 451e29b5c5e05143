package network

import (
	"cmp"
	"path"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// Fault is a fault from the moment of its step on.
type Fault struct {
	*FaultSpec
	// Fired counts the calls and watch events on which it has had its effect.
	Fired int

	key     chance.Key
	ends    time.Duration
	matched int
	// held counts the calls that it has slowed, and has yet to decide.
	held int
	// missed counts the writes that it held up, and that nothing overtook.
	missed int
	// struck is the time of its last effect.
	struck time.Duration
}

// Faults is the armed faults of a run.
type Faults struct {
	active []*Fault
	armed  map[chance.Key]int64
	// disturbed is when the last of the faults that are over stopped making calls fail.
	disturbed    time.Duration
	wasDisturbed bool
}

// Arm adds a fault. Its chance follows from what it is, not from its place in the file.
func (s *Faults) Arm(fault *FaultSpec, key chance.Key, now time.Duration) *Fault {
	if s.armed == nil {
		s.armed = map[chance.Key]int64{}
	}
	key = key.With("fault", fault.String())
	s.armed[key]++
	armed := &Fault{FaultSpec: fault, key: key.Int(s.armed[key]), ends: now + fault.For}
	s.active = append(s.active, armed)
	return armed
}

// WatchLag returns the delay that faults add to one event of a watch. Object is
// asked only if a fault needs it.
func (s *Faults) WatchLag(actor string, object func() trace.Ref, key chance.Key, now time.Duration) (lag time.Duration) {
	for _, a := range s.current(now) {
		if a.watchLag != nil && a.matchesObject(actor, object()) && a.fire(key, now) {
			lag += a.watchLag.Draw(a.key.Int(int64(key)).With("lag"))
		}
	}
	return lag
}

// Drops reports whether the fault cuts a watch that is open when it is armed.
func (a *Fault) Drops(actor string, watched trace.Ref, key chance.Key, now time.Duration) bool {
	watched.Namespace = cmp.Or(watched.Namespace, a.Namespace) // a watch of all namespaces carries this one
	return (a.cuts || a.outage && a.Service == "") && !a.spent() && a.matchesObject(actor, watched) && a.fire(key, now)
}

// Disturbed returns the last time, up to now, at which a fault was in force that
// has struck and that does more than slow calls down.
func (s *Faults) Disturbed(now time.Duration) (time.Duration, bool) {
	if slices.ContainsFunc(s.current(now), (*Fault).disturbs) {
		return now, true
	}
	return s.disturbed, s.wasDisturbed
}

func (a *Fault) disturbs() bool { return a.Fired > 0 && (a.decides() || a.watchLag != nil) }

func (s *Faults) current(now time.Duration) []*Fault {
	s.active = slices.DeleteFunc(s.active, func(a *Fault) bool {
		// Without an end of its own, dropWatch cuts once and is done.
		once := a.cuts && a.For == 0 && a.Times == 0 && a.Fired > 0
		ended := max(a.ends, a.struck) // it may strike a call that it slowed, after its time
		if once || a.spent() {
			ended = a.struck
		} else if a.For == 0 || now < a.ends || a.held > 0 {
			return false
		}
		if a.disturbs() {
			s.disturbed, s.wasDisturbed = max(s.disturbed, ended), true
		}
		return true
	})
	return s.active
}

func (a *Fault) spent() bool { return a.Times > 0 && a.Fired+a.missed >= a.Times }

// chooses reports whether the next matching call is one to strike.
func (a *Fault) chooses(key chance.Key) bool {
	return a.matched >= a.Skip && a.key.Int(int64(key)).Float() < a.Probability
}

func (a *Fault) fire(key chance.Key, now time.Duration) bool {
	chosen := a.chooses(key)
	if a.matched++; chosen {
		a.count(now)
	}
	return chosen
}

func (a *Fault) count(now time.Duration) { a.Fired, a.struck = a.Fired+1, now }

// decides reports whether the fault changes how a call ends.
func (b *behaviour) decides() bool { return b.ending != outcome{} }

func (a *Fault) matches(e *trace.Event) bool {
	switch call := e.Call; {
	case !a.Matches(call) || !a.MatchesActor(e.Actor):
		return false
	case a.Service != "":
		onPath, _ := path.Match(a.Path, call.Path) // the loader has checked the pattern
		return (a.Path == "" || onPath) && a.MatchesObject(e.Object)
	case a.cuts && call.Operation != "watch", a.onWrites && len(a.Operations) == 0 && !call.Writes():
		return false
	}
	return a.matchesObject(e.Actor, e.Object)
}

func (a *Fault) matchesObject(actor string, object trace.Ref) bool {
	return (a.Kind != nil || a.outage || !object.Bookkeeping()) && a.MatchesActor(actor) && a.MatchesObject(object)
}
