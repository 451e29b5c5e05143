package engine

import (
	"slices"

	"github.com/ctrlsim/ctrlsim/sim/internal/fault"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// effect is what a step or a reaction has done over all its repetitions.
type effect struct {
	verb           string
	triggered, ran bool
	// changed says that an object, a model or the manager is not as it was.
	changed bool
	faults  []*fault.Armed
}

func (e *effect) had() bool {
	return e.changed || slices.ContainsFunc(e.faults, func(armed *fault.Armed) bool { return armed.Fired > 0 })
}

func (r *run) effectOf(name string) *effect {
	if r.timeline.effects == nil {
		r.timeline.effects = map[string]*effect{}
	}
	if r.timeline.effects[name] == nil {
		r.timeline.effects[name] = &effect{}
	}
	return r.timeline.effects[name]
}

// timelineUnfinished reports whether a step has yet to run, or a fault or a reaction to have its effect.
func (r *run) timelineUnfinished() bool {
	return r.timeline.scheduled > 0 ||
		slices.ContainsFunc(r.Plan.Timeline, func(step scenario.Step) bool {
			done := r.effectOf(step.Name)
			return !step.Optional && step.Count > 0 && (!done.ran || len(done.faults) > 0 && !done.had())
		}) ||
		slices.ContainsFunc(r.Plan.Reactions, func(reaction scenario.Reaction) bool {
			return !reaction.Optional && !r.effectOf(reaction.Name).had()
		})
}

// judgeEffects fails each step and reaction that never had an effect: the run has
// not tested what it says. A step may apply or delete again what is so already.
func (r *run) judgeEffects() {
	for _, step := range r.Plan.Timeline {
		if done := r.effectOf(step.Name); !step.Optional && done.ran && done.verb != "apply" && done.verb != "delete" {
			r.requireEffect(step.Name, done)
		}
	}
	for _, reaction := range r.Plan.Reactions {
		if !reaction.Optional {
			r.requireEffect(reaction.Name, r.effectOf(reaction.Name))
		}
	}
}

func (r *run) requireEffect(name string, done *effect) {
	switch {
	case done.had():
	case !done.ran && !done.triggered:
		r.judge.Fail(name, "the reaction happens", "the reaction never happened: no object came to match its `when`")
	case !done.ran:
		r.judge.Fail(name, "the reaction happens", "the reaction never happened: the run ended before its delay did")
	case len(done.faults) > 0:
		r.judge.Fail(name, "the fault fires", "the fault never fired: no call met "+fault.Describe(done.faults[0].Fault)+
			", or something else had already decided each that did")
	case done.verb == "restart":
		r.judge.Fail(name, "the restart stops a manager", "no manager was running, and none stayed down for longer")
	default:
		r.judge.Fail(name, "the "+done.verb+" changes something", "the "+done.verb+" left every object as it was")
	}
}
