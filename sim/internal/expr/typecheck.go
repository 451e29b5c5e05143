package expr

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/decls"
)

// baseChecker knows every function. Extending a cel.Env with an expression's
// variables would validate them all again, at many times the cost of the rest
// of a compilation.
var baseChecker = sync.OnceValues(func() (*checker.Env, error) {
	base, err := baseEnv()
	if err != nil {
		return nil, err
	}
	env, err := checker.NewEnv(base.Container, base.CELTypeProvider())
	if err != nil {
		return nil, err
	}
	return env, errors.Join(env.AddIdents(base.Variables()...), env.AddFunctions(slices.Collect(maps.Values(base.Functions()))...))
})

func typeCheck(base *cel.Env, tree *cel.Ast, variables map[string]*cel.Type) (*ast.AST, error) {
	functions, err := baseChecker()
	if err != nil {
		return nil, err
	}
	env, err := checker.NewEnv(base.Container, base.CELTypeProvider(), checker.ValidatedDeclarations(functions))
	if err != nil {
		return nil, err
	}
	for name, t := range variables {
		if err := env.AddIdents(decls.NewVariable(name, t)); err != nil {
			return nil, err
		}
	}
	checked, issues := checker.Check(tree.NativeRep(), tree.Source(), env)
	if found := issues.GetErrors(); len(found) > 0 {
		return nil, errors.New(found[0].Message)
	}
	return checked, nil
}
