package app

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ctrlsim/ctrlsim/bench"
	"github.com/ctrlsim/ctrlsim/internal/duration"
	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/reports"
)

func compareCommand(c *cli) *cobra.Command {
	var output format
	cmd := &cobra.Command{
		Use:   "compare BEFORE.json AFTER.json",
		Short: "Show how each metric changed between two results files",
		Long: "Show how each metric changed between two files written by run -o json. Runs are paired by\n" +
			"scenario, variant, params and seed.",
		Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error { return compare(c, args, output) },
	}
	output.register(cmd.Flags())
	return cmd
}

func compare(c *cli, paths []string, output format) error {
	if err := c.guard(inputsAt(paths...), nil); err != nil {
		return err
	}
	var files []*results.File
	var notes []string
	for _, path := range paths {
		file, err := readResults(path)
		if err != nil {
			return err
		}
		if file.Unfinished > 0 {
			notes = append(notes, fmt.Sprintf("%s is incomplete: %s did not finish", path, results.Count(file.Unfinished, "run")))
		}
		if file.Until != "" {
			notes = append(notes, fmt.Sprintf("the runs of %s were stopped at %s", path, file.Until))
		}
		files = append(files, file)
	}
	if !sameEnd(files[0], files[1]) {
		return input.Errorf("%s is %s, and %s is %s; compare runs of the same length", paths[0], extent(files[0]), paths[1], extent(files[1]))
	}
	comparison := bench.Compare(files[0].Runs, files[1].Runs)
	if comparison.Notes = append(comparison.Notes, notes...); len(comparison.Cases) == 0 {
		comparison.Notes = append(comparison.Notes, "the two files have no run in common")
	}
	switch output {
	case formatJSON:
		return results.Encode(c.stdout, struct {
			results.Header
			*bench.Comparison
		}{results.Header{APIVersion: results.APIVersion, Kind: "Comparison"}, comparison})
	case formatMarkdown:
		return reports.ComparisonMarkdown(c.stdout, comparison)
	}
	return reports.ComparisonTable(c.stdout, comparison)
}

// sameEnd reports whether the runs of two files are all whole, or were stopped at the same time.
func sameEnd(a, b *results.File) bool {
	x, errX := duration.Parse(a.Until)
	y, errY := duration.Parse(b.Until)
	return !a.Partial() && !b.Partial() || errX == nil && errY == nil && x == y
}

func extent(f *results.File) string {
	switch {
	case f.Until != "":
		return "partial, stopped at " + f.Until
	case f.Partial():
		return "partial"
	}
	return "whole"
}
