package measure

import (
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// addChanges adds a counter of creations, updates or deletions of chosen objects.
func (s *Set) addChanges(spec scenario.Measure) error {
	c, err := newChooser(spec, s.params)
	if err != nil {
		return err
	}
	op := spec.Type
	if op == "changed" {
		op = "updated"
	}
	m := s.add(spec.Name, expr.Measure{Type: expr.Int, Keyed: c.by != nil})
	s.follow(c, func(e *trace.Event) error {
		if e.Change.Op != op {
			return nil
		}
		vars := expr.Vars{Self: e.Change.New, Old: e.Change.Old}
		if op == "deleted" {
			vars.Self = e.Change.Old
		}
		one, err := c.one(e.Object, vars)
		if err == nil {
			m.replace(e, share{}, one)
		}
		return err
	})
	return nil
}
