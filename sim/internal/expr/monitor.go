package expr

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
)

// Monitor judges one condition again and again during one run.
type Monitor struct {
	program *Program
	state   State
	memory  map[int64]*verdicts
}

// Monitor returns a new Monitor of the condition.
func (p *Program) Monitor(state State) *Monitor {
	return &Monitor{p, state, map[int64]*verdicts{}}
}

// Holds judges the condition. If time alone may change the answer, steady is
// above zero, and the answer stays until that much has passed.
func (m *Monitor) Holds() (holds bool, steady time.Duration, err error) {
	ev := &evaluation{program: m.program, vars: Vars{State: m.state}, memory: m.memory}
	holds, err = ev.condition()
	return holds, ev.horizon, err
}

// Culprits returns the keys that, at the last call of Holds, made an `all`
// over a measure false, in no order.
func (m *Monitor) Culprits() []any {
	var keys []any
	for _, known := range m.memory {
		keys = slices.AppendSeq(keys, maps.Keys(known.deciding))
	}
	return keys
}

// Growing is a duration that grows as time passes, such as now.
type Growing time.Duration

// moving is a duration that changes by slope for each unit of time. Arithmetic
// carries the slope along, so each comparison knows when its sides will cross.
type moving struct {
	types.Duration
	slope float64
	ev    *evaluation
}

func (ev *evaluation) flipsAfter(d time.Duration) {
	if d > 0 && (ev.horizon == 0 || d < ev.horizon) {
		ev.horizon = d
	}
}

// reaches notes when a difference between two sides, now at m, next changes
// the answer of a comparison with zero.
func (m moving) reaches(answer func(order int) bool) {
	gap := m.Duration.Duration
	if m.slope < 0 {
		flipped := answer
		answer = func(order int) bool { return flipped(-order) }
		gap, m.slope = -gap, -m.slope
	}
	wait := -gap
	if m.slope != 1 {
		wait = time.Duration(min(math.Ceil(float64(-gap)/m.slope), math.MaxInt64/2))
	}
	switch {
	case m.slope == 0 || gap > 0:
	case gap == 0 && answer(0) == answer(1):
	case gap == 0:
		m.ev.flipsAfter(1)
	case m.slope == 1 && answer(-1) == answer(0):
		m.ev.flipsAfter(wait + 1)
	default:
		m.ev.flipsAfter(wait)
	}
}

// ticks notes when the whole number of units in m next changes.
func (m moving) ticks(unit time.Duration) {
	d := m.Duration.Duration
	if m.slope == 0 {
		return
	}
	if m.slope < 0 {
		d = -d
	}
	left := unit - d%unit
	if d <= -unit {
		left = -d%unit + 1
	}
	m.ev.flipsAfter(time.Duration(math.Ceil(float64(left) / math.Abs(m.slope))))
}

// wholeUnits holds the methods that count the whole units of a duration.
var wholeUnits = map[string]time.Duration{
	overloads.TimeGetHours: time.Hour, overloads.TimeGetMinutes: time.Minute,
	overloads.TimeGetSeconds: time.Second, overloads.TimeGetMilliseconds: time.Millisecond,
}

var errTimeFlow = errors.New("the simulator cannot tell when this changes with time: " +
	"now and `wait` measures may only be added, scaled, compared, or read with getSeconds() and the like")

// checkTimeFlow refuses an expression in which a moving duration would reach a
// function that loses its slope, since a flip could then be missed.
func (p *Program) checkTimeFlow(root ast.Expr) error {
	moves := map[int64]bool{}
	count, carried := 0, 0
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.IdentKind {
			name := e.AsIdent()
			moves[e.ID()] = p.names[name] != nil && (p.scope.class(name) == classNow || p.scope.Measures[name].Grows)
		} else if e.Kind() == ast.CallKind {
			call := e.AsCall()
			function, operands := call.FunctionName(), call.Args()
			switch {
			case wholeUnits[function] != 0 && call.IsMemberFunction():
				operands = []ast.Expr{call.Target()}
			case strings.HasPrefix(function, compareFunc):
			case slices.Contains(carriers, function):
				moves[e.ID()] = slices.ContainsFunc(operands, func(o ast.Expr) bool { return moves[o.ID()] })
			default:
				operands = nil
			}
			for _, operand := range operands {
				if moves[operand.ID()] {
					carried++
				}
			}
		}
		if moves[e.ID()] {
			count++
		}
	}))
	if moves[root.ID()] {
		carried++
	}
	if carried < count {
		return errTimeFlow
	}
	return nil
}

var carriers = []string{
	operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Conditional, overloads.TypeConvertDyn,
}
