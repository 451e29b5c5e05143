package expr

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// Field is a place in self, with its value. That is nil if it is absent.
type Field struct {
	// Path is written as a trace.Edit's is.
	Path  string
	Value any
}

// member returns a field of a map or an item of a list. Nil, which is no place in self, gives nil.
func (f *Field) member(key any) *Field {
	if f == nil {
		return nil
	}
	switch k := key.(type) {
	case string:
		fields, _ := f.Value.(map[string]any)
		return &Field{trace.Path(f.Path, k), fields[k]}
	case int64:
		if items, _ := f.Value.([]any); k >= 0 && k < int64(len(items)) {
			if _, named := trace.Members(items); named {
				return &Field{f.Path + trace.ItemKey(items[k]), items[k]}
			}
			return &Field{fmt.Sprintf("%s[%d]", f.Path, k), items[k]}
		}
	}
	return nil
}

// item finds a value in a list.
func (f *Field) item(value any) *Field {
	if f == nil {
		return nil
	}
	items, _ := f.Value.([]any)
	return f.member(int64(slices.IndexFunc(items, func(item any) bool { return reflect.DeepEqual(item, value) })))
}

// field returns the place in self that e stands for, or nil.
func (x *explainer) field(e ast.Expr, bound []Binding) *Field {
	switch e.Kind() {
	case ast.IdentKind:
		for _, b := range slices.Backward(bound) {
			if b.Name == e.AsIdent() {
				return b.field
			}
		}
		if x.program.scope.class(e.AsIdent()) == classSelf {
			return &Field{Value: x.vars.Self}
		}
	case ast.SelectKind:
		return x.field(e.AsSelect().Operand(), bound).member(e.AsSelect().FieldName())
	case ast.CallKind:
		switch call := e.AsCall(); call.FunctionName() {
		case operators.OptSelect, operators.Index, operators.OptIndex:
			if outer := x.field(call.Args()[0], bound); outer != nil {
				return outer.member(x.key(call.Args()[1], bound))
			}
		case "orValue", "value":
			if call.IsMemberFunction() {
				return x.field(call.Target(), bound)
			}
		}
	}
	return nil
}

func (x *explainer) key(e ast.Expr, bound []Binding) any {
	if e.Kind() == ast.LiteralKind {
		return e.AsLiteral().Value()
	}
	value, _ := x.value(e, bound)
	return value
}

// collect notes the fields of self, and the keys of measures, that e reads.
func (x *explainer) collect(part *Part, e ast.Expr, bound []Binding) {
	if f := x.field(e, bound); f != nil {
		part.add(f)
		return
	}
	if e.Kind() == ast.CallKind && x.collectCall(part, e.AsCall(), bound) {
		return
	}
	for _, operand := range operandsOf(e) {
		x.collect(part, operand, bound)
	}
}

// collectCall deals with a loop or a look-up, and reports whether that is all there is to the call.
func (x *explainer) collectCall(part *Part, call ast.CallExpr, bound []Binding) bool {
	var in, key ast.Expr
	switch args := call.Args(); {
	case isLoop(call) && x.field(call.Target(), bound) != nil:
		x.collectItems(part, call, bound)
		return true
	case call.FunctionName() == operators.In:
		key, in = args[0], args[1]
	case call.FunctionName() == operators.Index || call.FunctionName() == operators.OptIndex:
		in, key = args[0], args[1]
	default:
		return false
	}
	if f := x.field(in, bound); f != nil && TypeOf(f.Value) == Map {
		part.add(f.member(x.key(key, bound)))
		return true
	}
	if x.program.scope.Measures[in.AsIdent()].Keyed {
		if k := x.key(key, bound); slices.Contains([]Type{String, Int, Bool}, TypeOf(k)) {
			part.Keys = append(part.Keys, k)
		}
	}
	return false
}

// collectItems looks into the items of a list that a loop is about: those that meet
// the part of its body that asks for a type or a name. If none does, the list is what matters.
func (x *explainer) collectItems(part *Part, loop ast.CallExpr, bound []Binding) {
	name, body := loop.Args()[0].AsIdent(), loop.Args()[1]
	var items []Binding
	for _, condition := range operandsOfAnd(body) {
		if source := x.source(condition); len(items) == 0 && (strings.Contains(source, name+".type") || strings.Contains(source, name+".name")) {
			items = x.items(loop, condition, true, bound)
		}
	}
	if len(items) == 0 {
		part.add(x.field(loop.Target(), bound))
	}
	for _, item := range items {
		x.collect(part, body, append(slices.Clip(bound), item))
		for _, key := range []string{"status", "reason", "message"} {
			if f := item.field.member(key); f != nil && f.Value != nil {
				part.add(f)
			}
		}
	}
}

func (p *Part) add(f *Field) {
	if f != nil && f.Path != "" && !slices.ContainsFunc(p.Fields, func(known Field) bool { return known.Path == f.Path }) {
		p.Fields = append(p.Fields, *f)
	}
}
