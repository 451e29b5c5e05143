package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

const scenarioActor = trace.ScenarioActor

// timeline is the state of the scenario's steps and reactions.
type timeline struct {
	lane lane
	// lastApplied has each applied object as it was last given.
	lastApplied map[trace.Ref][]byte
	// effects has what each step and reaction has done so far, by its name.
	effects map[string]*effect
	// doing names the step or reaction whose verb is being done.
	doing string
	// scheduled counts the verbs that wait for their time.
	scheduled int
	reactions map[trace.Ref]int64
	// inStep says that a step, and not a reaction, is being done.
	inStep bool
	// over says that the scenario's time is up.
	over bool
}

// origin is the step or reaction that a verb comes from.
type origin struct {
	pos      input.Pos
	name     string
	optional bool
}

// noEffect is a verb that did not do what the scenario meant, which fails the run's check of that step.
type noEffect struct{ expected, seen string }

func (e *noEffect) Error() string { return e.seen }

// beginTimeline does the steps that come before the manager, and schedules the rest.
func (r *run) beginTimeline() error {
	var later []*scenario.Step
	for i := range r.Plan.Timeline {
		switch step := &r.Plan.Timeline[i]; {
		case step.When.Source != "":
		case step.At > 0 || step.Every > 0:
			later = append(later, step)
		default:
			for n := range step.Count {
				if err := r.doStep(step, n); err != nil {
					return err
				}
			}
		}
	}
	for _, step := range later {
		r.scheduleStep(step, step.At)
	}
	return nil
}

// scheduleStep schedules all repetitions at once, so that steps of one moment keep the order of the file.
func (r *run) scheduleStep(step *scenario.Step, first time.Duration) {
	for n := range step.Count {
		at := first + time.Duration(n)*step.Every
		if at > r.Plan.Duration || at < first {
			return
		}
		r.scheduleVerb(at, func() error { return r.doStep(step, n) })
	}
}

func (r *run) scheduleVerb(at time.Duration, verb func() error) {
	r.timeline.scheduled++
	r.scheduler.At(at, func() {
		r.timeline.scheduled--
		if !r.timeline.over {
			r.timeline.lane.do(func() { r.stopOn(verb()) })
		}
	})
}

func (r *run) doStep(step *scenario.Step, repetition int) error {
	action, err := step.Action(repetition)
	if err != nil {
		return err
	}
	r.timeline.inStep = true
	defer func() { r.timeline.inStep = false }()
	return r.do(action, origin{step.Pos, step.Name, step.Optional})
}

// scheduleTriggers takes the `when` steps and reactions that the latest events set off.
func (r *run) scheduleTriggers() {
	for _, trigger := range r.judge.Due() {
		if trigger.Step != nil {
			r.scheduleStep(trigger.Step, r.scheduler.Now())
		} else {
			r.stopOn(r.scheduleReaction(trigger.Reaction, trigger.Self))
		}
	}
}

func (r *run) scheduleReaction(reaction *scenario.Reaction, self apiserver.Object) error {
	delay, err := reaction.After(self)
	if err != nil {
		return err
	}
	if r.timeline.reactions == nil {
		r.timeline.reactions = map[trace.Ref]int64{}
	}
	r.effectOf(reaction.Name).triggered = true
	ref := refOf(reaction.When.Kind, self)
	r.timeline.reactions[ref]++
	key := r.key.With("reaction", ref.Kind, ref.Namespace, ref.Name).Int(r.timeline.reactions[ref])
	r.scheduleVerb(r.scheduler.Now()+delay.Draw(key), func() error {
		action, err := reaction.Action(self)
		if err != nil {
			return err
		}
		// The world does not mind that an object went away while it was reacting to it.
		gone := r.cluster.Get(reaction.When.Kind.GroupResource(), ref.Namespace, ref.Name) == nil
		return r.do(action, origin{reaction.Pos, reaction.Name, reaction.Optional || gone})
	})
	return nil
}

func (r *run) do(action scenario.Action, from origin) error {
	var err error
	done := r.effectOf(from.name)
	done.ran, done.verb, r.timeline.doing = true, action.Verb(), from.name
	defer func() { r.timeline.doing = "" }()
	switch verb := action.(type) {
	case *scenario.Apply:
		err = r.doApply(verb)
	case *scenario.Patch:
		err = r.doPatch(verb, from)
	case *scenario.Delete:
		err = r.doDelete(verb, from)
	case *scenario.Set:
		err, done.changed = r.doSet(verb), true
	case *scenario.Restart:
		done.changed = r.doRestart(verb) || done.changed
	case *scenario.Fault:
		r.doFault(verb, from)
	default:
		err = fmt.Errorf("the engine does not know the verb %s", action.Verb())
	}
	if missed := new(noEffect); errors.As(err, &missed) {
		if !from.optional {
			r.judge.Fail(from.name, missed.expected, missed.seen)
		}
		return nil
	}
	return err
}

// announce puts a step into the trace, ahead of what it causes.
func (r *run) announce(format string, args ...any) {
	r.emit(&trace.Event{Type: trace.TypeStep, Actor: scenarioActor, Name: r.timeline.doing, Message: fmt.Sprintf(format, args...)})
}

// checkSteps finds the mistakes in steps that only a service's model can show.
func (r *run) checkSteps() error {
	for _, step := range r.Plan.Timeline {
		if step.Count == 0 {
			continue
		}
		action, err := step.Action(0)
		if verb, ok := action.(*scenario.Set); ok {
			err = r.services.Get(verb.Service).CheckSettings(verb.Settings)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
