package expr

import (
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"

	"github.com/ctrlsim/ctrlsim/internal/duration"
)

// overrideCalls replaces standard functions, which CEL does not let an
// environment bind again.
func overrideCalls(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := node.(interpreter.InterpretableCall)
	if !ok {
		return node, nil
	}
	function := call.Function()
	with := func(impl func(...ref.Val) ref.Val) interpreter.InterpretableV2 {
		return interpreter.NewCall(call.ID(), function, call.OverloadID(), call.Args(), impl)
	}
	switch function {
	case operators.Add:
		return boundedCall{with(func(args ...ref.Val) ref.Val { return calculate(function, args[0], args[1]) })}, nil
	case operators.Subtract, operators.Multiply, operators.Divide:
		return with(func(args ...ref.Val) ref.Val { return calculate(function, args[0], args[1]) }), nil
	case overloads.TypeConvertDuration:
		return fold(with(toDuration), call)
	case "quantity", overloads.TypeConvertTimestamp:
		return fold(node, call)
	case "replace", "join", "format":
		return boundedCall{node}, nil
	}
	if wholeUnits[function] != 0 {
		return tickingCall{call}, nil
	}
	return node, nil
}

// fold works out a call on a literal once, so a bad literal is refused before the run.
func fold(node interpreter.InterpretableV2, call interpreter.InterpretableCall) (interpreter.InterpretableV2, error) {
	if _, ok := call.Args()[0].(interpreter.InterpretableConst); !ok {
		return node, nil
	}
	value := node.Eval(interpreter.EmptyActivation())
	if err, ok := value.(*types.Err); ok {
		return nil, err
	}
	if valueType(value) == Quantity {
		// A quantity changes itself as it is used, so runs cannot share one.
		return node, nil
	}
	return interpreter.NewConstValue(node.ID(), value), nil
}

func toDuration(args ...ref.Val) ref.Val {
	switch v := args[0].(type) {
	case types.Duration:
		return v
	case types.String:
		d, err := duration.Parse(string(v))
		if err != nil {
			return types.WrapErr(err)
		}
		return types.Duration{Duration: d}
	default:
		return types.NewErr("duration takes a string such as '90s', not %s", valueType(v))
	}
}

// boundedCall is a call that can make a long string, and charges the evaluation for it.
type boundedCall struct{ interpreter.InterpretableV2 }

func (c boundedCall) Eval(vars interpreter.Activation) ref.Val {
	return c.Exec(interpreter.AsFrame(vars))
}

func (c boundedCall) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	found, _ := frame.ResolveName(evaluationVar)
	h, evaluating := found.(handle)
	if evaluating && h.evaluation.steps > maxSteps {
		return types.WrapErr(errCost)
	}
	v := bounded(c.InterpretableV2.Exec(frame))
	if text, ok := v.(types.String); ok && evaluating {
		h.evaluation.steps += len(text) / bytesPerStep
	}
	return v
}

// tickingCall is getSeconds or the like, on what may be a moving duration.
type tickingCall struct{ call interpreter.InterpretableCall }

func (c tickingCall) ID() int64 { return c.call.ID() }

func (c tickingCall) Eval(vars interpreter.Activation) ref.Val {
	return c.Exec(interpreter.AsFrame(vars))
}

func (c tickingCall) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	m, ok := c.call.Args()[0].Exec(frame).(moving)
	if !ok {
		return c.call.Exec(frame)
	}
	unit := wholeUnits[c.call.Function()]
	m.ticks(unit)
	return types.Int(m.Duration.Duration / unit)
}
