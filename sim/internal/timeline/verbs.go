package timeline

import (
	"encoding/json"
	"fmt"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/services"
	"github.com/ctrlsim/ctrlsim/sim/internal/timeline/kubectl"
)

var verbs = map[string]func(*entry, scenario.Action) error{
	"apply": verb(doApply), "patch": verb(doPatch), "delete": verb(doDelete), "set": verb(doSet), "restart": verb(doRestart), "fault": verb(doFault),
}

func verb[A scenario.Action](do func(*entry, A) error) func(*entry, scenario.Action) error {
	return func(e *entry, action scenario.Action) error { return do(e, action.(A)) }
}

func doApply(e *entry, verb *scenario.Apply) error {
	if len(verb.Manifests) == 1 {
		e.announce("apply %s", cluster.RefOf(verb.Manifests[0].Kind, verb.Manifests[0].Object))
	} else {
		e.announce("apply %d objects", len(verb.Manifests))
	}
	return e.kubectl.Apply(verb.Manifests)
}

func doPatch(e *entry, verb *scenario.Patch) error {
	body, err := json.Marshal(verb.Merge)
	if err != nil {
		return e.pos.Errorf("%w", err)
	}
	e.announce("patch %s", kubectl.Describe(verb.Target))
	return e.kubectl.Each(e.pos, verb.Target, "patch", verb.Subresource, body)
}

func doDelete(e *entry, verb *scenario.Delete) error {
	e.announce("delete %s", kubectl.Describe(verb.Target))
	body := fmt.Appendf(nil, `{"apiVersion":"v1","kind":"DeleteOptions","propagationPolicy":%q}`, verb.Propagation)
	return e.kubectl.Each(e.pos, verb.Target, "delete", "", body)
}

func doSet(e *entry, verb *scenario.Set) error {
	if err := e.Services.Get(verb.Service).Configure(verb.Settings); err != nil {
		return err
	}
	// Afterwards, so that measures of the model's state see the change with this event.
	e.announce("set %s", verb.Service)
	e.changed = true
	return nil
}

// Check finds the mistakes in steps that only a service's model can show.
func Check(plan *scenario.Plan, all *services.Services) error {
	for _, step := range plan.Timeline {
		if step.Count == 0 {
			continue
		}
		action, err := step.Action(0)
		if verb, ok := action.(*scenario.Set); ok {
			err = all.Get(verb.Service).CheckSettings(verb.Settings)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func doRestart(e *entry, verb *scenario.Restart) error {
	e.announce("restart")
	e.changed = e.Processes.Restart(verb.Down, verb.Graceful) || e.changed
	return nil
}

func doFault(e *entry, verb *scenario.Fault) error {
	armed := e.Network.Faults.Arm(verb, e.Kernel.Seed, e.Kernel.Now())
	e.Emit(&trace.Event{Type: trace.TypeFault, Actor: trace.ScenarioActor, Name: e.name, Message: network.DescribeFault(verb), Delay: verb.For})
	e.faults = append(e.faults, armed)
	e.Cluster.DropWatches(armed)
	return nil
}
