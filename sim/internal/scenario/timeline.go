package scenario

import (
	"fmt"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

var stepShape = StructOf(
	Key{"at", ASpan, "The time at which the step runs, counted from the start of the run. A step has either `at` or `when`."},
	Key{"when", ACEL, "A condition over measures. The step runs when it first holds."},
	Key{"repeat", StructOf(
		Key{"count!", IntegerIn(0, maxRepeat), "How many times the verb runs."},
		Key{"every", ASpan, "The time between repetitions. Without it, they all run at once."},
	), "Runs the verb several times. In its `${...}`, `i` is the number of the repetition, from 0."},
	clusterKey,
	retryKey,
	OptionalKey,
)

// step is a Step that is compiled, but not yet held against the kinds.
type step struct {
	Step
	verb compiledVerb
	// size is the values of its largest repetition, as far as that is known before the run.
	size int
}

// written gives the entries of `timeline` or `reactions`, which must stand in the file.
func (r *stepReader) written(list *Node, name string) []*Node {
	for _, n := range items(list) {
		if n.Kind != yamldoc.Map {
			r.Fail(n, "%s: write each entry out; ${...} may stand only inside one", name)
			return nil
		}
	}
	return items(list)
}

func (r *stepReader) compileSteps(list *Node) []step {
	var steps []step
	for i, n := range r.written(list, "timeline") {
		v, body, rest := r.splitVerb(n, "a step")
		if rest = r.settle(Without(rest, "cluster"), "timeline", r.format.step); rest == nil {
			return nil
		}
		repeat := rest.Get("repeat")
		scope := expr.Scope{Index: repeat != nil}
		d := r.compileVerb(v, body, rest, scope)
		d.cluster = r.compileCluster(n.Get("cluster"), scope)
		s := Step{
			Pos: n.Pos, Name: fmt.Sprintf("timeline[%d]", i), Verb: v.Key.name,
			At: Span(rest.Get("at")), When: Source(rest.Get("when")),
			Count: Integer(repeat.Get("count"), 1), Every: Span(repeat.Get("every")),
			Optional: d.optional, Retry: r.retry(v, rest),
		}
		r.checkTiming(s, rest)
		steps = append(steps, step{s, d, r.chargeStep(s, d)})
	}
	if r.err != nil {
		return nil
	}
	return steps
}

func (r *stepReader) checkTiming(s Step, n *Node) {
	at, when, end := n.Get("at"), n.Get("when"), r.plan.Duration
	last := float64(s.At) + float64(s.Every)*float64(s.Count-1)
	switch {
	case at == nil && when == nil:
		r.Fail(n, "a step needs at (a time) or when (a condition)")
	case at != nil && when != nil:
		r.Fail(when, "a step has at or when, not both")
	case last > float64(2*maxDuration):
		r.Fail(n.Get("repeat"), "repeat: %w", tooLong("its length"))
	case s.Optional:
	case s.At > end:
		r.Fail(at, "at: %s is after the end of the run (duration is %s), so the step would never run", at.Text, end)
	case s.Count > 1 && s.At+s.Every*time.Duration(s.Count-1) > end:
		r.Fail(n.Get("repeat"), "repeat: the last of %d repetitions, at %s, is after the end of the run (duration is %s)",
			s.Count, s.At+s.Every*time.Duration(s.Count-1), end)
	}
}

// samples yields the repetitions that are tried before the run, and nil if there are none.
func (s step) samples(yield func(*expr.Vars) bool) {
	if s.Count == 0 || s.verb.fixed() {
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

func (r *stepReader) readTimeline(steps []step) {
	for _, s := range steps {
		for vars := range s.samples {
			if r.act(s.verb, vars); r.err != nil {
				return
			}
		}
		r.checkRepeated(s)
		s.Action = func(i int) (Action, error) {
			run := r.later()
			action := run.act(s.verb, &expr.Vars{Index: i})
			return action, run.err
		}
		r.plan.Timeline = append(r.plan.Timeline, s.Step)
	}
}
