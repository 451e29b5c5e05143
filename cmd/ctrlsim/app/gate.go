package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctrlsim/ctrlsim/bench"
	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/reports"
	"github.com/ctrlsim/ctrlsim/sim"
)

type gateFlags struct {
	runFlags
	baseline, results string
	update, prune     bool
}

func (c *cli) gateCommand() *cobra.Command {
	var f gateFlags
	cmd := &cobra.Command{
		Use:   "gate --baseline FILE [name, file or folder]...",
		Short: "Run the scenarios, and fail on a regression against a baseline",
		Long: "Run the scenarios, and fail on a regression against a baseline. Unless --seed or --seeds\n" +
			"is given, the seeds are those of the baseline.",
		RunE: func(cmd *cobra.Command, args []string) error { return c.gate(cmd.Context(), args, &f) },
	}
	cmd.Flags().StringVar(&f.baseline, "baseline", "", "the baseline `file`")
	cmd.Flags().BoolVar(&f.update, "update", false, "accept the results, and merge them into the baseline")
	cmd.Flags().BoolVar(&f.prune, "prune", false, "with --update, drop the baseline's cases that were not run")
	cmd.Flags().StringVar(&f.results, "results", "", "judge this `file` from run -o json or merge, and run nothing")
	f.register(cmd.Flags())
	return cmd
}

func (c *cli) gate(ctx context.Context, args []string, f *gateFlags) error {
	baseline, err := f.load()
	if err != nil {
		return err
	}
	var b *batch
	if f.results != "" {
		b, err = c.storedRuns(args, f)
	} else {
		b, err = c.gateRuns(ctx, args, f, baseline)
	}
	if err != nil {
		return err
	}
	if f.update {
		return c.updateBaseline(f, b)
	}
	v := baseline.Gate(b.runs)
	if b.unfinished != nil {
		v = &bench.Verdict{Unfinished: b.file().Unfinished, Cases: v.Cases, Regressions: []bench.Difference{}, Improvements: []bench.Difference{}, Notes: []string{}}
	}
	err = b.writeGateFiles(v)
	b.close() // before a closed pipe can end the process
	if err := errors.Join(err, c.tellGate(f.output, v, b), b.unfinished); err != nil || v.Passed {
		return err
	}
	switch {
	case len(failures(b.runs)) > 0:
	case len(baseline.NotRun(b.runs)) > 0:
		c.note("if this is meant, accept it by running the same command with --update; add --prune to drop the cases that were not run")
	default:
		c.note("if this is meant, accept it by running the same command with --update")
	}
	return exitFailed
}

func (c *cli) updateBaseline(f *gateFlags, b *batch) error {
	err := errors.Join(b.writeFiles(), b.unfinished)
	if b.close(); err != nil {
		return err
	}
	if failed := failures(b.runs); len(failed) > 0 {
		if err := f.output.write(c.stdout, results.File{Runs: failed}, b.replayOf); err != nil {
			return err
		}
		c.note("%s was not written, as runs that fail their checks make no baseline", f.baseline)
		return exitFailed
	}
	baseline, err := f.load() // again, for what another command has merged into it during the runs
	if err != nil {
		return err
	}
	others := baseline.NotRun(b.runs)
	if f.prune {
		baseline.Prune(b.runs)
	}
	if err := baseline.Update(b.runs); err != nil {
		return err
	}
	if err := writeFile(f.baseline, baseline.Write); err != nil {
		return err
	}
	c.note("wrote %s: %s", f.baseline, results.Count(len(results.Groups(b.runs)), "case"))
	switch {
	case len(others) == 0:
	case f.prune:
		c.note("dropped %s: %s", results.Count(len(others), "case"), firstFew(others))
	default:
		c.note("kept %s that did not run, which --prune would drop: %s", results.Count(len(others), "case"), firstFew(others))
	}
	return nil
}

func firstFew(names []string) string {
	const listed = 10
	if more := len(names) - listed; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:listed], ", "), more)
	}
	return strings.Join(names, ", ")
}

