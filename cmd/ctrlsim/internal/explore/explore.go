// Package explore searches seeds, faults and schedules for a run that fails one of a
// scenario's checks or ends in another state than it should, and shrinks what it finds.
//
// A survey reads the trace of the run without faults, and gives the points. The plan tries
// those, and then lets the guide lead it to what is new. The oracle compares each run's
// end state with that of controls, which have no added faults.
//
// Each candidate is an ordinary scenario: the user's, with more fault steps. So
// a find replays under `run`, and the simulator has no mode for exploring.
package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/endstate"
	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Search says what to explore, and for how long.
type Search struct {
	// Job gives the scenario, the variant, the params and the first seed.
	Job supervise.Job
	// Seed is the scenario's own, on which it must pass whatever the first seed is.
	Seed int64
	// Others names variants that are not explored, but must pass as they are written.
	Others []string
	// Outline is that of the job.
	Outline runopts.Outline
	// Ignore names expectations that the runs with added faults leave out.
	Ignore []string
	// Faults has the families to try.
	Faults []Family
	// Shard takes every n-th place of the plan, and From is the first place that counts.
	Shard results.Shard
	From  int
	// NoScripted leaves out the scenario's own faults and restarts.
	NoScripted bool
	// Heal is how long after the scenario's end a run still has to converge.
	Heal time.Duration
	// The search ends after Runs candidates or after Time, where they are above
	// zero. Neither bounds the first run, nor shrinking. A difference in
	// the end state that is being confirmed gets as long as Time again.
	Runs     int
	Time     time.Duration
	Parallel int
	// Scratch is a folder for a trace.
	Scratch string
	// Run makes one run, as supervise.Run does.
	Run func(context.Context, supervise.Job) supervise.Outcome
	// Progress is told how far the search has come.
	Progress func(string)
}

// Report is what a search covered and found.
type Report struct {
	Coverage
	// Checked says that the scenario has a check of its own that added faults must not break.
	Checked bool
	// Omitted has the checks that the runs with added faults left out.
	Omitted []Omission
	// Find is nil if nothing failed.
	Find *Find
}

// Explore searches until the first find. The candidates come in a fixed order
// and are judged in it, so the find does not depend on Parallel. If ctx ends, it
// returns the report so far with the context's error.
func Explore(ctx context.Context, s Search) (*Report, error) {
	doc, err := newDocument(s.Job, s.Outline)
	if err != nil {
		return nil, err
	}
	x := &explorer{Search: s, doc: doc, plain: candidate{seed: s.Job.Seed}, report: &Report{}}
	if err := x.omitByText(); err != nil {
		return nil, err
	}
	budget, overtime := ctx, ctx
	if s.Time > 0 {
		var endBudget, endOvertime func()
		budget, endBudget = context.WithTimeout(ctx, s.Time)
		defer endBudget()
		overtime, endOvertime = context.WithDeadline(ctx, time.Now().Add(s.Time).Add(s.Time))
		defer endOvertime()
	}
	written, find, err := x.runAsWritten(ctx, s.Job.Variant)
	if err != nil {
		return nil, err
	}
	if find != nil {
		return &Report{Coverage: Coverage{Runs: 1, Seeds: 1}, Checked: true, Find: find}, nil
	}
	first, survey, err := x.begin(ctx, written)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	report := x.report
	report.Checked = doc.checked()
	found := x.search(budget, overtime, first, survey)
	x.omitExcused(x.excused)
	report.Omitted = grouped(x.omitted)
	if found.symptom != "" {
		report.Find = x.shrink(ctx, found)
	}
	for _, variant := range s.Others {
		if report.Find != nil || ctx.Err() != nil {
			break
		}
		if _, report.Find, err = x.runAsWritten(ctx, variant); err != nil {
			return nil, fmt.Errorf("%w\nin its variant %s", err, variant)
		}
	}
	return report, ctx.Err()
}

