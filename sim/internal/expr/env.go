package expr

import (
	"fmt"
	"math"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	kubecel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/library"
)

// Names that the resolver writes into an expression. No user can type them.
const (
	// evaluationVar gives functions the evaluation that they are part of.
	evaluationVar = "@evaluation"
	rangeFunc     = "@range"
	historyFunc   = "@history"
	// compareFunc, before a comparison operator, names its looser twin.
	compareFunc = "@compare"
)

var baseEnv = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{
		cel.DefaultUTCTimeZone(true),
		cel.OptionalTypes(),
		ext.Math(), ext.Strings(), ext.Sets(), ext.Lists(ext.ListsVersion(3)), ext.TwoVarComprehensions(),
		library.Quantity(), library.Regex(), library.URLs(), library.IP(), library.CIDR(), library.Format(),
		library.Lists(library.ListsVersion(1)), library.SemverLib(library.SemverVersion(1)),
		cel.Variable(evaluationVar, cel.DynType),
		cel.Function(rangeFunc, cel.Overload(rangeFunc,
			[]*cel.Type{cel.TypeParamType("A"), cel.DynType}, cel.TypeParamType("A"), cel.BinaryBinding(rangeOver))),
	}
	for _, t := range []Type{Int, Double, Duration, Quantity, Map} {
		name := historyFunc + t.String()
		options = append(options, cel.Function(name, cel.Overload(name,
			[]*cel.Type{cel.DynType, cel.StringType, cel.StringType, cel.DynType}, t.cel(), cel.FunctionBinding(askHistory))))
	}
	for operator := range comparisons {
		name := compareFunc + operator
		options = append(options, cel.Function(name, cel.Overload(name, []*cel.Type{cel.DynType, cel.DynType}, cel.BoolType,
			cel.BinaryBinding(func(a, b ref.Val) ref.Val { return compare(operator, a, b) }))))
	}
	options = append(options, mixedArithmetic()...)
	return cel.NewEnv(append(options, conversions()...)...)
})

// mixedArithmetic declares what calculate does beyond standard CEL.
func mixedArithmetic() []cel.EnvOption {
	var options []cel.EnvOption
	declare := func(operator string, a, b, result Type) {
		id := fmt.Sprint(operator, a, b)
		options = append(options, cel.Function(operator, cel.Overload(id, []*cel.Type{a.cel(), b.cel()}, result.cel())))
	}
	for _, operator := range []string{operators.Add, operators.Subtract, operators.Multiply, operators.Divide} {
		declare(operator, Int, Double, Double)
		declare(operator, Double, Int, Double)
	}
	for _, operator := range []string{operators.Add, operators.Subtract} {
		declare(operator, Quantity, Quantity, Quantity)
		for _, number := range []Type{Int, Double} {
			declare(operator, Quantity, number, Quantity)
			declare(operator, number, Quantity, Quantity)
		}
	}
	for _, unit := range []Type{Duration, Quantity} {
		declare(operators.Divide, unit, unit, Double)
		for _, number := range []Type{Int, Double} {
			declare(operators.Multiply, unit, number, unit)
			declare(operators.Multiply, number, unit, unit)
			declare(operators.Divide, unit, number, unit)
		}
	}
	return options
}

// conversions lets a whole number stand wherever a decimal or a quantity may,
// since YAML and JSON do not keep 2.0 apart from 2.
func conversions() []cel.EnvOption {
	unary := func(name string, from, to *cel.Type, f func(ref.Val) ref.Val) cel.EnvOption {
		return cel.Function(name, cel.Overload(name+"@"+from.String(), []*cel.Type{from}, to, cel.UnaryBinding(f)))
	}
	toQuantity := func(v ref.Val) ref.Val {
		if exact, ok := exactly(v); ok {
			return quantityValue(exact, v)
		}
		return types.NewErr("%v is not a quantity", v)
	}
	options := []cel.EnvOption{
		unary("quantity", cel.IntType, kubecel.QuantityType, toQuantity),
		unary("quantity", cel.DoubleType, kubecel.QuantityType, toQuantity),
		unary("quantity", kubecel.QuantityType, kubecel.QuantityType, func(v ref.Val) ref.Val { return v }),
		unary("double", kubecel.QuantityType, cel.DoubleType, func(v ref.Val) ref.Val {
			if exact, ok := exactly(v); ok {
				f, _ := exact.Float64()
				return types.Double(f)
			}
			return types.Double(math.NaN())
		}),
	}
	for _, name := range []string{"math.ceil", "math.floor", "math.round", "math.trunc"} {
		options = append(options, unary(name, cel.IntType, cel.DoubleType, func(v ref.Val) ref.Val {
			return v.ConvertToType(types.DoubleType)
		}))
	}
	return options
}
