package measure

import (
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// addCalls adds a counter of attempts on a service or the API server.
func (s *Set) addCalls(spec scenario.Measure) error {
	want := spec.Calls
	s.addCounter(spec.Name, trace.TypeCall, func(e *trace.Event) bool {
		call := e.Call
		return call.Service == want.Service &&
			(len(want.Operations) == 0 || slices.Contains(want.Operations, call.Operation)) &&
			(len(want.Statuses) == 0 || slices.Contains(want.Statuses, call.Status)) &&
			(want.Kind == nil || want.Kind.Covers(e.Object.GroupKind())) &&
			(want.Namespace == "" || want.Namespace == e.Object.Namespace) &&
			(want.Name == "" || want.Name == e.Object.Name) &&
			(want.Subresource == nil || *want.Subresource == call.Subresource)
	})
	return nil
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
