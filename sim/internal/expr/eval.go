package expr

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubecel "k8s.io/apiserver/pkg/cel"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// Vars holds the values of the names that a Scope binds, params aside.
type Vars struct {
	Index     int
	Self, Old map[string]any
	State     State
}

// State gives checks the state of a run.
type State interface {
	// Value gives a measure, now, convergence or recovery: an int64, float64,
	// time.Duration, resource.Quantity, Growing or Table.
	Value(name string) (any, error)
	// History answers a history function. The argument is nil if it takes none.
	History(use HistoryUse, argument any) (any, error)
}

// Absent is the error of a State for a value that does not exist. It says why.
type Absent string

func (a Absent) Error() string { return string(a) }

// evaluation is the state of one run of a Program, and its variables.
type evaluation struct {
	program *Program
	vars    Vars
	// steps counts the turns of comprehensions.
	steps int
	// horizon is the time until a comparison flips, or zero.
	horizon time.Duration
	// memory is nil outside a Monitor.
	memory map[int64]*verdicts
	// only, if set, is the one key that the next range over a Table yields.
	only any
}

func (ev *evaluation) Parent() interpreter.Activation { return nil }

func (ev *evaluation) ResolveName(name string) (any, bool) {
	if name == evaluationVar {
		return handle{evaluation: ev}, true
	}
	switch ev.program.scope.class(name) {
	case classIndex:
		return types.Int(ev.vars.Index), true
	case classSelf:
		return ev.vars.Self, true
	case classOld:
		return ev.vars.Old, true
	case classParam:
		return ev.program.scope.Params[name], true
	case classUnbound:
		return nil, false
	default:
		value, err := ev.vars.State.Value(name)
		if err != nil {
			return types.WrapErr(err), true
		}
		return ev.adapt(value), true
	}
}

func (ev *evaluation) adapt(value any) ref.Val {
	switch v := value.(type) {
	case resource.Quantity:
		return kubecel.Quantity{Quantity: &v}
	case Growing:
		if ev.program.scope.Final {
			return types.Duration{Duration: time.Duration(v)}
		}
		return moving{types.Duration{Duration: time.Duration(v)}, 1, ev}
	case Table:
		return tableValue{v, ev}
	default:
		return types.DefaultTypeAdapter.NativeToValue(value)
	}
}

// handle passes the evaluation to a function, in the guise of a null.
type handle struct {
	types.Null
	evaluation *evaluation
}

func (h handle) Value() any { return h.evaluation }

func (ev *evaluation) run() (ref.Val, error) {
	value, _, err := ev.program.program.Eval(ev)
	if ev.steps > maxSteps {
		err = errCost
	}
	if err == nil {
		return value, nil
	}
	if text := err.Error(); ev.program.scope.Final && (strings.HasPrefix(text, noSuchKey) || strings.HasSuffix(text, " by zero")) {
		err = Absent(text)
	}
	return nil, ev.program.Failure(ev.vars, err)
}

// noSuchKey begins CEL's error for an absent field or key, which has no type of its own.
const noSuchKey = "no such key: "

// Failure returns bad input that names the expression, and the object that it failed on.
func (p *Program) Failure(v Vars, err error) error {
	hint := ""
	if key, ok := strings.CutPrefix(err.Error(), noSuchKey); ok {
		hint = "; guard a key that may be absent with `in`, or write m[?k].orValue(...)"
		if v.Self != nil {
			hint = fmt.Sprintf("; guard a field that may be absent with has(), as in has(x.%[1]s), or write x.?%[1]s.orValue(...)", key)
		}
	} else if err.Error() == "no such overload" {
		err = errors.New("a value has the wrong type for its operator or function")
	}
	if v.Self == nil {
		return p.Errorf("%w%s", err, hint)
	}
	self := unstructured.Unstructured{Object: v.Self}
	object := trace.Ref{Kind: self.GetKind(), Namespace: self.GetNamespace(), Name: self.GetName()}
	return p.Errorf("on %s: %w%s", object, err, hint)
}

// Value evaluates the expression. It gives a string, bool, int64, float64,
// time.Duration, time.Time, nil, []any or map[string]any; a quantity is a string.
func (p *Program) Value(v Vars) (any, error) {
	value, err := p.Amount(v)
	if q, ok := value.(resource.Quantity); ok {
		return q.String(), nil
	}
	return value, err
}

// Amount is Value, but gives a quantity as a resource.Quantity.
func (p *Program) Amount(v Vars) (any, error) {
	value, err := (&evaluation{program: p, vars: v}).run()
	if err != nil {
		return nil, err
	}
	if q, ok := value.(kubecel.Quantity); ok {
		return *q.Quantity, nil
	}
	result, err := native(value)
	if err != nil {
		return nil, p.Failure(v, err)
	}
	return result, nil
}

// Bool evaluates a condition. Anything but true or false is an error.
func (p *Program) Bool(v Vars) (bool, error) {
	return (&evaluation{program: p, vars: v}).condition()
}

func (ev *evaluation) condition() (bool, error) {
	value, err := ev.run()
	if err != nil {
		return false, err
	}
	holds, ok := value.(types.Bool)
	if !ok {
		return false, ev.program.Failure(ev.vars, fmt.Errorf("expected true or false, but this gives %s", valueType(value)))
	}
	return bool(holds), nil
}

func valueType(v ref.Val) Type { return typesByName[v.Type().TypeName()] }
