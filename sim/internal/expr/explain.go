package expr

import (
	"maps"
	"math"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"
	kubecel "k8s.io/apiserver/pkg/cel"
)

// The bounds of an explanation. Each evaluation compiles a piece of the expression anew.
const (
	explainedItems = 2
	maxEvaluations = 300
)

// Part is a piece of an expression that decided its value.
type Part struct {
	Source string
	// Value is what it gave.
	Value any
	// Whole says that it is all of the expression.
	Whole bool
	// Operator, Left and Right are set for a comparison. Plain says that
	// both sides are mere names or literals.
	Operator    string
	Left, Right any
	Plain       bool
	// Bound has the variables of the `all` and `exists` around it.
	Bound []Binding
	// Reads has the names that it reads, and Keys the keys that it looks up in measures.
	Reads []Reading
	Keys  []any
	// Fields has what it reads of self.
	Fields []Field
}

// Binding is a comprehension's variable, with the item at which it stood.
type Binding struct {
	Name  string
	Value any
	// field is the item's place in self, or nil.
	field *Field
}

// Reading is a name in a Part.
type Reading struct {
	Name string
	// Sign is 1 if the part asks for a lower value, -1 if for a higher one, and 0 if that is not known.
	Sign int
	// History says that it is the argument of a history function.
	History bool
}

// Explain returns the parts that gave the expression its value, in their order: of a false
// `&&` those that are false, of a false `all` its body for the first items that break it,
// and so on down. It is for a story, and leaves out what it cannot evaluate.
func (p *Program) Explain(v Vars) []Part {
	base, err := baseEnv()
	if err == nil {
		// Macros stay calls, so that each part can be written out again.
		base, err = base.Extend(cel.ClearMacros())
	}
	if err != nil {
		return nil
	}
	tree, issues := base.Parse(p.source)
	if issues.Err() != nil {
		return nil
	}
	x := &explainer{program: p, vars: v, tree: tree.NativeRep()}
	if value, ok := x.value(x.tree.Expr(), nil); ok {
		x.why(x.tree.Expr(), value, nil)
	}
	return x.parts
}

type explainer struct {
	program     *Program
	vars        Vars
	tree        *ast.AST
	parts       []Part
	evaluations int
}

func (x *explainer) source(e ast.Expr) string {
	text, _ := parser.Unparse(e, x.tree.SourceInfo(), parser.WrapOnColumn(math.MaxInt32)) // an empty one does not compile
	return text
}

func (x *explainer) value(e ast.Expr, bound []Binding) (any, bool) {
	return x.evaluate(x.source(e), bound)
}

// evaluate gives what Program.Amount would, or a Table. The bound variables stand in as params.
func (x *explainer) evaluate(source string, bound []Binding) (any, bool) {
	if x.evaluations++; x.evaluations > maxEvaluations {
		return nil, false
	}
	scope := x.program.scope
	scope.Params, scope.Measures = map[string]any{}, maps.Clone(scope.Measures)
	maps.Copy(scope.Params, x.program.scope.Params)
	for _, b := range bound {
		scope.Params[b.Name] = b.Value
		if delete(scope.Measures, b.Name); scope.class(b.Name) != classParam {
			return nil, false
		}
	}
	program, err := Compile(x.program.pos, source, scope)
	if err != nil {
		return nil, false
	}
	value, err := (&evaluation{program: program, vars: x.vars}).run()
	if err != nil {
		return nil, false
	}
	switch v := value.(type) {
	case moving:
		return v.Duration.Duration, true
	case kubecel.Quantity:
		return *v.Quantity, true
	case tableValue:
		return v.table, true
	case *types.Optional:
		if !v.HasValue() {
			return nil, true
		}
	}
	result, err := native(value)
	return result, err == nil
}

func (x *explainer) why(e ast.Expr, value any, bound []Binding) {
	before := len(x.parts)
	if holds, ok := value.(bool); ok && e.Kind() == ast.CallKind {
		x.descend(e.AsCall(), holds, bound)
	}
	if len(x.parts) == before {
		x.parts = append(x.parts, x.leaf(e, value, bound))
	}
}

// descend finds the operands that decided a call, if it is one of logic.
func (x *explainer) descend(call ast.CallExpr, holds bool, bound []Binding) {
	args := call.Args()
	switch function := call.FunctionName(); function {
	case operators.LogicalNot:
		x.why(args[0], !holds, bound)
	case operators.LogicalAnd, operators.LogicalOr:
		for _, operand := range args {
			if value, _ := x.value(operand, bound); value == any(holds) {
				x.why(operand, holds, bound)
			}
		}
	case operators.Conditional:
		if first, ok := x.value(args[0], bound); ok {
			x.why(args[0], first, bound)
			if branch := map[bool]ast.Expr{true: args[1], false: args[2]}[first == any(true)]; branch.Kind() != ast.LiteralKind {
				x.why(branch, holds, bound)
			}
		}
	case operators.All, operators.Exists:
		if isLoop(call) && holds == (function == operators.Exists) {
			for _, b := range x.items(call, args[1], holds, bound) {
				x.why(args[1], holds, append(slices.Clip(bound), b))
			}
		}
	}
}

