package expr

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// member returns the field of that name under parent, which `of` stands for.
func member(parent *catalog.Field, of ast.Expr, name string) (*catalog.Field, error) {
	if parent == nil {
		return nil, nil
	}
	where := path(of)
	if where == "" {
		where = "this value"
	}
	switch parent.Shape {
	case catalog.Open:
		return nil, nil
	case catalog.Map:
		return parent.Elem, nil
	case catalog.Struct:
		if field, ok := parent.Fields[name]; ok {
			return field, nil
		}
		return nil, fmt.Errorf("%s: %s", where, input.Unknown("field", name, slices.Collect(maps.Keys(parent.Fields))))
	default:
		return nil, fmt.Errorf("%s is %s, and has no field %q", where, fieldType(parent), name)
	}
}

// entries returns what a comprehension over f binds.
func entries(f *catalog.Field) (key, value *catalog.Field) {
	switch {
	case f == nil:
		return nil, nil
	case f.Shape == catalog.List:
		return &catalog.Field{Shape: catalog.Integer}, f.Elem
	case f.Shape == catalog.Map || f.Shape == catalog.Struct:
		return &catalog.Field{Shape: catalog.String}, f.Elem
	default:
		return nil, nil
	}
}

// either returns the field of a value that is a or b.
func either(a, b *catalog.Field) *catalog.Field {
	switch {
	case a == nil || a == b:
		return b
	case b == nil:
		return a
	case a.Shape == catalog.List && b.Shape == catalog.List && a.Elem == b.Elem:
		return a
	default:
		return nil
	}
}

// callField follows an object's fields through the functions that hand on a part of it.
func callField(function string, args []ast.Expr, fields []*catalog.Field) (*catalog.Field, error) {
	if len(args) == 0 {
		return nil, nil
	}
	switch function {
	case operators.OptSelect, operators.Index, operators.OptIndex:
		if name, ok := literalString(args[1]); ok {
			return member(fields[0], args[0], name)
		}
		_, value := entries(fields[0])
		return value, nil
	case operators.In:
		if name, ok := literalString(args[0]); ok && fields[1] != nil && fields[1].Shape == catalog.Struct {
			_, err := member(fields[1], args[1], name)
			return nil, err
		}
	case "first", "last":
		_, value := entries(fields[0])
		return value, nil
	case operators.Conditional:
		return containerOnly(either(fields[1], fields[2])), nil
	case operators.Add, "or":
		return containerOnly(either(fields[0], fields[len(fields)-1])), nil
	case "orValue", "value", "optional.of", "dyn", "slice", "reverse", "distinct", "sort", "@sortByAssociatedKeys":
		return fields[0], nil
	}
	return nil, nil
}

// containerOnly forgets a scalar's shape, which says nothing once another value is mixed in.
func containerOnly(f *catalog.Field) *catalog.Field {
	if f != nil && (f.Shape == catalog.List || f.Shape == catalog.Struct || f.Shape == catalog.Map) {
		return f
	}
	return nil
}

func literalString(e ast.Expr) (string, bool) {
	s, ok := e.AsLiteral().(types.String)
	return string(s), ok
}

// path spells a chain of selections such as self.spec.replicas, or returns "".
func path(e ast.Expr) string {
	var operand ast.Expr
	var name string
	switch {
	case e.Kind() == ast.IdentKind:
		return e.AsIdent()
	case e.Kind() == ast.SelectKind:
		operand, name = e.AsSelect().Operand(), e.AsSelect().FieldName()
	case e.Kind() == ast.CallKind && e.AsCall().FunctionName() == operators.OptSelect:
		operand = e.AsCall().Args()[0]
		name, _ = literalString(e.AsCall().Args()[1])
	default:
		return ""
	}
	if parent := path(operand); parent != "" {
		return parent + "." + name
	}
	return ""
}
