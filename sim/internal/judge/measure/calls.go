package measure

import (
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

var callsType = measureType{
	scenario.NewKey("calls", scenario.SomeCalls.With(
		scenario.NewKey("status", scenario.OneOrMore(scenario.IntegerIn(100, 599)), "Only calls that were answered with these HTTP statuses."),
		scenario.OptionalNames,
	), "The number of attempts on a service or the API server."),
	func(r *scenario.Reader, m *scenario.Measure) {
		m.Calls, m.Fragile = r.Calls(m.Value), scenario.CountsTries
		for _, status := range r.Choices(m.Value.Get("status")) {
			m.Calls.Statuses = append(m.Calls.Statuses, scenario.Integer(status, 0))
		}
	},
	func(s *Set, spec scenario.Measure) error {
		s.addCounter(spec.Name, trace.TypeCall, func(e *trace.Event) bool {
			return spec.Calls.Matches(e.Call) && spec.Calls.MatchesActor(e.Actor) && spec.Calls.MatchesObject(e.Object)
		})
		return nil
	},
}

func (s *Set) addCounter(name string, of trace.Type, counts func(*trace.Event) bool) {
	m := s.add(name, expr.Measure{Type: expr.Int})
	s.byType[of] = append(s.byType[of], func(e *trace.Event) error {
		if counts(e) {
			m.replace(e, share{}, once)
		}
		return nil
	})
}
