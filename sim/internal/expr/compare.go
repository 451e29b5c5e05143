package expr

import (
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"k8s.io/apimachinery/pkg/api/resource"
	kubecel "k8s.io/apiserver/pkg/cel"
)

// comparisons gives each operator's answer for an order of -1, 0 or 1.
var comparisons = map[string]func(order int) bool{
	operators.Equals:        func(order int) bool { return order == 0 },
	operators.NotEquals:     func(order int) bool { return order != 0 },
	operators.Less:          func(order int) bool { return order < 0 },
	operators.LessEquals:    func(order int) bool { return order <= 0 },
	operators.Greater:       func(order int) bool { return order > 0 },
	operators.GreaterEquals: func(order int) bool { return order >= 0 },
}

func equal(a, b ref.Val) ref.Val { return compare(operators.Equals, a, b) }

func compare(operator string, a, b ref.Val) ref.Val {
	answer := comparisons[operator]
	ta, tb := valueType(a), valueType(b)
	if ta == Duration && tb == Duration {
		if gap, ok := calculate(operators.Subtract, a, b).(moving); ok {
			gap.reaches(answer)
		}
		a, b = asMoving(a).Duration, asMoving(b).Duration
	}
	if ta == Quantity || tb == Quantity {
		x, okX := exactly(asQuantity(a))
		y, okY := exactly(asQuantity(b))
		if okX && okY {
			return types.Bool(answer(x.Cmp(y)))
		}
	}
	if ta != tb && ta != Unknown && tb != Unknown && (ta.wrapped() || tb.wrapped()) {
		return types.WrapErr(mismatch(ta, tb))
	}
	if operator == operators.Equals || operator == operators.NotEquals {
		if _, ok := b.(tableValue); ok {
			a, b = b, a
		}
		return types.Bool((types.Equal(a, b) == types.True) == answer(0))
	}
	if comparer, ok := a.(traits.Comparer); ok {
		if order, ok := comparer.Compare(b).(types.Int); ok {
			return types.Bool(answer(int(order)))
		}
	}
	return types.WrapErr(mismatch(ta, tb))
}

// asQuantity reads text that stands beside a quantity, such as a param of 4Gi, as one.
func asQuantity(v ref.Val) ref.Val {
	if text, ok := v.(types.String); ok {
		if q, err := resource.ParseQuantity(string(text)); err == nil {
			return kubecel.Quantity{Quantity: &q}
		}
	}
	return v
}

// wrapped reports whether no field of an object has this type, so that a
// comparison with another type can only be a forgotten conversion.
func (t Type) wrapped() bool {
	return t == Duration || t == Quantity || t == Timestamp || t == Optional
}
