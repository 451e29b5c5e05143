package expr

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"k8s.io/apimachinery/pkg/api/resource"
	kubecel "k8s.io/apiserver/pkg/cel"
)

// calculate is + - * and /. Beyond standard CEL it mixes integers with
// decimals, scales durations, and works on quantities.
func calculate(operator string, a, b ref.Val) ref.Val {
	ta, tb := valueType(a), valueType(b)
	var result ref.Val
	switch {
	case operator == operators.Divide && (tb == Int || tb == Double) && b.Equal(types.IntZero) == types.True:
		return types.NewErr("division by zero")
	case ta == Duration || tb == Duration:
		result = calculateDurations(operator, a, b)
	case ta == Quantity || tb == Quantity:
		result = calculateQuantities(operator, a, b)
	case ta == Int && tb == Double || ta == Double && tb == Int:
		result = standard(operator, a.ConvertToType(types.DoubleType), b.ConvertToType(types.DoubleType))
	default:
		result = standard(operator, a, b)
	}
	if err, ok := result.(*types.Err); result == nil || ok && err.Error() == "no such overload" {
		symbol, _ := operators.FindReverse(operator)
		return types.NewErr("cannot work out %s %s %s", ta, symbol, tb)
	}
	return bounded(result)
}

// standard returns nil if CEL has no such operator for a.
func standard(operator string, a, b ref.Val) ref.Val {
	if x, ok := a.(traits.Adder); ok && operator == operators.Add {
		return x.Add(b)
	}
	if x, ok := a.(traits.Subtractor); ok && operator == operators.Subtract {
		return x.Subtract(b)
	}
	if x, ok := a.(traits.Multiplier); ok && operator == operators.Multiply {
		return x.Multiply(b)
	}
	if x, ok := a.(traits.Divider); ok && operator == operators.Divide {
		return x.Divide(b)
	}
	return nil
}

func asMoving(v ref.Val) moving {
	if d, ok := v.(types.Duration); ok {
		return moving{Duration: d}
	}
	m, _ := v.(moving)
	return m
}

func calculateDurations(operator string, a, b ref.Val) ref.Val {
	if operator == operators.Multiply && valueType(a) != Duration {
		a, b = b, a
	}
	x, y := asMoving(a), asMoving(b)
	if x.ev == nil {
		x.ev = y.ev
	}
	both := valueType(a) == valueType(b)
	var result ref.Val
	switch factor, isNumber := exactly(b); {
	case both && operator == operators.Add:
		result, x.slope = x.Add(y.Duration), x.slope+y.slope
	case both && operator == operators.Subtract:
		result, x.slope = x.Subtract(y.Duration), x.slope-y.slope
	case isNumber && (operator == operators.Multiply || operator == operators.Divide):
		if operator == operators.Divide {
			if factor.Sign() == 0 {
				return nil
			}
			factor.Inv(factor)
		}
		f, _ := factor.Float64()
		result, x.slope = scale(x.Duration.Duration, factor), x.slope*f
	case x.ev != nil:
		return types.WrapErr(errTimeFlow)
	case both && operator == operators.Divide:
		return calculate(operator, types.Double(x.Duration.Duration), types.Double(y.Duration.Duration))
	default:
		return standard(operator, a, b)
	}
	if d, ok := result.(types.Duration); ok && x.ev != nil {
		x.Duration = d
		return x
	}
	return result
}

func scale(d time.Duration, factor *big.Rat) ref.Val {
	nanos := new(big.Int).Mul(big.NewInt(int64(d)), factor.Num())
	if !nanos.Quo(nanos, factor.Denom()).IsInt64() {
		return types.NewErr("the duration is too long")
	}
	return types.Duration{Duration: time.Duration(nanos.Int64())}
}

func calculateQuantities(operator string, a, b ref.Val) ref.Val {
	x, okX := exactly(a)
	y, okY := exactly(b)
	both := valueType(a) == valueType(b)
	switch {
	case !okX || !okY:
		return nil
	case operator == operators.Add:
		x.Add(x, y)
	case operator == operators.Subtract:
		x.Sub(x, y)
	case operator == operators.Multiply && !both:
		x.Mul(x, y)
	case operator == operators.Multiply || valueType(a) != Quantity:
		return nil
	case y.Sign() == 0:
		return types.NewErr("division by zero")
	case both:
		f, _ := x.Quo(x, y).Float64()
		return types.Double(f)
	default:
		x.Quo(x, y)
	}
	return quantityValue(x, a, b)
}

func exactly(v ref.Val) (*big.Rat, bool) {
	if q, ok := v.(kubecel.Quantity); ok {
		return Exact(*q.Quantity)
	}
	if valueType(v) == Duration {
		return nil, false
	}
	return Exact(v.Value())
}

// Exact returns an int64, a quantity, a duration in nanoseconds, or a float64
// as the decimal that it prints as.
func Exact(value any) (*big.Rat, bool) {
	switch v := value.(type) {
	case int64:
		return big.NewRat(v, 1), true
	case time.Duration:
		return big.NewRat(int64(v), 1), true
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, false
		}
		return new(big.Rat).SetString(strconv.FormatFloat(v, 'g', -1, 64))
	case resource.Quantity:
		d := v.AsDec()
		return new(big.Rat).SetString(fmt.Sprintf("%de%d", d.UnscaledBig(), -d.Scale()))
	default:
		return nil, false
	}
}

// QuantityOf returns x as a quantity, rounded to nine places.
func QuantityOf(x *big.Rat, format resource.Format) resource.Quantity {
	if x.IsInt() && x.Num().IsInt64() {
		return *resource.NewQuantity(x.Num().Int64(), format)
	}
	q := resource.MustParse(x.FloatString(9))
	return *resource.NewDecimalQuantity(*q.AsDec(), format)
}

// quantityValue returns x in the format of the last operand that is a quantity.
func quantityValue(x *big.Rat, operands ...ref.Val) ref.Val {
	format := resource.DecimalSI
	for _, operand := range operands {
		if q, ok := operand.(kubecel.Quantity); ok {
			format = q.Format
		}
	}
	q := QuantityOf(x, format)
	return kubecel.Quantity{Quantity: &q}
}
