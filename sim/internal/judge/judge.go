package judge

import (
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge/detect"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge/measure"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Sources is what a Judge reads besides events. Each may be nil.
type Sources struct {
	measure.Sources
	// Operations gives those that a service is known to have, and whether they are all.
	Operations func(service string) (known []string, complete bool)
	// Disturbed gives the last time at which a fault was in force that can make calls fail.
	Disturbed func() (time.Duration, bool)
	// Lacks names the built-in measures that this run cannot give, and "metrics" if it cannot read those.
	Lacks []string
	// List reads the store. It is asked only for the story of a failure among many objects.
	List func(scenario.Objects) []map[string]any
}

type (
	// GoMeasure is a measure that the system defines in Go.
	GoMeasure = measure.GoMeasure
	// Finding is a fault that no check asked about.
	Finding = detect.Finding
)

// Judge follows one run. It is not safe for concurrent use, and keeps some of
// the events that it is given, which must not change afterwards.
type Judge struct {
	follower
	plan      *scenario.Plan
	emit      func(*trace.Event)
	detectors *detect.Set
	names     *names
	lacks     []string

	converged  *converged
	invariants []*Check
	expect     []expectation
	deadlines  deadlines
	waiting    []*waitingStep
	reactions  []*reaction
	due        []scenario.Trigger
	failures   []Check

	seq int64
	// over is set once the run's own events have ended.
	over bool
}

// New compiles every expression of the plan that is judged during or after a run.
func New(plan *scenario.Plan, sources Sources) (*Judge, error) {
	measures, err := measure.New(plan, sources.Sources)
	if err != nil {
		return nil, err
	}
	j := &Judge{plan: plan, emit: sources.Emit, detectors: detect.New(sources.Disturbed), follower: follower{
		measures: measures, specs: plan.Measures, params: plan.Params,
		recent: trace.NewRecent(storyReach), ledger: newLedger(plan, sources.List), told: map[string]func(*story){},
	}}
	if j.names, err = newNames(plan, sources.Operations); err != nil {
		return nil, err
	}
	scope := expr.Scope{Params: plan.Params, Measures: map[string]expr.Measure{}}
	for _, m := range measures.All() {
		scope.Measures[m.Name] = m.Measure
	}
	scope.Within = j.followWithin(scope)
	for _, add := range []func(expr.Scope) error{j.addConverged, j.addInvariants, j.addExpect, j.addDeadlineChecks, j.addTriggers} {
		if err := add(scope); err != nil {
			return nil, err
		}
	}
	j.lacks = sources.Lacks
	return j, j.refuseLacking()
}

// refuseLacking refuses a check on a figure that would read as zero.
func (j *Judge) refuseLacking() error {
	const why = "ctrlsim cannot see the %s of this scenario's programs: they use no library, or no version of one, that it knows"
	for _, m := range j.plan.Measures {
		if m.Metric != "" && slices.Contains(j.lacks, "metrics") {
			return m.Pos.Errorf(why, "metrics")
		}
	}
	var programs []*expr.Program
	for _, c := range j.conditions {
		programs = append(programs, c.program)
	}
	for _, x := range j.expect {
		programs = append(programs, x.program)
	}
	for _, program := range programs {
		for _, name := range j.lacks {
			if slices.Contains(program.Names(), name) && name != "metrics" {
				return program.Errorf(why, name)
			}
		}
	}
	return nil
}

// Observe takes the next event. An error is bad input, and stops the run.
func (j *Judge) Observe(e *trace.Event) error {
	if e.Type == trace.TypeLog || e.Type == trace.TypeSample || e.Type == trace.TypeCheck {
		return nil
	}
	if e.Cause == trace.CauseProbe {
		if err := j.End(e.At); err != nil {
			return err
		}
	}
	j.detectors.Observe(e)
	if j.over {
		if e.Type == trace.TypeChange {
			j.ledger.list = nil
		}
		return nil
	}
	if err := j.catchUp(e.At); err != nil {
		return err
	}
	j.seq = e.Seq
	j.recent.Add(e)
	j.ledger.observe(e)
	j.names.observe(e)
	if j.converged != nil && e.Actor == trace.ScenarioActor {
		j.converged.flips.scenarioDid(e)
	}
	if err := j.measures.Observe(e); err != nil {
		return err
	}
	if err := j.react(e); err != nil {
		return err
	}
	return j.judgeChanged(e)
}

// Begin says that the steps at 0s are in. Checks count from here.
func (j *Judge) Begin() error {
	if err := j.measures.Begin(); err != nil {
		return err
	}
	j.begun, j.judged = true, -1
	return j.judgeChanged(nil)
}

// Advance says that time has passed without an event.
func (j *Judge) Advance(now time.Duration) error {
	if j.over || !j.begun {
		return nil
	}
	if err := j.catchUp(now); err != nil {
		return err
	}
	if err := j.measures.Advance(j.now); err != nil {
		return err
	}
	return j.judgeChanged(nil)
}

// NextWake returns the time at which the Judge next wants Advance. Any event
// may change it. A late call costs only the promptness of `when` steps: checks
// are judged at the moments that were passed over.
func (j *Judge) NextWake(now time.Duration) (time.Duration, bool) {
	return max(j.alarm, now), j.alarm > 0 && !j.over
}

// End says that the scenario's time is up. It closes the measures, the
// conditions and the detectors; only the first call counts.
func (j *Judge) End(now time.Duration) error {
	if j.over {
		return nil
	}
	j.over = true
	j.detectors.End(now)
	if !j.begun {
		if err := j.Begin(); err != nil {
			return err
		}
	}
	if err := j.catchUp(now); err != nil {
		return err
	}
	if err := j.measures.Finish(j.now); err != nil {
		return err
	}
	return j.judgeChanged(nil)
}

func (j *Judge) announce(name string, holds bool) {
	if j.emit == nil {
		return
	}
	e := &trace.Event{Seq: j.seq, At: j.now, Type: trace.TypeCheck, Name: name}
	if holds {
		e.Value = 1
	}
	j.emit(e)
}
