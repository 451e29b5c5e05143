package engine

import (
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/fault"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

type armedFault struct {
	*fault.Armed
	from origin
}

func (r *run) doFault(verb *scenario.Fault, from origin) error {
	if err := r.checkFault(verb, from.pos); err != nil {
		return err
	}
	armed := r.faults.Arm(verb, r.key, r.scheduler.Now())
	r.emit(&trace.Event{Type: trace.TypeFault, Actor: scenarioActor, Message: fault.Describe(verb), Delay: verb.For})
	if !from.optional {
		r.timeline.armed = append(r.timeline.armed, armedFault{armed, from})
	}
	r.dropWatches(armed)
	return nil
}

func (r *run) checkFault(verb *scenario.Fault, pos input.Pos) error {
	if verb.Service == "" {
		return nil
	}
	return r.services.Get(verb.Service).CheckOperations(pos, verb.Operations)
}

// judgeFaults fails each step none of whose faults fired: the run has not tested what it says.
func (r *run) judgeFaults() {
	settled := map[string]bool{}
	for _, armed := range r.timeline.armed {
		settled[armed.from.name] = settled[armed.from.name] || armed.Fired > 0
	}
	for _, armed := range r.timeline.armed {
		if !settled[armed.from.name] {
			settled[armed.from.name] = true
			r.judge.Fail(armed.from.name, "the fault fires", "the fault never fired: no call met "+fault.Describe(armed.Fault))
		}
	}
}
