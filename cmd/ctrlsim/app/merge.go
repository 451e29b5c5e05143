package app

import (
	"cmp"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/reports"
	"github.com/ctrlsim/ctrlsim/sim"
)

func mergeCommand(c *cli) *cobra.Command {
	output, junit := formatJSON, ""
	cmd := &cobra.Command{
		Use:   "merge FILE...",
		Short: "Combine the JSON results of shards",
		Long: "Combine the JSON files that run or explore printed with --shard. For run, the output and the\n" +
			"exit code are those of the same command without --shard.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return merge(c, args, output, junit) },
	}
	output.register(cmd.Flags())
	cmd.Flags().StringVar(&junit, "junit", "", "write JUnit XML to this `file`")
	return cmd
}

func merge(c *cli, paths []string, as format, junit string) error {
	if err := c.guard(inputsAt(paths...), nil, output{flag: "--junit", path: junit, kind: junitKind}); err != nil {
		return err
	}
	files := make([][]byte, len(paths))
	for i, path := range paths {
		var err error
		if files[i], err = readStored(path); err != nil {
			return err
		}
	}
	if isSearched(files[0]) {
		all, err := mergeSearches(paths, files)
		if err = cmp.Or(err, checkSearchFormat(as, junit)); err != nil {
			return err
		}
		return all.tell(c, as)
	}
	var shards []results.Named
	for i, path := range paths {
		file, err := decodeResults(path, files[i])
		if err != nil {
			return err
		}
		shards = append(shards, results.Named{Name: path, File: file})
	}
	merged, err := results.Merge(shards)
	if err != nil {
		return err
	}
	if err := c.writeFile(junit, func(w io.Writer) error { return reports.JUnit(w, merged.Runs, nil, nil) }); err != nil {
		return err
	}
	if err := as.write(c.stdout, *merged, nil); err != nil {
		return err
	}
	return verdict(merged.Runs)
}

// verdict is exitFailed if any run failed.
func verdict(runs []*sim.Result) error {
	if slices.ContainsFunc(runs, func(r *sim.Result) bool { return !r.Passed }) {
		return exitFailed
	}
	return nil
}
