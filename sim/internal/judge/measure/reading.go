package measure

import (
	"math"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// reading is a measure whose value is asked of something else.
type reading struct {
	measure *Measure
	pos     input.Pos
	take    func() (float64, error)
	// due reports whether the value may have changed with an event.
	due func(*trace.Event) bool
	// costly is set if time alone is no reason to read.
	costly bool
	last   float64
	taken  bool
}

func (s *Set) addReading(name string, r *reading) {
	r.measure = s.add(name, expr.Measure{Type: expr.Double})
	s.readings = append(s.readings, r)
}

func (s *Set) read(e *trace.Event, due func(*reading) bool) error {
	for _, r := range s.readings {
		if !due(r) {
			continue
		}
		value, err := r.take()
		if err != nil {
			return r.pos.Errorf("measure %s: %w", r.measure.Name, err)
		}
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return r.pos.Errorf("measure %s is %v, which no check can compare", r.measure.Name, value)
		}
		if r.taken && value == r.last {
			continue
		}
		next, _ := amountOf(value)
		if m := r.measure; r.taken {
			m.replace(e, share{counts: true, amount: m.total}, share{counts: true, amount: next})
		} else {
			// The first reading is where the measure starts, and no rise.
			m.total = next
			m.history.record(nil, nil, next, next)
		}
		r.last, r.taken = value, true
	}
	return nil
}
