package expr

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// resolver walks a parsed expression once. It checks each name and field, and
// rewrites in place what standard CEL does differently.
type resolver struct {
	ast.ExprFactory
	program *Program
	env     *cel.Env
	lastID  int64
	// fields says which place in an object each node stands for, where known.
	fields       map[int64]*catalog.Field
	conditionals []ast.Expr
	perKey       map[int64]quantifier
}

// locals holds the variables of the enclosing comprehensions.
type locals map[string]*catalog.Field

func (l locals) with(name string, field *catalog.Field) locals {
	inner := locals{}
	maps.Copy(inner, l)
	inner[name] = field
	return inner
}

func newResolver(p *Program, env *cel.Env, tree *ast.AST) *resolver {
	return &resolver{
		ExprFactory: ast.NewExprFactory(), program: p, env: env, lastID: ast.MaxID(tree),
		fields: map[int64]*catalog.Field{}, perKey: map[int64]quantifier{},
	}
}

func (r *resolver) id() int64 {
	r.lastID++
	return r.lastID
}

// resolve returns the field that e stands for, or nil if that is not known.
func (r *resolver) resolve(e ast.Expr, bound locals) (field *catalog.Field, err error) {
	switch e.Kind() {
	case ast.IdentKind:
		field, err = r.name(e.AsIdent(), bound)
	case ast.SelectKind:
		s := e.AsSelect()
		if field, err = r.resolve(s.Operand(), bound); err == nil {
			field, err = member(field, s.Operand(), s.FieldName())
		}
		if s.IsTestOnly() {
			field = nil
		}
	case ast.CallKind:
		field, err = r.call(e, bound)
	case ast.ComprehensionKind:
		field, err = r.comprehension(e, bound)
	case ast.ListKind:
		var items []*catalog.Field
		if items, err = r.each(e.AsList().Elements(), bound); len(slices.Compact(items)) == 1 {
			field = &catalog.Field{Shape: catalog.List, Elem: items[0]}
		}
	case ast.MapKind:
		var parts []ast.Expr
		for _, entry := range e.AsMap().Entries() {
			parts = append(parts, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
		_, err = r.each(parts, bound)
	case ast.StructKind:
		err = errors.New(input.Unknown("type", e.AsStruct().TypeName(), nil))
	}
	r.fields[e.ID()] = field
	return field, err
}

func (r *resolver) each(list []ast.Expr, bound locals) ([]*catalog.Field, error) {
	fields := make([]*catalog.Field, len(list))
	for i, e := range list {
		var err error
		if fields[i], err = r.resolve(e, bound); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func (r *resolver) name(name string, bound locals) (*catalog.Field, error) {
	if field, ok := bound[name]; ok {
		return field, nil
	}
	scope := &r.program.scope
	if scope.class(name) == classUnbound {
		if _, isType := r.env.CELTypeProvider().FindIdent(name); isType {
			return nil, nil
		}
		return nil, scope.unbound(name)
	}
	r.program.names[name] = scope.celType(name)
	return map[class]*catalog.Field{classSelf: scope.Self, classOld: scope.Old}[scope.class(name)], nil
}

func (r *resolver) call(e ast.Expr, bound locals) (*catalog.Field, error) {
	call := e.AsCall()
	function, args := call.FunctionName(), call.Args()
	if _, ok := historyFuncs[function]; ok && !call.IsMemberFunction() {
		return nil, r.history(e, bound)
	}
	if isWithinCall(e) {
		return nil, r.within(e, bound)
	}
	if call.IsMemberFunction() {
		// The parser reads math.abs(x) as a method of something named math.
		if qualified := path(call.Target()) + "." + function; r.env.HasFunction(qualified) {
			function = qualified
		} else {
			args = append([]ast.Expr{call.Target()}, args...)
		}
	}
	if !r.env.HasFunction(function) {
		return nil, r.unknownFunction(call)
	}
	fields, err := r.each(args, bound)
	if err != nil {
		return nil, err
	}
	if _, ok := comparisons[function]; ok {
		e.SetKindCase(r.NewCall(e.ID(), compareFunc+function, args...))
	}
	if function == operators.Conditional {
		r.conditionals = append(r.conditionals, e)
	}
	return callField(function, args, fields)
}

func (r *resolver) unknownFunction(call ast.CallExpr) error {
	name := call.FunctionName()
	known := append(slices.Collect(maps.Keys(historyFuncs)), withinFunc, "has", "all", "exists", "exists_one", "filter", "map", "math.greatest", "math.least")
	for function := range r.env.Functions() {
		if !strings.ContainsAny(function, "@_") {
			known = append(known, function)
		}
	}
	if call.IsMemberFunction() && path(call.Target()) == "math" {
		name = "math." + name
	}
	if slices.Contains(known, name) {
		return errors.New("wrong arguments for " + name)
	}
	return errors.New(input.Unknown("function", name, known))
}

func (r *resolver) comprehension(e ast.Expr, bound locals) (*catalog.Field, error) {
	c := e.AsComprehension()
	fields, err := r.each([]ast.Expr{c.IterRange(), c.AccuInit()}, bound)
	if err != nil {
		return nil, err
	}
	key, value := entries(fields[0])
	inner := bound.with(c.AccuVar(), fields[1])
	switch {
	case c.HasIterVar2():
		inner = inner.with(c.IterVar(), key).with(c.IterVar2(), value)
	case fields[0] != nil && fields[0].Shape == catalog.List:
		inner = inner.with(c.IterVar(), value)
	default:
		inner = inner.with(c.IterVar(), key)
	}
	loop, err := r.each([]ast.Expr{c.LoopCondition(), c.LoopStep()}, inner)
	if err != nil {
		return nil, err
	}
	result, err := r.resolve(c.Result(), bound.with(c.AccuVar(), either(fields[1], loop[1])))
	if q, ok := r.program.scope.quantifier(c); ok && len(bound) == 0 {
		r.perKey[e.ID()] = q
	}
	over := r.NewCall(r.id(), rangeFunc, c.IterRange(), r.NewIdent(r.id(), evaluationVar))
	e.SetKindCase(r.NewComprehensionTwoVar(e.ID(), over, c.IterVar(), c.IterVar2(), c.AccuVar(),
		c.AccuInit(), c.LoopCondition(), c.LoopStep(), c.Result()))
	return result, err
}

// loosenBranches lets the two sides of each `? :` differ in type, as in
// `big ? 2 : 0.5`. It costs type information, so it is only a second try.
func (r *resolver) loosenBranches() bool {
	for _, e := range r.conditionals {
		args := e.AsCall().Args()
		loose := r.NewCall(r.id(), overloads.TypeConvertDyn, args[1])
		e.SetKindCase(r.NewCall(e.ID(), operators.Conditional, args[0], loose, args[2]))
	}
	return len(r.conditionals) > 0
}
