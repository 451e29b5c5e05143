package expr

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"k8s.io/apimachinery/pkg/api/resource"
	kubecel "k8s.io/apiserver/pkg/cel"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// Type is what is known of a value.
type Type int

// The types.
const (
	Unknown Type = iota
	Bool
	Int
	Double
	Duration
	Quantity
	String
	Timestamp
	List
	Map
	// Scalar is a field that holds a string or a number, as a quantity does.
	Scalar
	Optional
)

var typeNames = map[Type]string{
	Unknown: "a value", Bool: "true or false", Int: "an integer", Double: "a decimal", Duration: "a duration",
	Quantity: "a quantity", String: "a string", Timestamp: "a timestamp", List: "a list", Map: "a map",
	Scalar: "a string or a number", Optional: "an optional",
}

var celTypes = map[Type]*cel.Type{
	Bool: cel.BoolType, Int: cel.IntType, Double: cel.DoubleType, Duration: cel.DurationType,
	Quantity: kubecel.QuantityType, String: cel.StringType, Timestamp: cel.TimestampType,
	List: cel.ListType(cel.DynType), Map: cel.MapType(cel.DynType, cel.DynType), Optional: cel.OptionalType(cel.DynType),
}

// String names the type with its article.
func (t Type) String() string { return typeNames[t] }

func (t Type) cel() *cel.Type { return cmp.Or(celTypes[t], cel.DynType) }

func (t Type) numeric() bool { return t == Int || t == Double || t == Quantity }

// TypeOf returns the type of a Go value.
func TypeOf(value any) Type {
	switch value.(type) {
	case bool:
		return Bool
	case int64:
		return Int
	case float64:
		return Double
	case time.Duration:
		return Duration
	case resource.Quantity:
		return Quantity
	case string:
		return String
	case time.Time:
		return Timestamp
	case []any:
		return List
	case map[string]any:
		return Map
	default:
		return Unknown
	}
}

var typesByName = func() map[string]Type {
	byName := map[string]Type{cel.UintType.TypeName(): Int}
	for t, c := range celTypes {
		byName[c.TypeName()] = t
	}
	return byName
}()

func fieldType(f *catalog.Field) Type {
	if f == nil {
		return Unknown
	}
	return map[catalog.Shape]Type{
		catalog.Struct: Map, catalog.Map: Map, catalog.List: List, catalog.String: String,
		catalog.Integer: Int, catalog.Number: Double, catalog.Boolean: Bool, catalog.Scalar: Scalar,
	}[f.Shape]
}

// typing joins what CEL's checker knows with what the kind's schema does.
type typing struct {
	tree   *ast.AST
	fields map[int64]*catalog.Field
}

func (t typing) of(e ast.Expr) Type {
	checked := typesByName[t.tree.GetType(e.ID()).TypeName()]
	if field := fieldType(t.fields[e.ID()]); checked == Unknown || field == Scalar && checked != Optional {
		return field
	}
	return checked
}

// check refuses the comparisons that CEL would quietly answer in a way that nobody means.
func (t typing) check() (err error) {
	ast.PostOrderVisit(t.tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if err == nil && e.Kind() == ast.CallKind && strings.HasPrefix(e.AsCall().FunctionName(), compareFunc) {
			a, b := e.AsCall().Args()[0], e.AsCall().Args()[1]
			err = cmp.Or(checkComparable(t.of(a), t.of(b)), t.truncates(a, b), t.truncates(b, a))
		}
	}))
	return err
}

func (t typing) truncates(a, b ast.Expr) error {
	if a.Kind() == ast.CallKind && a.AsCall().FunctionName() == operators.Divide && t.of(a) == Int && t.of(b) == Double {
		return errors.New("an integer divided by an integer drops the remainder, but is compared with a decimal; write double(a) / b")
	}
	return nil
}

func checkComparable(a, b Type) error {
	scalar := func(a, b Type) bool {
		return a == Scalar && (b == String || b.numeric()) || a == Quantity && b == String
	}
	if a == b || a == Unknown || b == Unknown || a.numeric() && b.numeric() || scalar(a, b) || scalar(b, a) {
		return nil
	}
	return mismatch(a, b)
}

func mismatch(a, b Type) error {
	hint := ""
	for _, t := range []Type{a, b} {
		hint = cmp.Or(hint, map[Type]string{
			Optional:  "; give it a default with .orValue(...)",
			Duration:  "; write a duration as duration('90s')",
			Quantity:  "; write a quantity as quantity('4Gi')",
			Timestamp: "; read a time with timestamp(...)",
		}[t])
	}
	return fmt.Errorf("cannot compare %s with %s%s", a, b, hint)
}
