package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ctrlsim/ctrlsim/bench"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/results"
	"github.com/ctrlsim/ctrlsim/reports"
	"github.com/ctrlsim/ctrlsim/sim"
)

type gateFlags struct {
	runFlags
	baseline, results string
	update            bool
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
	cmd.Flags().BoolVar(&f.update, "update", false, "accept the results, and write them as the baseline")
	cmd.Flags().StringVar(&f.results, "results", "", "judge this `file` from run -o json or merge, and run nothing")
	f.register(cmd.Flags())
	return cmd
}

func (c *cli) gate(ctx context.Context, args []string, f *gateFlags) error {
	baseline, err := f.load()
	if err != nil {
		return err
	}
	var runs []*sim.Result
	var replay reports.Replay
	if f.results != "" {
		read, written := f.files()
		if err := c.guard(read, nil, written...); err != nil {
			return err
		}
		runs, err = f.storedRuns(args)
	} else {
		runs, replay, err = c.gateRuns(ctx, args, f, baseline)
	}
	if err != nil {
		return err
	}
	failed := slices.DeleteFunc(slices.Clone(runs), func(r *sim.Result) bool { return r.Passed })
	if !f.update {
		return c.tellGate(f.output, baseline.Gate(runs), failed, replay)
	}
	if len(failed) > 0 {
		if err := f.output.write(c.stdout, results.File{Runs: failed}, replay); err != nil {
			return err
		}
		c.note("%s was not written, as runs that fail their checks make no baseline", f.baseline)
		return exitFailed
	}
	baseline.Update(runs)
	if err := c.writeFile(f.baseline, baseline.Write); err != nil {
		return err
	}
	c.note("wrote %s: %s", f.baseline, results.Count(len(results.Groups(runs)), "case"))
	return nil
}

// files gives what the gate reads, scenarios apart, and what it writes.
func (f *gateFlags) files() (inputs, []output) {
	if f.update {
		return inputsAt(f.results), append(f.outputs(), output{flag: "--baseline", path: f.baseline})
	}
	return inputsAt(f.results, f.baseline), f.outputs()
}

// load reads the baseline even for --update, which keeps its rules, and must
// not overwrite what it cannot read.
func (f *gateFlags) load() (*bench.Baseline, error) {
	if f.baseline == "" {
		return nil, input.Errorf("gate needs --baseline FILE")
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

func (f *gateFlags) storedRuns(args []string) ([]*sim.Result, error) {
	forRuns := []string{"scenario", "variant", "set", "seed", "seeds", "report", "junit", "trace", "verify", "backend", "parallel"}
	if len(args) > 0 || slices.ContainsFunc(forRuns, f.set.Changed) {
		return nil, input.Errorf("--results runs nothing, so it takes neither scenarios nor the flags of run")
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
	case file.Until != "":
		return nil, pos.Errorf("its runs were stopped early by --until")
	}
	return file.Runs, nil
}

func (c *cli) gateRuns(ctx context.Context, args []string, f *gateFlags, baseline *bench.Baseline) ([]*sim.Result, reports.Replay, error) {
	first, count := baseline.Seeds()
	if count > 0 && !f.set.Changed("seeds") {
		f.seeds = count
	}
	// Seed 1 is left unsaid, so that a new scenario with a seed of its own keeps it.
	if first != nil && *first != 1 && !f.set.Changed("seed") {
		if err := f.set.Set("seed", fmt.Sprint(*first)); err != nil {
			return nil, nil, err
		}
	}
	p, err := c.plan(args, &f.runFlags)
	if err != nil {
		return nil, nil, err
	}
	read, written := f.files()
	if err := c.guardScenarios(args, p.cases, read, written...); err != nil {
		return nil, nil, err
	}
	b, err := c.carryOut(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	defer b.close()
	return b.runs, b.replayOf, errors.Join(b.writeFiles(), b.unfinished)
}

func (c *cli) tellGate(output format, v *bench.Verdict, failed []*sim.Result, replay reports.Replay) error {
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
	if output != formatJSON && len(failed) > 0 {
		err = errors.Join(err, c.print("\n"), output.write(c.stdout, results.File{Runs: failed}, replay))
	}
	if err != nil || v.Passed {
		return err
	}
	if len(failed) == 0 {
		c.note("if this is meant, accept it by running the same command with --update")
	}
	return exitFailed
}