type explorer struct {
	Search
	doc    *document
	report *Report
	// plain is the candidate to which faults are added.
	plain   candidate
	oracle  oracle
	omitted []Omission
	excused []string
	// outgrown names the expectations that the time to heal breaks by itself.
	outgrown func() []string
}

// begin makes the run without added faults, which shows the places for them.
func (x *explorer) begin(ctx context.Context, written *sim.Result) (trial, *survey, error) {
	if !x.NoScripted {
		x.plain.scripted = x.doc.scripted
	}
	x.oracle.request = &endstate.Request{}
	first, survey, err := x.surveyed(ctx, x.plain)
	if err != nil {
		return first, nil, err
	}
	x.beginOracle(first, survey)
	x.outgrown = sync.OnceValue(func() []string {
		longer := x.plain
		longer.heal = x.Heal
		return x.brokenBy(x.run(ctx, longer, ""), written)
	})
	if !x.doc.asWritten(x.plain) && first.symptom != "" {
		for _, name := range x.brokenBy(first, written) {
			x.omit(name, "it needs the scenario's own faults")
		}
		first = x.tryChecks(ctx, x.plain) // it may heal, or have failed what is now left out
	}
	return first, survey, nil
}

// search goes through the plan. It gives the first trial that fails, or one with no symptom.
func (x *explorer) search(budget, overtime context.Context, first trial, s *survey) trial {
	overtime, stop := context.WithCancel(overtime)
	defer stop()
	try := func(ctx context.Context, c candidate) trial { return x.try(ctx, overtime, c) }
	p := x.newPlan(s)
	x.report.expect(p)
	if x.note(first, p); first.symptom != "" {
		return first
	}
	batch := slices.Repeat([]candidate{x.plain}, bareSeeds)
	for i := range batch {
		batch[i].seed += int64(1 + i)
	}
	for ; ; batch = p.next(budget) {
		if x.Runs > 0 {
			batch = batch[:min(len(batch), x.Runs-x.report.Runs)]
		}
		for t := range supervise.InOrder(budget, x.Parallel, slices.Values(batch), try) {
			if t.cut {
				stop()
				x.report.addDoubts(t)
				return trial{}
			}
			if x.note(t, p); t.symptom != "" {
				stop()
				return t
			}
		}
		if budget.Err() != nil || x.report.Runs == x.Runs {
			return trial{}
		}
	}
}

func (x *explorer) note(t trial, p *plan) {
	if x.report.add(t); p.guide.learn(t) && t.role != unplanned {
		x.report.Novel++
	}
	if len(t.faults) == 0 && t.role == unplanned && t.EndState != nil {
		x.oracle.bare = append(x.oracle.bare, t.EndState)
	}
	x.excused = append(x.excused, t.excused...)
	x.Progress(fmt.Sprintf("explored %d runs", x.report.Runs))
}

// Find is a failure, with the fewest faults that still show it.
type Find struct {
	// Result is the failed run. It is nil if the run could not finish, and Err says why.
	Result  *sim.Result
	Err     error
	Variant string
	Seed    int64
	// AsWritten says that the scenario fails with nothing added or taken away.
	AsWritten bool
	// Faults describes the faults that are left, the scenario's own among them.
	Faults []string
	// Differences tells how the run has ended otherwise than without the added faults, if that is what failed.
	Differences []endstate.Difference
	// Before counts the faults before shrinking.
	Before int

	doc       *document
	candidate candidate
}

// Scenario gives the find as a scenario file. Prefix leads from that file's
// folder to the files that the original reads, and is empty or ends in a slash.
// The scenario keeps its name, unless one is given.
func (f *Find) Scenario(prefix, name string) ([]byte, error) {
	root := f.doc.written
	if !f.AsWritten {
		root = f.doc.keepsake(f.candidate)
	}
	if name != "" {
		root = with(root, "name", text(name))
	}
	return encode(standalone(root, f.Seed, prefix))
}
