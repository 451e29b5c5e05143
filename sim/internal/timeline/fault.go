package timeline

import (
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

var faultVerb = &verb{
	Verb: scenario.Verb{
		Key:  scenario.NewKey("fault", network.FaultShape(), "Injects a fault into the controller's calls to the API server or to a service, from this moment on."),
		Read: func(r *scenario.Reader, n *scenario.Node) scenario.Action { return Fault{network.ReadFault(r, n)} },
	},
	noEffect: func(e *entry) (expected, seen string) {
		return "the fault fires", "the fault never fired: no call met " + e.faults[0].String() + ", or something else had already decided each that did"
	},
}

// Fault arms a fault.
type Fault struct{ *network.FaultSpec }

func (f Fault) do(e *attempt) error {
	armed := e.Network.Arm(f.FaultSpec)
	e.Emit(&trace.Event{Type: trace.TypeFault, Actor: trace.ScenarioActor, Name: e.name, Message: f.String(), Delay: f.For})
	e.faults = append(e.faults, armed)
	e.Clusters.Get(f.Cluster).DropWatches(armed)
	return nil
}
