package timeline

import (
	"slices"

	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

func (e *entry) hadEffect() bool {
	return e.changed || slices.ContainsFunc(e.faults, func(f *network.Fault) bool { return f.Fired > 0 })
}

// Unfinished reports whether a step has yet to run, or a fault or a reaction to have its effect.
func (t *Timeline) Unfinished() bool {
	return t.scheduled > 0 || len(t.unfinished) > 0 ||
		slices.ContainsFunc(t.Plan.Timeline, func(step scenario.Step) bool {
			e := t.entries[step.Name]
			return !step.Optional && step.Count > 0 && (!e.ran || len(e.faults) > 0 && !e.hadEffect())
		}) ||
		slices.ContainsFunc(t.Plan.Reactions, func(r scenario.Reaction) bool { return !r.Optional && !t.entries[r.Name].hadEffect() })
}

// RequireEffects fails each step and reaction that never had an effect.
func (t *Timeline) RequireEffects() {
	for _, a := range t.unfinished {
		a.giveUp()
	}
	for _, step := range t.Plan.Timeline {
		if e := t.entries[step.Name]; !step.Optional && e.ran && !e.verb.idempotent {
			e.requireEffect()
		}
	}
	for _, reaction := range t.Plan.Reactions {
		if !reaction.Optional {
			t.entries[reaction.Name].requireEffect()
		}
	}
}

func (e *entry) requireEffect() {
	switch {
	case e.hadEffect():
	case !e.ran && !e.triggered:
		e.Fail(e.name, "the reaction happens", "the reaction never happened: no object came to match its `when`")
	case !e.ran:
		e.Fail(e.name, "the reaction happens", "the reaction never happened: the run ended before its delay did")
	case e.verb.noEffect != nil:
		expected, seen := e.verb.noEffect(e)
		e.Fail(e.name, expected, seen)
	default:
		e.Fail(e.name, "the "+e.verb.Key.Name()+" changes something", "the "+e.verb.Key.Name()+" left every object as it was")
	}
}
