package measure

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

var sumType = measureType{
	scenario.NewKey("sum", overKeys.With(scenario.NewKey("of!", scenario.ACEL, "The number, quantity or duration that each object adds, as an expression over `self`.")), "Adds up a value over the selected objects that currently exist."),
	readObjects, (*Set).addSum,
}

func (s *Set) addSum(spec scenario.Measure) error {
	c, of, err := s.chooserWith(spec, "of", expr.Compile)
	if err != nil {
		return err
	}
	t := of.Type()
	switch t {
	case expr.Int, expr.Double, expr.Duration, expr.Quantity, expr.Unknown:
	case expr.Scalar:
		t = expr.Quantity
	default:
		return of.Errorf("%w", notAnAmount(t))
	}
	m := s.add(spec.Name, expr.Measure{Type: t, Keyed: c.by != nil})
	s.follow(c, present(m, func(ref trace.Ref, vars expr.Vars) (share, error) {
		part, err := c.one(ref, vars)
		if !part.counts || err != nil {
			return part, err
		}
		value, err := of.Amount(vars)
		if err != nil {
			return part, err
		}
		if part.amount, err = m.term(value); err != nil {
			return part, of.Failure(vars, err)
		}
		return part, nil
	}))
	return nil
}

// term reads one object's value of `of`.
func (m *Measure) term(value any) (amount, error) {
	if text, ok := value.(string); ok && m.Type == expr.Quantity {
		q, err := resource.ParseQuantity(text)
		if err != nil {
			return amount{}, fmt.Errorf("%q is not a quantity", text)
		}
		value = q
	}
	if q, ok := value.(resource.Quantity); ok && q.Format == resource.BinarySI {
		m.format = q.Format
	}
	t := expr.TypeOf(value)
	if a, ok := amountOf(value); ok && (t == expr.Duration) == (m.Type == expr.Duration) {
		return a, nil
	}
	return amount{}, notAnAmount(t)
}

func notAnAmount(t expr.Type) error {
	return fmt.Errorf("`of` gives %s, which cannot be added up; it must be a number, or be wrapped in quantity(...) or duration(...)", t)
}
