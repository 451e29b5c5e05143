package expr

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"

	"github.com/ctrlsim/ctrlsim/internal/duration"
	"github.com/ctrlsim/ctrlsim/internal/input"
)

const (
	withinFunc  = "within"
	withinUsage = "write within(duration('1m'), P, Q): within a minute after P comes to hold, Q holds"
)

// Within is one call of within(D, P, Q). What it gives depends on the whole run so far, so
// someone else follows P and Q, and the expression reads the outcome as it reads a measure.
type Within struct {
	Pos input.Pos
	// Name is the call written out, by which the State is asked for its value.
	Name  string
	Limit time.Duration
	// Trigger and Response are the sources of P and Q.
	Trigger, Response string
}

func isWithinName(name string) bool { return strings.HasPrefix(name, withinFunc+"(") }

func isWithinCall(e ast.Expr) bool {
	return e.Kind() == ast.CallKind && e.AsCall().FunctionName() == withinFunc && !e.AsCall().IsMemberFunction()
}

// within hands a call to the scope, and puts its name in its place.
func (r *resolver) within(e ast.Expr, bound locals) error {
	p := r.program
	switch {
	case p.scope.Within == nil:
		return errors.New("within can stand only in `converged`, `invariants` and `expect`, and not inside another within")
	case len(bound) > 0:
		return errors.New("within cannot stand inside all, exists and the like; put those inside its conditions")
	case len(e.AsCall().Args()) != 3:
		return errors.New("wrong arguments for within; " + withinUsage)
	}
	parts, err := argumentsOfWithin(r.env, p.source, len(p.withins))
	if err != nil {
		return err
	}
	w := Within{Pos: p.pos, Name: withinFunc + "(" + strings.Join(parts, ", ") + ")", Trigger: parts[1], Response: parts[2]}
	if w.Limit, err = limitOf(parts[0], p.scope.Params); err != nil {
		return err
	}
	p.withins = append(p.withins, w)
	e.SetKindCase(r.NewIdent(e.ID(), w.Name))
	_, err = r.name(w.Name, nil)
	return err
}

// argumentsOfWithin writes out those of the n-th call in a source, from the left.
func argumentsOfWithin(base *cel.Env, source string, n int) (parts []string, err error) {
	tree, err := parseAsWritten(base, source)
	if err != nil {
		return nil, err
	}
	var calls []ast.Expr
	ast.PreOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if isWithinCall(e) {
			calls = append(calls, e)
		}
	}))
	for _, argument := range calls[n].AsCall().Args() {
		text, err := writeOut(tree, argument)
		if err != nil {
			return nil, err
		}
		parts = append(parts, text)
	}
	return parts, nil
}

func limitOf(source string, params map[string]any) (time.Duration, error) {
	var value any
	if program, err := Compile(input.Pos{}, source, Scope{Params: params}); err == nil {
		value, _ = program.Value(Vars{}) // what gives no duration is refused below
	}
	if text, ok := value.(string); ok && duration.Is(text) {
		value, _ = duration.Parse(text)
	}
	limit, ok := value.(time.Duration)
	if !ok || limit < 0 {
		return 0, fmt.Errorf("within takes a duration that follows from params alone and is not negative, and %s is none; %s", source, withinUsage)
	}
	return limit, nil
}
