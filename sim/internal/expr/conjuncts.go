package expr

import (
	"math"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/parser"
)

// Conjunct is one of the conditions that an expression joins with &&.
type Conjunct struct {
	Source string
	// Names has the variables that it reads, and the measures whose history it asks for.
	Names []string
	// History names the history functions that it calls.
	History []string
	// Within says that it calls within.
	Within bool
}

// Conjuncts parts a condition at its outermost &&.
func Conjuncts(source string, params map[string]any) ([]Conjunct, error) {
	base, err := baseEnv()
	if err != nil {
		return nil, err
	}
	tree, err := parseAsWritten(base, source)
	if err != nil {
		return nil, err
	}
	var all []Conjunct
	for _, e := range operandsOfAnd(tree.Expr()) {
		var c Conjunct
		if c.Source, err = writeOut(tree, e); err != nil {
			return nil, err
		}
		ast.PreOrderVisit(e, ast.NewExprVisitor(func(e ast.Expr) { c.note(e, params) }))
		all = append(all, c)
	}
	return all, nil
}

func operandsOfAnd(e ast.Expr) []ast.Expr {
	if e.Kind() != ast.CallKind || e.AsCall().FunctionName() != operators.LogicalAnd {
		return []ast.Expr{e}
	}
	var all []ast.Expr
	for _, operand := range e.AsCall().Args() {
		all = append(all, operandsOfAnd(operand)...)
	}
	return all
}

func (c *Conjunct) note(e ast.Expr, params map[string]any) {
	if e.Kind() == ast.IdentKind {
		c.Names = append(c.Names, e.AsIdent())
	}
	if e.Kind() != ast.CallKind {
		return
	}
	c.Within = c.Within || isWithinCall(e)
	call := e.AsCall()
	if _, ok := historyFuncs[call.FunctionName()]; ok && !call.IsMemberFunction() && len(call.Args()) > 0 {
		name, _ := measureNamed(call.Args()[0], params)
		c.History, c.Names = append(c.History, call.FunctionName()), append(c.Names, name)
	}
}

// parseAsWritten leaves macros as calls, so that each part can be written out again.
func parseAsWritten(base *cel.Env, source string) (*ast.AST, error) {
	env, err := base.Extend(cel.ClearMacros())
	if err != nil {
		return nil, err
	}
	tree, issues := env.Parse(source)
	if issues.Err() != nil {
		return nil, firstIssue(issues)
	}
	return tree.NativeRep(), nil
}

// writeOut gives the source of a part of a tree, on one line.
func writeOut(tree *ast.AST, part ast.Expr) (string, error) {
	return parser.Unparse(part, tree.SourceInfo(), parser.WrapOnColumn(math.MaxInt32))
}
