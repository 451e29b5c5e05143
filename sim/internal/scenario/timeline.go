package scenario

import (
	"fmt"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

var stepShape = withVerbs(
	key{"at", aSpan, "The time of the step, from the start."},
	key{"when", aCEL, "The step runs when this first holds."},
	key{"repeat", structOf(
		key{"count!", between(formInteger, 0, maxRepeat), "How many times."},
		key{"every", aSpan, "The time between repetitions."},
	), "Runs the verb several times, with i bound, from 0."},
)

// step is a Step that is compiled, but not yet held against the kinds.
type step struct {
	Step
	deed deed
	// size is the values of its largest repetition, as far as that is known before the run.
	size int
}

// written gives the entries of `timeline` or `reactions`, which must stand in the file.
func (r *reader) written(list *node, name string) []*node {
	for _, n := range items(list) {
		if n.Kind != yamldoc.Map {
			r.fail(n, "%s: write each entry out; ${...} may stand only inside one", name)
			return nil
		}
	}
	return items(list)
}

func (r *reader) compileSteps(list *node) []step {
	var steps []step
	for i, n := range r.written(list, "timeline") {
		v, body, rest := r.splitVerb(n, "a step")
		if rest = r.settle(rest, "timeline", stepShape); rest == nil {
			return nil
		}
		repeat := rest.Get("repeat")
		d := r.compileDeed(v, body, rest, expr.Scope{Index: repeat != nil})
		s := Step{
			Pos: n.Pos, Name: fmt.Sprintf("timeline[%d]", i),
			At: span(rest.Get("at")), When: source(rest.Get("when")),
			Count: integer(repeat.Get("count"), 1), Every: span(repeat.Get("every")),
			Optional: d.optional,
		}
		r.checkTiming(s, rest)
		steps = append(steps, step{s, d, r.chargeStep(s, d)})
	}
	if r.err != nil {
		return nil
	}
	return steps
}

func (r *reader) checkTiming(s Step, n *node) {
	at, when, end := n.Get("at"), n.Get("when"), r.plan.Duration
	last := float64(s.At) + float64(s.Every)*float64(s.Count-1)
	switch {
	case at == nil && when == nil:
		r.fail(n, "a step needs at (a time) or when (a condition)")
	case at != nil && when != nil:
		r.fail(when, "a step has at or when, not both")
	case last > float64(2*maxDuration):
		r.fail(n.Get("repeat"), "repeat: %w", tooLong("its length"))
	case s.Optional:
	case s.At > end:
		r.fail(at, "at: %s is after the end of the run (duration is %s), so the step would never run", at.Text, end)
	case s.Count > 1 && s.At+s.Every*time.Duration(s.Count-1) > end:
		r.fail(n.Get("repeat"), "repeat: the last of %d repetitions, at %s, is after the end of the run (duration is %s)",
			s.Count, s.At+s.Every*time.Duration(s.Count-1), end)
	}
}

// samples yields the repetitions that are tried before the run, and nil if there are none.
func (s step) samples(yield func(*expr.Vars) bool) {
	if s.Count == 0 || s.deed.body.fixed != nil {
		yield(nil)
		return
	}
	for i := range min(s.Count-1, 1+checkedValues/max(s.size, 1)) {
		if !yield(&expr.Vars{Index: i}) {
			return
		}
	}
	yield(&expr.Vars{Index: s.Count - 1})
}

func (r *reader) readTimeline(steps []step) {
	for _, s := range steps {
		for vars := range s.samples {
			action := r.act(s.deed, vars)
			if r.err != nil {
				return
			}
			if apply, ok := action.(*Apply); ok {
				r.checkRepeated(s, apply)
			}
		}
		s.Action = func(i int) (Action, error) {
			run := r.later()
			action := run.act(s.deed, &expr.Vars{Index: i})
			return action, run.err
		}
		r.plan.Timeline = append(r.plan.Timeline, s.Step)
	}
}
