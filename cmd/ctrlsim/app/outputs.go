package app

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/ctrlsim/ctrlsim/bench"
	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/reports"
	"github.com/ctrlsim/ctrlsim/sim"
)

func (b *batch) file() results.File {
	return results.File{Shard: b.share, Until: b.until, Unfinished: max(0, len(b.tasks)-len(b.runs)), Runs: b.runs}
}

// replayOf gives nothing for a run that was read from a file.
func (b *batch) replayOf(r *sim.Result) string {
	t, ok := b.made[r]
	if !ok {
		return ""
	}
	return b.replay(t)
}

// writeFiles writes those of --junit, --trace and --report that were asked for.
// If no run finished, only JUnit has something to say, and the others stay as they were.
func (b *batch) writeFiles() error {
	err := writeFile(b.junit, func(w io.Writer) error { return reports.JUnit(w, b.runs, b.replayOf, b.unfinished) })
	if len(b.runs) == 0 && b.unfinished != nil {
		return err
	}
	return errors.Join(err, writeFile(b.trace, b.writeTraces), writeFile(b.report, b.writeReport))
}

// writeGateFiles is writeFiles under a gate's verdict. The page is written even
// if no run finished, so that an earlier one does not go on saying that the gate passed.
func (b *batch) writeGateFiles(v *bench.Verdict) error {
	err := errors.Join(
		writeFile(b.junit, func(w io.Writer) error { return reports.GateJUnit(w, v, b.runs, b.replayOf, b.unfinished) }),
		writeFile(b.report, func(w io.Writer) error { return reports.GateHTML(w, v, b.runs, b.openTrace) }))
	if len(b.runs) == 0 {
		return err
	}
	return errors.Join(err, writeFile(b.trace, b.writeTraces))
}

// writeTraces joins the traces. Each begins with an event that names its run.
func (b *batch) writeTraces(w io.Writer) error {
	for _, r := range b.runs {
		f, err := os.Open(b.made[r].Trace)
		if err != nil {
			return err
		}
		_, err = io.Copy(w, f)
		if err := errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) writeReport(w io.Writer) error {
	return reports.HTML(w, b.runs, b.openTrace, caveats(b.file(), printable.Line)...)
}

func (b *batch) openTrace(run int) (io.ReadCloser, error) {
	if path := b.made[b.runs[run]].Trace; path != "" {
		return os.Open(path)
	}
	return nil, nil
}

// writeDumps writes one stream of YAML documents, with a comment before each run's.
func (b *batch) writeDumps(w io.Writer) error {
	moment := "at the end"
	if b.until != "" {
		moment = "at " + b.until
	}
	for i, r := range b.runs {
		objects, err := os.ReadFile(b.made[r].Dump)
		if err != nil {
			return err
		}
		separator := "---\n"
		if i == 0 {
			separator = ""
		}
		if _, err := fmt.Fprintf(w, "%s# %s\n%s", separator, printable.Line(results.KeyOf(r).String()+" "+moment), objects); err != nil {
			return err
		}
	}
	return nil
}
