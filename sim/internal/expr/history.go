package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// HistoryUse is one call of a history function.
type HistoryUse struct {
	Function, Measure string
}

// historyFunction describes one. A result of Unknown is the measure's own type.
type historyFunction struct {
	usage  string
	args   int
	result Type
}

var historyFuncs = map[string]historyFunction{
	"at":       {"at('m', duration('10m'))", 2, Unknown},
	"peak":     {"peak('m')", 1, Unknown},
	"longest":  {"longest('m')", 1, Duration},
	"minGap":   {"minGap('m')", 1, Duration},
	"maxGap":   {"maxGap('m')", 1, Duration},
	"peakRate": {"peakRate('m', duration('1m'))", 2, Unknown},
	"quantile": {"quantile('m', 0.99)", 2, Unknown},
}

// history checks a call such as peak('m') or peak(m), and points it at the State.
func (r *resolver) history(e ast.Expr, bound locals) error {
	scope := &r.program.scope
	function, args := e.AsCall().FunctionName(), e.AsCall().Args()
	about := historyFuncs[function]
	if !scope.Final {
		return fmt.Errorf("%s looks back over the whole run, so it can stand only under `expect`", function)
	}
	if len(args) != about.args {
		return fmt.Errorf("wrong arguments for %s; write %s", function, about.usage)
	}
	name, ok := measureNamed(args[0], scope.Params)
	if !ok {
		return fmt.Errorf("%s takes the name of a measure; write %s", function, about.usage)
	}
	measure, ok := scope.Measures[name]
	if !ok {
		return errors.New(input.Unknown("measure", name, slices.Collect(maps.Keys(scope.Measures))))
	}
	argument := r.NewLiteral(r.id(), types.NullValue)
	if about.args == 2 {
		argument = args[1]
		if _, err := r.resolve(argument, bound); err != nil {
			return err
		}
	}
	result := about.result
	if result == Unknown {
		result = measure.Type
	}
	if result == Unknown {
		result = Double
	}
	switch {
	case measure.Grows && about.result == Duration, measure.Grows && function == "peakRate":
		return fmt.Errorf("%s has no meaning for the `wait` measure %s; use %[2]s itself, at or quantile", function, name)
	case measure.Keyed && function == "quantile":
		return fmt.Errorf("quantile has no meaning for %s, which has `by`", name)
	case measure.Keyed && function == "at":
		result = Map
	}
	r.program.history = append(r.program.history, HistoryUse{function, name})
	e.SetKindCase(r.NewCall(e.ID(), historyFunc+result.String(), r.NewIdent(r.id(), evaluationVar),
		r.NewLiteral(r.id(), types.String(function)), r.NewLiteral(r.id(), types.String(name)), argument))
	return nil
}

// measureNamed reads the first argument of a history function: a name, with or without quotes, or a param that holds one.
func measureNamed(argument ast.Expr, params map[string]any) (string, bool) {
	if argument.Kind() != ast.IdentKind {
		return literalString(argument)
	}
	if name, ok := params[argument.AsIdent()].(string); ok {
		return name, true
	}
	return argument.AsIdent(), true
}

func askHistory(args ...ref.Val) ref.Val {
	ev := args[0].Value().(*evaluation)
	argument, err := native(args[3])
	if err != nil {
		return types.WrapErr(err)
	}
	value, err := ev.vars.State.History(HistoryUse{args[1].Value().(string), args[2].Value().(string)}, argument)
	if err != nil {
		return types.WrapErr(err)
	}
	return ev.adapt(value)
}