func failures(runs []*sim.Result) []*sim.Result {
	return slices.DeleteFunc(slices.Clone(runs), func(r *sim.Result) bool { return r.Passed })
}

// files gives what the gate reads, scenarios apart, and what it writes.
func (f *gateFlags) files() (inputs, []output) {
	if f.update {
		return inputsAt(f.results), append(f.outputs(), output{flag: "--baseline", path: f.baseline})
	}
	return inputsAt(f.results, f.baseline), f.outputs()
}

// load reads the baseline even for --update, which merges into it, and must
// not overwrite what it cannot read.
func (f *gateFlags) load() (*bench.Baseline, error) {
	if f.baseline == "" {
		return nil, input.Errorf("gate needs --baseline FILE")
	}
	if f.prune && !f.update {
		return nil, input.Errorf("--prune changes the baseline, so it needs --update")
	}
	data, err := readStored(f.baseline)
	switch {
	case errors.Is(err, fs.ErrNotExist) && f.update:
		return &bench.Baseline{}, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w; add --update to write it", err)
	case err != nil:
		return nil, err
	}
	return bench.ReadBaseline(f.baseline, data)
}

// storedRuns gives --results as a batch that has no tasks, and no files of its own.
func (c *cli) storedRuns(args []string, f *gateFlags) (*batch, error) {
	forRuns := []string{"scenario", "variant", "set", "seed", "seeds", "trace", "verify", "backend", "parallel"}
	if len(args) > 0 || slices.ContainsFunc(forRuns, f.set.Changed) {
		return nil, input.Errorf("--results runs nothing, so it takes neither scenarios nor the flags of run")
	}
	read, written := f.files()
	if err := c.guard(read, nil, written...); err != nil {
		return nil, err
	}
	file, err := readResults(f.results)
	if err != nil {
		return nil, err
	}
	switch pos := (input.Pos{File: f.results}); {
	case file.Shard != nil && file.Shard.Count > 1:
		return nil, pos.Errorf("it is one shard; merge them all first")
	case file.Unfinished > 0 || len(file.Runs) == 0:
		return nil, pos.Errorf("its runs did not all finish")
	case file.Partial():
		return nil, pos.Errorf("its runs are partial: they were stopped early by --until")
	}
	c.interrupts.cleanUpFirst()
	return &batch{plan: &plan{runFlags: &f.runFlags}, runs: file.Runs}, nil
}

func (c *cli) gateRuns(ctx context.Context, args []string, f *gateFlags, baseline *bench.Baseline) (*batch, error) {
	p, err := c.plan(args, &f.runFlags, func(t task) (int64, int) {
		first, count := f.seedsOf(t)
		storedFirst, storedCount := baseline.SeedsOf(t.Source.Name, t.Variant, t.Set)
		// Seed 1 is taken for unsaid, so that a scenario that gets a seed of its own keeps it.
		if storedFirst != nil && *storedFirst != 1 && !f.set.Changed("seed") {
			first = *storedFirst
		}
		if storedCount > 0 && !f.set.Changed("seeds") {
			count = storedCount
		}
		return first, count
	})
	if err != nil {
		return nil, err
	}
	read, written := f.files()
	if err := c.guardScenarios(args, p.cases, read, written...); err != nil {
		return nil, err
	}
	return c.carryOut(ctx, p)
}

func (c *cli) tellGate(output format, v *bench.Verdict, b *batch) error {
	var err error
	switch output {
	case formatJSON:
		err = results.Encode(c.stdout, struct {
			results.Header
			*bench.Verdict
		}{results.Header{APIVersion: results.APIVersion, Kind: "Gate"}, v})
	case formatMarkdown:
		err = reports.GateMarkdown(c.stdout, v)
	default:
		err = reports.GateTable(c.stdout, v)
	}
	if failed := failures(b.runs); output != formatJSON && len(failed) > 0 {
		err = errors.Join(err, c.print("\n"), output.write(c.stdout, results.File{Runs: failed}, b.replayOf))
	}
	return err
}
