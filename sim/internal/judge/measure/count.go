package measure

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

var countType = measureType{scenario.NewKey("count", overKeys, "Counts the selected objects that currently exist."), readObjects, (*Set).addCount}

func (s *Set) addCount(spec scenario.Measure) error {
	c, err := newChooser(spec, expr.Scope{Params: s.params}, false)
	if err != nil {
		return err
	}
	s.follow(c, present(s.add(spec.Name, expr.Measure{Type: expr.Int, Keyed: c.by != nil}), c.one))
	return nil
}

// present keeps m at the sum of the present objects' shares. It remembers each
// share, so a change costs one evaluation and not two.
func present(m *Measure, shareOf func(trace.Ref, expr.Vars) (share, error)) observer {
	shares := map[types.NamespacedName]share{}
	return func(e *trace.Event) error {
		next, err := shareOf(e.Object, expr.Vars{Self: e.Change.New})
		if err != nil {
			return err
		}
		name := nameOf(e)
		m.replace(e, shares[name], next)
		if next.counts {
			shares[name] = next
		} else {
			delete(shares, name)
		}
		return nil
	}
}
