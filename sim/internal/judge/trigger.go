package judge

import (
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge/measure"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Due takes the triggers since the last call, in the order in which they arose.
func (j *Judge) Due() []scenario.Trigger {
	due := j.due
	j.due = nil
	return due
}

type waitingStep struct {
	*condition
	step *scenario.Step
}

type reaction struct {
	spec     *scenario.Reaction
	chooser  *measure.Chooser
	matching map[trace.Ref]bool
}

func (j *Judge) addTriggers(scope expr.Scope) error {
	scope.Within = nil
	for i := range j.plan.Timeline {
		step := &j.plan.Timeline[i]
		if step.When.Source == "" {
			continue
		}
		c, err := j.follow(step.When, scope)
		if err != nil {
			return err
		}
		c.onVerdict = func(holds bool, _ *trace.Event) bool {
			// At the very end it is too late for the step to run.
			if holds && !j.over {
				j.due = append(j.due, scenario.Trigger{Step: step})
				return false
			}
			return true
		}
		j.waiting = append(j.waiting, &waitingStep{c, step})
	}
	for i := range j.plan.Reactions {
		spec := &j.plan.Reactions[i]
		chooser, err := measure.NewChooser(spec, j.plan.Params)
		if err != nil {
			return err
		}
		j.reactions = append(j.reactions, &reaction{spec, chooser, map[trace.Ref]bool{}})
	}
	return nil
}

func (j *Judge) react(e *trace.Event) error {
	if e.Type != trace.TypeChange {
		return nil
	}
	for _, r := range j.reactions {
		if r.spec.When.Kind.GroupKind() != e.Object.GroupKind() {
			continue
		}
		matches, err := r.chooser.Matches(e.Object, expr.Vars{Self: e.Change.New})
		switch {
		case err != nil:
			return err
		case !matches:
			delete(r.matching, e.Object)
		case !r.matching[e.Object]:
			r.matching[e.Object] = true
			j.due = append(j.due, scenario.Trigger{Reaction: r.spec, Self: e.Change.New})
		}
	}
	return nil
}

// stepsThatNeverRan returns a failed check for each.
func (j *Judge) stepsThatNeverRan() []Check {
	var checks []Check
	for _, w := range j.waiting {
		if !w.retired && !w.step.Optional {
			s := j.storyOf(w.condition)
			s.blame()
			checks = append(checks, s.failure(w.step.Name, "the step never ran, because its `when` never held"))
		}
	}
	return checks
}
