// Package explore searches seeds and faults for a run in which one of a
// scenario's checks fails, and shrinks what it finds.
//
// Each candidate is an ordinary scenario: the user's, with more fault steps. So
// a find replays under `run`, and the simulator has no mode for exploring.
package explore

import (
	"context"
	"fmt"
	"sync"
	"time"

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
	// NoScripted leaves out the scenario's own faults and restarts.
	NoScripted bool
	// Heal is how long after the scenario's end a run still has to converge.
	Heal time.Duration
	// The search ends after Runs candidates or after Time, where they are above
	// zero. Neither bounds the first run, nor shrinking.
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
	x := &explorer{Search: s, doc: doc}
	if err := x.omitByText(); err != nil {
		return nil, err
	}
	budget := ctx
	if s.Time > 0 {
		var cancel func()
		budget, cancel = context.WithTimeout(ctx, s.Time)
		defer cancel()
	}
	written, find, err := x.runAsWritten(ctx, s.Job.Variant)
	if err != nil {
		return nil, err
	}
	if find != nil {
		return &Report{Coverage: Coverage{Runs: 1, Seeds: 1}, Checked: true, Find: find}, nil
	}
	plain := candidate{seed: s.Job.Seed}
	if !s.NoScripted {
		plain.scripted = doc.scripted
	}
	survey, err := x.survey(ctx, plain)
	if err != nil {
		return nil, err
	}
	if !doc.asWritten(plain) {
		for _, name := range x.brokenBy(survey.trial, written) {
			x.omit(name, "it needs the scenario's own faults")
		}
	}
	x.outgrown = sync.OnceValue(func() []string {
		longer := plain
		longer.heal = s.Heal
		return x.brokenBy(x.run(ctx, longer, ""), written)
	})
	singles := survey.singles()
	report := &Report{Coverage: newCoverage(singles), Checked: doc.checked()}

	first := survey.trial
	if !doc.asWritten(plain) && first.symptom != "" {
		first = x.try(ctx, plain) // it may heal, or have failed what is now left out
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	report.add(first)
	found, excused := first, first.excused
	if first.symptom == "" {
		for t := range supervise.InOrder(budget, s.Parallel, candidates(plain, survey, singles, s.Runs), x.try) {
			if t.cut {
				break
			}
			report.add(t)
			excused = append(excused, t.excused...)
			s.Progress(fmt.Sprintf("explored %d runs", report.Runs))
			if found = t; t.symptom != "" {
				break
			}
		}
	}
	x.omitExcused(excused)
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
	doc     *document
	omitted []Omission
	// outgrown names the expectations that the time to heal breaks by itself.
	outgrown func() []string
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
	// Before counts the faults before shrinking.
	Before int

	doc       *document
	candidate candidate
}

// Scenario gives the find as a scenario file. Prefix leads from that file's
// folder to the files that the original reads, and is empty or ends in a slash.
func (f *Find) Scenario(prefix string) ([]byte, error) {
	if f.AsWritten {
		return encode(standalone(f.doc.written, f.Seed, prefix))
	}
	return encode(standalone(f.doc.keepsake(f.candidate), f.Seed, prefix))
}
