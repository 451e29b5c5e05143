package engine

import (
	"slices"

	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// doRestart reports whether it had an effect.
func (r *run) doRestart(verb *scenario.Restart) bool {
	r.announce("restart")
	slots := r.managers.slots
	index := slices.IndexFunc(slots, func(s *slot) bool { return s.env != nil && s.env.replica.Leads() })
	if index < 0 {
		index = max(0, slices.IndexFunc(slots, func(s *slot) bool { return s.env != nil }))
	}
	switch s := slots[index]; {
	case s.env == nil:
		before := max(s.downUntil, r.scheduler.Now())
		s.downUntil = max(before, r.scheduler.Now()+verb.Down)
		return s.downUntil > before
	case verb.Graceful && r.managers.started:
		env := s.env
		s.stopping, s.down = true, verb.Down
		env.replica.Terminate()
		r.scheduler.After(terminationGrace, func() { r.crash(env, verb.Down) })
	default:
		r.stopManager(s, "crash", verb.Down)
	}
	return true
}
