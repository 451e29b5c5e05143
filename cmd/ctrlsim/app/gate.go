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

// gate is the command of that name, with its flags.
type gate struct {
	*cli
	runFlags
	baseline, results string
	update, prune     bool
}

func gateCommand(c *cli) *cobra.Command {
	g := &gate{cli: c}
	cmd := &cobra.Command{
		Use:   "gate --baseline FILE [name, file or folder]...",
		Short: "Run the scenarios and fail on a regression against a baseline",
		Long: "Run the scenarios and fail on a regression against a baseline. Unless --seed or --seeds is\n" +
			"given, each variant runs with the seeds that the baseline records for it.",
		RunE: func(cmd *cobra.Command, args []string) error { return g.run(cmd.Context(), args) },
	}
	cmd.Flags().StringVar(&g.baseline, "baseline", "", "the baseline `file` to compare with, or to write with --update; required")
	cmd.Flags().BoolVar(&g.update, "update", false, "accept the results and merge them into the baseline")
	cmd.Flags().BoolVar(&g.prune, "prune", false, "with --update, drop the baseline's cases that were not run")
	cmd.Flags().StringVar(&g.results, "results", "", "take the results from this JSON `file`, written by run or merge, instead of running the scenarios")
	g.register(cmd.Flags())
	return cmd
}

func (g *gate) run(ctx context.Context, args []string) error {
	baseline, err := g.load()
	if err != nil {
		return err
	}
	var b *batch
	if g.results != "" {
		b, err = g.storedRuns(args)
	} else {
		b, err = g.freshRuns(ctx, g.systems.orProject(args), baseline)
	}
	if err != nil {
		return err
	}
	if g.update {
		return g.updateBaseline(b)
	}
	v := baseline.Gate(b.runs)
	if b.unfinished != nil {
		v = &bench.Verdict{Unfinished: b.file().Unfinished, Cases: v.Cases, Regressions: []bench.Difference{}, Improvements: []bench.Difference{}, Notes: []string{}}
	}
	err = b.writeGateFiles(v)
	b.close() // before a closed pipe can end the process
	if err := errors.Join(err, g.tell(v, b), b.unfinished); err != nil || v.Passed {
		return err
	}
	switch {
	case len(failures(b.runs)) > 0:
	case len(baseline.NotRun(b.runs)) > 0:
		g.note("if this is meant, accept it by running the same command with --update; add --prune to drop the cases that were not run")
	default:
		g.note("if this is meant, accept it by running the same command with --update")
	}
	return exitFailed
}

func (g *gate) updateBaseline(b *batch) error {
	err := errors.Join(b.writeFiles(), b.unfinished)
	if b.close(); err != nil {
		return err
	}
	if failed := failures(b.runs); len(failed) > 0 {
		if err := g.output.write(g.stdout, results.File{Runs: failed}, b.replayOf); err != nil {
			return err
		}
		g.note("%s was not written, as runs that fail their checks make no baseline", g.baseline)
		return exitFailed
	}
	baseline, err := g.load() // again, for what another command has merged into it during the runs
	if err != nil {
		return err
	}
	others := baseline.NotRun(b.runs)
	if g.prune {
		baseline.Prune(b.runs)
	}
	if err := baseline.Update(b.runs); err != nil {
		return err
	}
	if err := writeFile(g.baseline, baseline.Write); err != nil {
		return err
	}
	g.note("wrote %s: %s", g.baseline, results.Count(len(results.Groups(b.runs)), "case"))
	switch {
	case len(others) == 0:
	case g.prune:
		g.note("dropped %s: %s", results.Count(len(others), "case"), firstFew(others))
	default:
		g.note("kept %s that did not run, which --prune would drop: %s", results.Count(len(others), "case"), firstFew(others))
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
func (g *gate) files() (inputs, []output) {
	if g.update {
		return inputsAt(g.results), append(g.outputs(), output{flag: "--baseline", path: g.baseline})
	}
	return inputsAt(g.results, g.baseline), g.outputs()
}

// load reads the baseline even for --update, which merges into it, and must
// not overwrite what it cannot read.
func (g *gate) load() (*bench.Baseline, error) {
	if g.baseline == "" {
		return nil, input.Errorf("gate needs --baseline FILE")
	}
	if g.prune && !g.update {
		return nil, input.Errorf("--prune changes the baseline, so it needs --update")
	}
	data, err := readStored(g.baseline)
	switch {
	case errors.Is(err, fs.ErrNotExist) && g.update:
		return &bench.Baseline{}, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w; add --update to write it", err)
	case err != nil:
		return nil, err
	}
	return bench.ReadBaseline(g.baseline, data)
}

// storedRuns gives --results as a batch that has no tasks, and no files of its own.
func (g *gate) storedRuns(args []string) (*batch, error) {
	forRuns := []string{"scenario", "variant", "set", "seed", "seeds", "trace", "verify", "backend", "parallel"}
	if len(args) > 0 || slices.ContainsFunc(forRuns, g.set.Changed) {
		return nil, input.Errorf("--results runs nothing, so it takes neither scenarios nor the flags of run")
	}
	read, written := g.files()
	if err := g.guard(read, nil, written...); err != nil {
		return nil, err
	}
	file, err := readResults(g.results)
	if err != nil {
		return nil, err
	}
	switch pos := (input.Pos{File: g.results}); {
	case file.Shard != nil && file.Shard.Count > 1:
		return nil, pos.Errorf("it is one shard; merge them all first")
	case file.Unfinished > 0 || len(file.Runs) == 0:
		return nil, pos.Errorf("its runs did not all finish")
	case file.Partial():
		return nil, pos.Errorf("its runs are partial: they were stopped early by --until")
	}
	g.interrupts.cleanUpFirst()
	return &batch{plan: &plan{runFlags: &g.runFlags}, runs: file.Runs}, nil
}

func (g *gate) freshRuns(ctx context.Context, args []string, baseline *bench.Baseline) (*batch, error) {
	p, err := g.plan(g.systems, args, func(t task) (int64, int) {
		first, count := g.seedsOf(t)
		storedFirst, storedCount := baseline.SeedsOf(t.Source.Name, t.Variant, t.Set)
		// Seed 1 is taken for unsaid, so that a scenario that gets a seed of its own keeps it.
		if storedFirst != nil && *storedFirst != 1 && !g.set.Changed("seed") {
			first = *storedFirst
		}
		if storedCount > 0 && !g.set.Changed("seeds") {
			count = storedCount
		}
		return first, count
	})
	if err != nil {
		return nil, err
	}
	read, written := g.files()
	if err := g.guardScenarios(args, p.cases, read, written...); err != nil {
		return nil, err
	}
	return p.carryOut(ctx, g.cli)
}

func (g *gate) tell(v *bench.Verdict, b *batch) error {
	var err error
	switch g.output {
	case formatJSON:
		err = results.Encode(g.stdout, struct {
			results.Header
			*bench.Verdict
		}{results.Header{APIVersion: results.APIVersion, Kind: "Gate"}, v})
	case formatMarkdown:
		err = reports.GateMarkdown(g.stdout, v)
	default:
		err = reports.GateTable(g.stdout, v)
	}
	if failed := failures(b.runs); g.output != formatJSON && len(failed) > 0 {
		err = errors.Join(err, g.print("\n"), g.output.write(g.stdout, results.File{Runs: failed}, b.replayOf))
	}
	return err
}
