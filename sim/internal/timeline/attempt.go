package timeline

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/timeline/kubectl"
)

// attempt is one repetition of a step, or one reaction to an object, from its first try to its last.
type attempt struct {
	*entry
	action   action
	optional bool
	began    time.Duration
	tries    int
	// refusal is what came of the last try that has ended.
	refusal *kubectl.NoEffect
}

// do makes the first try. Later steps do not wait for the others.
func (e *entry) do(a scenario.Action, optional bool) error {
	e.ran = true
	first := &attempt{entry: e, action: a.(action), optional: optional, began: e.Kernel.Now()}
	e.unfinished = append(e.unfinished, first)
	return first.try()
}

func (a *attempt) try() error {
	a.tries++
	changes := a.changes
	err := a.action.do(a)
	a.changed = a.changed || a.changes > changes
	refusal, refused := errors.AsType[*kubectl.NoEffect](err)
	if refused {
		now, last := a.Kernel.Now(), a.began+a.retry.For
		a.refusal, err = refusal, nil
		if next := min(now+a.retry.Every, last); now < last && next <= a.Plan.Duration {
			a.schedule(next, a.try)
			return nil
		}
		a.giveUp()
	}
	a.unfinished = slices.DeleteFunc(a.unfinished, func(other *attempt) bool { return other == a })
	return err
}

func (a *attempt) giveUp() {
	switch {
	case a.optional:
	case a.refusal == nil:
		a.Fail(a.name, "the API server answers the "+a.verb.Key.Name(), "the run ended while a webhook still had the request")
	case a.tries == 1:
		a.Fail(a.name, a.refusal.Expected, a.refusal.Seen)
	default:
		a.Fail(a.name, a.refusal.Expected, fmt.Sprintf("after %d tries since %s: %s", a.tries, trace.Clock(a.began), a.refusal.Seen))
	}
}

// announce puts a verb into the trace, ahead of what it causes.
func (a *attempt) announce(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if a.tries > 1 {
		message += fmt.Sprintf(" (try %d)", a.tries)
	}
	a.Emit(&trace.Event{Type: trace.TypeStep, Actor: trace.ScenarioActor, Name: a.name, Message: message})
}
