// Package reports writes the results of runs for people and for other programs:
// as a table, JSON, JUnit XML, Markdown or a web page. Each format keeps the
// order of the runs, and shows users' text as text.
package reports

import (
	"io"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Replay gives the command that repeats a run. A nil Replay, or an empty command, leaves it out.
type Replay func(*sim.Result) string

// JSON writes runs as `ctrlsim run -o json` does, for `compare` and `gate` to read.
func JSON(w io.Writer, runs []*sim.Result) error { return results.File{Runs: runs}.Write(w) }
