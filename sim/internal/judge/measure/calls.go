package measure

import (
	"path"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

var callsType = measureType{
	scenario.NewKey("calls", scenario.SomeCalls.With(
		scenario.NewKey("path", scenario.AText, "Selects requests to the service whose path matches this pattern. A `*` matches within one path segment."),
		scenario.NewKey("status", scenario.OneOrMore(scenario.IntegerIn(100, 599)), "Selects calls that were answered with one of these HTTP status codes."),
		scenario.OptionalNames,
	), "Counts calls to a service or to the API server, including those that failed."),
	func(r *scenario.Reader, m *scenario.Measure) {
		m.Calls, m.Fragile = r.Calls(m.Value), scenario.CountsTries
		if pattern := m.Value.Get("path"); r.Pattern(pattern) != "" && m.Calls.Service == "" {
			r.Fail(pattern, "path chooses calls to a service, so it needs service")
		}
		for _, status := range r.Choices(m.Value.Get("status")) {
			m.Calls.Statuses = append(m.Calls.Statuses, scenario.Integer(status, 0))
		}
	},
	func(s *Set, spec scenario.Measure) error {
		pattern := scenario.Text(spec.Value.Get("path"))
		s.addCounter(spec.Name, trace.TypeCall, func(e *trace.Event) bool {
			onPath, _ := path.Match(pattern, e.Call.Path) // the loader has checked the pattern
			return (pattern == "" || onPath) && spec.Calls.Matches(e.Call) && spec.Calls.MatchesActor(e.Actor) && spec.Calls.MatchesObject(e.Object)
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
