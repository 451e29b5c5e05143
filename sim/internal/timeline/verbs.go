package timeline

import (
	"slices"

	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/services"
)

// verbs is all that a step or a reaction can do.
var verbs = []*verb{applyVerb, patchVerb, deleteVerb, setVerb, restartVerb, faultVerb}

type verb struct {
	// Verb's Read gives an action.
	scenario.Verb
	// idempotent says that a step may find things as it would leave them.
	idempotent bool
	// noEffect, if set, words the failure of an entry that changed nothing.
	noEffect func(e *entry) (expected, seen string)
}

// action is a verb with its value.
type action interface{ do(e *attempt) error }

// checker is an action with mistakes that only a service's model can show.
type checker interface {
	check(all *services.Services) error
}

// Verbs returns the timeline's part of the scenario format.
func Verbs() (all []scenario.Verb) {
	for _, v := range verbs {
		all = append(all, v.Verb)
	}
	return all
}

func verbNamed(name string) *verb {
	return verbs[slices.IndexFunc(verbs, func(v *verb) bool { return v.Key.Name() == name })]
}

// Check finds the mistakes in steps that only a service's model can show.
func Check(plan *scenario.Plan, all *services.Services) error {
	for _, step := range plan.Timeline {
		if step.Count == 0 {
			continue
		}
		a, err := step.Action(0)
		if c, ok := a.(checker); ok && err == nil {
			err = c.check(all)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
