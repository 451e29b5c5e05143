package measure

import (
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

var (
	createdType = changesType("created", "created", "Counts how many of the selected objects were created.")
	changedType = changesType("changed", "updated", "Counts updates of the selected objects. In expressions, `old` is the object before the update and `self` the object after it.")
	deletedType = changesType("deleted", "deleted", "Counts how many of the selected objects were removed from the cluster.")
)

// changesType counts the changes of chosen objects that have one trace.Change.Op.
func changesType(name, op, doc string) measureType {
	return measureType{scenario.NewKey(name, overKeys, doc), readObjects, func(s *Set, spec scenario.Measure) error { return s.addChanges(spec, op) }}
}

func (s *Set) addChanges(spec scenario.Measure, op string) error {
	scope := expr.Scope{Params: s.params}
	if op == "updated" {
		scope.Old = spec.Objects.Kind.Fields()
	}
	c, err := newChooser(spec, scope, false)
	if err != nil {
		return err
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
