package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge/measure"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// deadline follows one within(D, P, Q). Each time that P comes to hold, Q must hold then or
// at some moment of the next D. Checks read it as a measure, which is true until a
// deadline is missed and false from then on. If the run ends before P has held, or while Q
// still has time, it has no value, so that a check which needs it fails.
type deadline struct {
	expr.Within
	follower *follower
	outcome  *measure.Measure
	// These three are judged in this order, and before the checks that read the outcome.
	response, trigger, timer *condition

	triggered, responded  bool
	everTriggered, missed bool
	// open says that Q is awaited since the given time, at which cause made P hold.
	open  bool
	since time.Duration
	cause *trace.Event
}

// deadlines holds those of a run.
type deadlines struct {
	all []*deadline
	// checks has the invariants and `converged`, if they read one. They are judged once more at the end.
	checks []expectation
}

// followWithin returns the expr.Scope.Within of the checks.
func (j *Judge) followWithin(scope expr.Scope) func(expr.Within) error {
	return func(w expr.Within) (err error) {
		if j.measures.Get(w.Name) != nil {
			return nil
		}
		d := &deadline{Within: w, follower: &j.follower, outcome: j.measures.AddOutcome(w.Name)}
		follow := func(source string, onVerdict func(bool, *trace.Event)) (c *condition) {
			if err != nil {
				return nil
			}
			if c, err = j.follow(scenario.Expr{Pos: w.Pos, Source: source}, scope); err == nil {
				c.onVerdict = func(holds bool, cause *trace.Event) bool {
					onVerdict(holds, cause)
					return !d.missed
				}
			}
			return c
		}
		d.response, d.trigger, d.timer = follow(w.Response, d.onResponse), follow(w.Trigger, d.onTrigger), follow("true", d.onTimer)
		j.deadlines.all = append(j.deadlines.all, d)
		return err
	}
}

func (d *deadline) overdue() bool { return d.open && d.follower.now-d.since > d.Limit }

func (d *deadline) onResponse(holds bool, _ *trace.Event) {
	if d.responded = holds; holds && !d.overdue() {
		d.open = false
	}
}

func (d *deadline) onTrigger(holds bool, cause *trace.Event) {
	// Of several deadlines only the first matters, since Q meets them all at once.
	if holds && !d.triggered && !d.responded && !d.open {
		d.open, d.since, d.cause = true, d.follower.now, cause
		d.timer.version = -1
	}
	d.triggered, d.everTriggered = holds, d.everTriggered || holds
}

func (d *deadline) onTimer(bool, *trace.Event) {
	if d.overdue() {
		d.miss()
	} else if at := d.since + d.Limit + 1; d.open && at > d.since {
		d.timer.alarm = at
	}
}

func (d *deadline) miss() {
	if d.missed {
		return
	}
	d.missed = true
	then := d.follower.storyOf(d.response)
	then.blame()
	d.follower.told[d.Name] = func(s *story) {
		for _, suspect := range then.suspects {
			s.add(suspect)
		}
	}
	values, events := d.seenBy(d.response)
	if d.cause != nil {
		events = append(events, d.cause)
	}
	d.outcome.SetOutcome(false, fmt.Sprintf("`%s` came to hold at %s, and `%s` had not held by %s%s",
		d.Trigger, trace.Clock(d.since), d.Response, trace.Clock(d.since+d.Limit), values), events)
}

// seenBy words the present values of a condition's measures, and gives the events that last changed them.
func (d *deadline) seenBy(c *condition) (words string, events []*trace.Event) {
	var values []string
	for _, m := range c.measures {
		values, events = append(values, m.Name+" = "+show(m.Value(d.follower.now), nil)), append(events, m.Recent()...)
	}
	if len(values) > 0 {
		words = ", with " + strings.Join(values, ", ")
	}
	return words, events
}

// close takes the value from an outcome that the run has left undecided.
func (d *deadline) close() {
	switch {
	case d.missed:
	case d.open && d.follower.now-d.since >= d.Limit:
		d.miss()
	case d.open:
		values, _ := d.seenBy(d.response)
		d.outcome.SetOutcome(expr.Absent(fmt.Sprintf("`%s` came to hold at %s, and the run ended before `%s` held%s; its deadline is at %s, so only a longer run can tell",
			d.Trigger, trace.Clock(d.since), d.Response, values, trace.Clock(d.since+d.Limit))), "", nil)
	case !d.everTriggered:
		values, _ := d.seenBy(d.trigger)
		d.outcome.SetOutcome(expr.Absent(fmt.Sprintf("`%s` never held%s, %s", d.Trigger, values, runopts.Untriggered)), "", nil)
	}
}

// addDeadlineChecks notes which of the checks that are followed through the run read a deadline.
func (j *Judge) addDeadlineChecks(scope expr.Scope) error {
	if len(j.deadlines.all) == 0 {
		return nil
	}
	followed := slices.Clone(j.plan.Invariants)
	if c := j.plan.Converged; c != nil {
		followed = append(followed, scenario.Check{Name: convergedName, Expr: c.When})
	}
	for _, check := range followed {
		program, err := expr.CompileCondition(check.Expr.Pos, check.Expr.Source, scope)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(j.deadlines.all, func(d *deadline) bool { return slices.Contains(program.Names(), d.Name) }) {
			j.deadlines.checks = append(j.deadlines.checks, expectation{name: check.Name, program: program})
		}
	}
	return nil
}

// closeDeadlines fails the checks that have held only because a deadline is undecided.
func (j *Judge) closeDeadlines(v *Verdict) (err error) {
	for _, d := range j.deadlines.all {
		d.close()
	}
	for _, x := range j.deadlines.checks {
		check := &v.Checks[slices.IndexFunc(v.Checks, func(c Check) bool { return c.Name == x.name })]
		if !check.Passed {
			continue
		}
		if *check, err = j.judgeExpectation(x, v); err != nil {
			return err
		}
		if !check.Passed && x.name == convergedName {
			v.Convergence, v.Recovery = nil, nil
		}
	}
	return nil
}
