package measure

import (
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// outcome is the value of a measure that the judge itself works out.
type outcome struct {
	value  any
	detail string
}

// AddOutcome adds a measure that is true until SetOutcome says otherwise. Conditions
// can read it, but it is not among All, and so in no result and no sample.
func (s *Set) AddOutcome(name string) *Measure {
	m := &Measure{Name: name, Measure: expr.Measure{Type: expr.Bool}, set: s, recent: trace.NewRecent(2 * recentEvents), outcome: &outcome{value: true}}
	s.byName[name] = m
	return m
}

// SetOutcome gives a measure of AddOutcome a new value: a bool or an expr.Absent.
// Detail and events are for the story of a check that fails by it.
func (m *Measure) SetOutcome(value any, detail string, events []*trace.Event) {
	*m.outcome = outcome{value, detail}
	m.version++
	for _, e := range events {
		m.recent.Add(e)
	}
}
