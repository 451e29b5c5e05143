package engine

import (
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/fault"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

func (r *run) doFault(verb *scenario.Fault, from origin) {
	armed := r.faults.Arm(verb, r.key, r.scheduler.Now())
	r.emit(&trace.Event{Type: trace.TypeFault, Actor: scenarioActor, Name: from.name, Message: fault.Describe(verb), Delay: verb.For})
	done := r.effectOf(from.name)
	done.faults = append(done.faults, armed)
	r.dropWatches(armed)
}
