// Package reports writes the results of runs for people and for other programs:
// as a table, JSON, JUnit XML, Markdown or a web page. Each format keeps the
// order of the runs, and shows users' text as text.
package reports

import (
	"io"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/frontend/summary"
	"github.com/ctrlsim/ctrlsim/reports/internal/page"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Replay gives the command that repeats a run. A nil Replay, or an empty command, leaves it out.
// If it is the command line's `run`, a failure also gives the `explain` for the same run.
type Replay func(*sim.Result) string

// Table writes runs for a terminal: a table for each scenario with one row a
// variant, its findings below it, and then the story of each failure.
func Table(w io.Writer, runs []*sim.Result, replay Replay) error {
	return summary.Table(w, runs, replay)
}

// Markdown writes what Table does, for a pull request or a job's summary.
func Markdown(w io.Writer, runs []*sim.Result, replay Replay) error {
	return summary.Markdown(w, runs, replay)
}

// HTML writes a report on runs as one page that needs no network.
//
// traces opens the trace of runs[run], and gives a nil reader if none was kept;
// it may itself be nil. For each variant the page draws the first run that has a
// trace, and the first failed one. Nothing is written if a trace cannot be read.
// Each caveat is a sentence that stands under the verdict, such as that runs are missing.
func HTML(w io.Writer, runs []*sim.Result, traces func(run int) (io.ReadCloser, error), caveats ...string) error {
	return page.Write(w, nil, runs, traces, caveats...)
}

// JSON writes runs as `ctrlsim run -o json` does, for `compare` and `gate` to read.
func JSON(w io.Writer, runs []*sim.Result) error { return results.File{Runs: runs}.Write(w) }
