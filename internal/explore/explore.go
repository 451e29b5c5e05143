// Package explore searches seeds and faults for a run in which a scenario's
// invariants break or it does not converge, and shrinks what it finds.
//
// Each candidate is an ordinary scenario: the user's, with more fault steps. So
// a find replays under `run`, and the simulator has no mode for exploring.
package explore

import (
	"context"
	"fmt"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/supervise"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Search says what to explore, and for how long.
type Search struct {
	// Job gives the scenario, the variant, the params and the first seed.
	Job supervise.Job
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
	// Checked says that the scenario has `converged` or an invariant.
	Checked bool
	// Find is nil if nothing failed.
	Find *Find
}

// Explore searches until the first find. The candidates come in a fixed order
// and are judged in it, so the find does not depend on Parallel. If ctx ends, it
// returns the report so far with the context's error.
func Explore(ctx context.Context, s Search) (*Report, error) {
	doc, err := newDocument(s.Job)
	if err != nil {
		return nil, err
	}
	x := &explorer{Search: s, doc: doc}
	budget := ctx
	if s.Time > 0 {
		var cancel func()
		budget, cancel = context.WithTimeout(ctx, s.Time)
		defer cancel()
	}
	plain := candidate{seed: s.Job.Seed}
	if !s.NoScripted {
		plain.scripted = doc.scripted
	}
	survey, err := x.survey(ctx, plain)
	if err != nil {
		return nil, err
	}
	doc.duration = survey.duration
	singles := survey.singles()
	report := &Report{Coverage: newCoverage(singles), Checked: doc.checked()}

	first := x.confirm(ctx, survey.trial)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	report.add(first)
	found := first
	if first.symptom == "" {
		for t := range supervise.InOrder(budget, s.Parallel, candidates(plain, survey, singles, s.Runs), x.try) {
			if t.cut {
				break
			}
			report.add(t)
			s.Progress(fmt.Sprintf("explored %d runs", report.Runs))
			if found = t; t.symptom != "" {
				break
			}
		}
	}
	if found.symptom != "" {
		report.Find = x.shrink(ctx, found)
	}
	return report, ctx.Err()
}

type explorer struct {
	Search
	doc *document
}

// Find is a failure, with the fewest faults that still show it.
type Find struct {
	// Result is the failed run. It is nil if the run could not finish, and Err says why.
	Result *sim.Result
	Err    error
	Seed   int64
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
	return encode(f.doc.keepsake(f.candidate, prefix))
}
