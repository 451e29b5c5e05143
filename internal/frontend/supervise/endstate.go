package supervise

import (
	"maps"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/endstate"
	"github.com/ctrlsim/ctrlsim/sim"
)

// recording gives a recorder if the job asks for the end state, with systems whose
// models it can read.
func recording(job Job, systems []sim.System) ([]sim.System, *endstate.Recorder) {
	if job.EndState == nil {
		return systems, nil
	}
	systems, models := slices.Clone(systems), map[string]sim.Service{}
	for i := range systems {
		systems[i].Services = maps.Clone(systems[i].Services)
		for name, newModel := range systems[i].Services {
			systems[i].Services[name] = func() sim.Service {
				models[name] = newModel()
				return models[name]
			}
		}
	}
	return systems, endstate.NewRecorder(*job.EndState, func() map[string]map[string]float64 {
		states := map[string]map[string]float64{}
		for name, model := range models {
			states[name] = model.State()
		}
		return states
	})
}
