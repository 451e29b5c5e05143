// Package timeline owns what a scenario does: its steps, each at a time or when a
// condition first holds, and its reactions, each time that an object comes to match.
//
// Both come down to a verb, and each verb is one file. Verbs run one at a time, in the
// order of the file where they share a moment. The timeline remembers whether each step
// and reaction has had an effect, because a run in which one had none has not tested
// what its scenario says.
package timeline

import (
	"errors"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/process"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/services"
	"github.com/ctrlsim/ctrlsim/sim/internal/timeline/kubectl"
)

// Config is the plan, and what its verbs act on.
type Config struct {
	Plan      *scenario.Plan
	Kernel    *kernel.Kernel
	Network   *network.Network
	Clusters  cluster.Set
	Services  *services.Services
	Processes *process.Supervisors
	Emit      func(*trace.Event)
	// Fail takes the failed check of a step or a reaction.
	Fail func(name, expected, seen string)
}

// Timeline plays the steps and reactions of one run. Its methods are for tasks.
type Timeline struct {
	Config
	// kubectl has a client for each cluster, by its name.
	kubectl map[string]*kubectl.Client
	serial  kernel.Serial
	// changes counts those that the clients have made.
	changes int
	// entries has each step and reaction, by its name.
	entries map[string]*entry
	// reactions counts those to each object, so that each has its own draw.
	reactions map[trace.Ref]int64
	// scheduled counts the verbs that wait for their time.
	scheduled int
	// unfinished has the verbs that are under way, or wait for their next try.
	unfinished []*attempt
	ended      bool
}

// New returns a timeline that has done nothing yet.
func New(config Config) *Timeline {
	t := &Timeline{
		Config: config, kubectl: map[string]*kubectl.Client{},
		entries: map[string]*entry{}, reactions: map[trace.Ref]int64{},
	}
	for _, c := range t.Clusters {
		t.kubectl[c.Name()] = kubectl.New(t.Kernel, c, t.Plan.Catalog, &t.changes)
	}
	for _, step := range t.Plan.Timeline {
		t.entries[step.Name] = &entry{Timeline: t, pos: step.Pos, name: step.Name, verb: verbNamed(step.Verb), retry: step.Retry}
	}
	for _, reaction := range t.Plan.Reactions {
		t.entries[reaction.Name] = &entry{Timeline: t, pos: reaction.Pos, name: reaction.Name, verb: verbNamed(reaction.Verb), retry: reaction.Retry}
	}
	return t
}

// Install stores objects that belong to the system, and not to the scenario.
func (t *Timeline) Install(manifests []scenario.Manifest) error {
	for _, manifest := range manifests {
		if err := t.kubectl[""].Apply([]scenario.Manifest{manifest}); errors.As(err, new(*kubectl.NoEffect)) {
			return manifest.Pos.Errorf("%w", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Begin does the steps that come before the manager, and schedules the rest.
func (t *Timeline) Begin() error {
	var later []*scenario.Step
	for i := range t.Plan.Timeline {
		switch step := &t.Plan.Timeline[i]; {
		case step.When.Source != "":
		case step.At > 0 || step.Every > 0:
			later = append(later, step)
		default:
			for n := range step.Count {
				if err := t.doStep(step, n); err != nil {
					return err
				}
			}
		}
	}
	for _, step := range later {
		t.scheduleStep(step, step.At)
	}
	return nil
}

// End keeps whatever is still scheduled from happening.
func (t *Timeline) End() { t.ended = true }

// Trigger schedules a step whose `when` has come to hold, or a reaction to an object.
func (t *Timeline) Trigger(trigger scenario.Trigger) error {
	if trigger.Step != nil {
		t.scheduleStep(trigger.Step, t.Kernel.Now())
		return nil
	}
	reaction, self := trigger.Reaction, trigger.Self
	delay, err := reaction.After(self)
	if err != nil {
		return err
	}
	home := t.Clusters.Get(reaction.When.Cluster)
	e, ref := t.entries[reaction.Name], home.Ref(cluster.RefOf(reaction.When.Kind, self))
	e.triggered = true
	t.reactions[ref]++
	key := home.Seed().With("reaction", ref.Kind, ref.Namespace, ref.Name).Int(t.reactions[ref])
	t.schedule(t.Kernel.Now()+delay.Draw(key), func() error {
		action, err := reaction.Action(self)
		if err != nil {
			return err
		}
		// The world does not mind that an object went away while it was reacting to it.
		return e.do(action, reaction.Optional || home.Get(reaction.When.Kind.GroupResource(), ref.Namespace, ref.Name) == nil)
	})
	return nil
}

// scheduleStep schedules all repetitions at once, so that steps of one moment keep the order of the file.
func (t *Timeline) scheduleStep(step *scenario.Step, first time.Duration) {
	for n := range step.Count {
		at := first + time.Duration(n)*step.Every
		if at > t.Plan.Duration || at < first {
			return
		}
		t.schedule(at, func() error { return t.doStep(step, n) })
	}
}

func (t *Timeline) schedule(at time.Duration, verb func() error) {
	t.scheduled++
	t.Kernel.At(at, func() {
		if t.scheduled--; !t.ended {
			t.serial.Do(func() { t.Kernel.StopOn(verb()) })
		}
	})
}

func (t *Timeline) doStep(step *scenario.Step, repetition int) error {
	action, err := step.Action(repetition)
	if err != nil {
		return err
	}
	return t.entries[step.Name].do(action, step.Optional)
}

// entry is a step or a reaction, with what it has done over all its repetitions.
type entry struct {
	*Timeline
	pos            input.Pos
	name           string
	verb           *verb
	retry          scenario.Retry
	triggered, ran bool
	// changed says that an object, a model or a process is not as it was.
	changed bool
	faults  []*network.Fault
}
