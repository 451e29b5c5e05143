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

var stateType = measureType{
	scenario.NewKey("state", scenario.StructOf(
		scenario.NewKey("service!", scenario.AText, "The name of a service that has a Go model."),
		scenario.NewKey("key!", scenario.AText, "The name of the number, as the model reports it."),
	), "Reads one number from the state of a service's model."),
	func(r *scenario.Reader, m *scenario.Measure) { r.Model(m.Value.Get("service")) },
	(*Set).addState,
}

func (s *Set) addState(spec scenario.Measure) error {
	service, key := scenario.Text(spec.Value.Get("service")), scenario.Text(spec.Value.Get("key"))
	take := func() (float64, error) {
		var state map[string]float64
		if s.sources.State != nil {
			state = s.sources.State(service)
		}
		if state == nil {
			return 0, fmt.Errorf("the service %q has no model, and so no state", service)
		}
		value, ok := state[key]
		if !ok {
			return 0, errors.New(input.Unknown("key", key, slices.Collect(maps.Keys(state))))
		}
		return value, nil
	}
	if _, err := take(); err != nil {
		return spec.Pos.Errorf("measure %s: %w", spec.Name, err)
	}
	s.addReading(spec.Name, &reading{pos: spec.Pos, take: take, due: func(e *trace.Event) bool {
		return s.begun && (e.Type == trace.TypeCall && e.Call.Service == service ||
			e.Type == trace.TypeStep || e.Type == trace.TypeReconcileEnd)
	}})
	return nil
}
