package measure

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// addState adds a measure that reads one number of a service's model.
func (s *Set) addState(spec scenario.Measure) error {
	take := func() (float64, error) {
		var state map[string]float64
		if s.sources.State != nil {
			state = s.sources.State(spec.Service)
		}
		if state == nil {
			return 0, fmt.Errorf("the service %q has no model, and so no state", spec.Service)
		}
		value, ok := state[spec.Key]
		if !ok {
			return 0, errors.New(input.Unknown("key", spec.Key, slices.Collect(maps.Keys(state))))
		}
		return value, nil
	}
	if _, err := take(); err != nil {
		return spec.Pos.Errorf("measure %s: %w", spec.Name, err)
	}
	s.addReading(spec.Name, &reading{pos: spec.Pos, take: take, due: func(e *trace.Event) bool {
		return s.begun && (e.Type == trace.TypeCall && e.Call.Service == spec.Service ||
			e.Type == trace.TypeStep || e.Type == trace.TypeReconcileEnd)
	}})
	return nil
}
