package app

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/printable"
)

// errorMarkdown words the error that ended a command, for a job's summary that would otherwise be empty.
func errorMarkdown(cmd *cobra.Command, code exitCode, err error) string {
	what := "could not finish"
	if code == exitBadInput {
		what = "was given bad input"
	}
	return fmt.Sprintf("\n**%s %s**\n\n%s", cmd.CommandPath(), what, printable.MarkdownBlock(input.ShortLines(err.Error())))
}

func printsMarkdown(cmd *cobra.Command) bool {
	output, dump := cmd.Flags().Lookup("output"), cmd.Flags().Lookup("dump")
	return output != nil && output.Value.String() == string(formatMarkdown) && (dump == nil || dump.Value.String() != "true")
}

// stdoutIsSpare reports whether an error may be repeated on standard output. It may not where it would
// show twice, nor in a file that has content: a command can fail before it knows that file for one of its inputs.
func stdoutIsSpare() bool {
	out, err := os.Stdout.Stat()
	if err != nil || out.Mode().IsRegular() && out.Size() > 0 {
		return false
	}
	errs, err := os.Stderr.Stat()
	return err != nil || !os.SameFile(out, errs)
}
