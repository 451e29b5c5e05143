package judge

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// expectation is a check that is judged once, at the end.
type expectation struct {
	name    string
	program *expr.Program
}

func (j *Judge) addExpect(scope expr.Scope) error {
	scope.Final = true
	for _, spec := range j.plan.Expect {
		program, err := expr.CompileCondition(spec.Expr.Pos, spec.Expr.Source, scope)
		if err != nil {
			return err
		}
		for _, name := range []string{expr.Convergence, expr.Recovery} {
			if !slices.Contains(program.Names(), name) {
				continue
			} else if j.converged == nil {
				return program.Errorf("there is no %s, because the scenario has no `converged`", name)
			}
			j.told[name] = j.converged.tellRise
		}
		for _, use := range program.History() {
			j.measures.Get(use.Measure).Keep(use.Function)
		}
		j.expect = append(j.expect, expectation{spec.Name, program})
	}
	return nil
}

func (j *Judge) judgeExpectation(x expectation, v *Verdict) (Check, error) {
	state := &hindsight{present{&j.follower}, v, &story{follower: &j.follower, program: x.program, answers: map[string]*trace.Event{}}}
	monitor := x.program.Monitor(state)
	holds, _, err := monitor.Holds()
	if holds {
		return Check{Name: x.name, Passed: true}, nil
	}
	what := ""
	if absent, ok := errors.AsType[expr.Absent](err); ok {
		what = string(absent)
	} else if err != nil {
		return Check{}, err
	}
	state.story.addValues(state, monitor)
	state.story.blame()
	return state.story.failure(x.name, what), nil
}

// hindsight is the expr.State of a run that has ended. It notes each answer
// about history in the story.
type hindsight struct {
	present
	verdict *Verdict
	story   *story
}

func (h *hindsight) Value(name string) (any, error) {
	outcome, ok := map[string]*time.Duration{expr.Convergence: h.verdict.Convergence, expr.Recovery: h.verdict.Recovery}[name]
	switch {
	case !ok:
		return h.present.Value(name)
	case outcome == nil:
		return nil, expr.Absent(fmt.Sprintf("the run did not converge, so there is no %s", name))
	default:
		return *outcome, nil
	}
}

func (h *hindsight) History(use expr.HistoryUse, argument any) (any, error) {
	answer, err := h.measures.Get(use.Measure).Ask(use.Function, argument)
	if err != nil {
		return nil, err
	}
	call := fmt.Sprintf("%s('%s')", use.Function, use.Measure)
	if argument != nil {
		call = fmt.Sprintf("%s('%s', %s)", use.Function, use.Measure, show(argument, nil))
	}
	h.story.addValue(call, show(answer.Value, nil), answer.Detail)
	h.story.include(answer.Events)
	for _, e := range answer.Events {
		h.story.answers[use.Measure] = e
	}
	return answer.Value, nil
}