// isLoop reports whether a call is a comprehension with one variable and one body.
func isLoop(call ast.CallExpr) bool {
	loops := []string{operators.All, operators.Exists, operators.ExistsOne, operators.Filter, operators.Map}
	return call.IsMemberFunction() && len(call.Args()) == 2 && call.Args()[0].Kind() == ast.IdentKind && slices.Contains(loops, call.FunctionName())
}

// items returns the first few of a comprehension's items for which a condition gives want.
func (x *explainer) items(loop ast.CallExpr, condition ast.Expr, want bool, bound []Binding) (found []Binding) {
	name, test := loop.Args()[0].AsIdent(), "("+x.source(condition)+")"
	if !want {
		test = "!" + test
	}
	value, _ := x.evaluate("("+x.source(loop.Target())+").filter("+name+", "+test+")", bound)
	items, _ := value.([]any)
	for _, item := range items[:min(len(items), explainedItems)] {
		found = append(found, Binding{name, item, x.field(loop.Target(), bound).item(item)})
	}
	return found
}

func (x *explainer) leaf(e ast.Expr, value any, bound []Binding) Part {
	part := Part{Source: x.source(e), Value: value, Whole: e == x.tree.Expr(), Bound: bound}
	x.collect(&part, e, bound)
	if e.Kind() != ast.CallKind {
		x.read(&part, e, 0)
		return part
	}
	function, args := e.AsCall().FunctionName(), e.AsCall().Args()
	_, compares := comparisons[function]
	switch {
	case function == operators.In:
		x.read(&part, args[0], 0)
		x.read(&part, args[1], map[bool]int{true: 1, false: -1}[value == any(true)])
	case compares:
		x.compare(&part, function, args, bound)
	default:
		x.read(&part, e, 0)
	}
	return part
}

// compare notes the two sides of a comparison, and which of them is the greater.
func (x *explainer) compare(part *Part, function string, sides []ast.Expr, bound []Binding) {
	left, okLeft := x.value(sides[0], bound)
	right, okRight := x.value(sides[1], bound)
	if okLeft && okRight {
		part.Operator, _ = operators.FindReverse(function)
		part.Left, part.Right = left, right
		part.Plain = !slices.ContainsFunc(sides, func(e ast.Expr) bool { return e.Kind() != ast.IdentKind && e.Kind() != ast.LiteralKind })
	}
	sign := map[string]int{operators.Less: 1, operators.LessEquals: 1, operators.Greater: -1, operators.GreaterEquals: -1}[function]
	if part.Value == any(true) {
		sign = -sign
	}
	if (function == operators.Equals) != (part.Value == any(true)) && sign == 0 { // they differ, and should not
		if greater, ok := x.evaluate("("+x.source(sides[0])+") > ("+x.source(sides[1])+")", bound); ok {
			sign = map[bool]int{true: 1, false: -1}[greater == any(true)]
		}
	}
	x.read(part, sides[0], sign)
	x.read(part, sides[1], -sign)
}

// read notes the names in e. What is subtracted, or divides, has the other sign.
func (x *explainer) read(part *Part, e ast.Expr, sign int) {
	if e.Kind() == ast.IdentKind {
		part.Reads = append(part.Reads, Reading{Name: e.AsIdent(), Sign: sign})
	}
	function := ""
	if e.Kind() == ast.CallKind {
		call := e.AsCall()
		function = call.FunctionName()
		if _, ok := historyFuncs[function]; ok && !call.IsMemberFunction() {
			name, _ := measureNamed(call.Args()[0], x.program.scope.Params)
			part.Reads = append(part.Reads, Reading{Name: name, Sign: sign, History: true})
			return
		} else if isWithinCall(e) {
			part.Reads = append(part.Reads, Reading{Name: x.source(e)})
			return
		}
	}
	for i, operand := range operandsOf(e) {
		if function == operators.Negate || i == 1 && (function == operators.Subtract || function == operators.Divide) {
			sign = -sign
		}
		x.read(part, operand, sign)
	}
}

func operandsOf(e ast.Expr) []ast.Expr {
	switch e.Kind() {
	case ast.SelectKind:
		return []ast.Expr{e.AsSelect().Operand()}
	case ast.ListKind:
		return e.AsList().Elements()
	case ast.CallKind:
		if call := e.AsCall(); call.IsMemberFunction() {
			return append([]ast.Expr{call.Target()}, call.Args()...)
		}
		return e.AsCall().Args()
	default:
		return nil
	}
}
