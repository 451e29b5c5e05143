package app

import (
	"errors"
	"os"
	"os/exec"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ctrlsim/ctrlsim/internal/overlay"
)

func goCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:   "go build|run|test [go arguments]",
		Short: "Run the go command with the patched Go runtime",
		Long: "Run the go command with the patched Go runtime. It makes map order, select and random numbers\n" +
			"repeatable, and lets a System use contended locks and its own HTTP transports. Your Go\n" +
			"installation is not changed. The first build compiles every package again, which takes some minutes.",
		Example:               "  ctrlsim go build -o bin/sim ./cmd/sim\n  ctrlsim go test ./...",
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && slices.Contains([]string{"-h", "--help", "help"}, args[0]) {
				return cmd.Help()
			}
			c.interrupts.cleanUpFirst()
			child, err := overlay.Command(cmd.Context(), args, c.stderr)
			if err != nil {
				return err
			}
			child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
			child.Cancel = func() error { return child.Process.Signal(os.Interrupt) } // so that go cleans up
			err = child.Run()
			if failed, ok := errors.AsType[*exec.ExitError](err); ok && failed.Exited() {
				return exitCode(failed.ExitCode())
			}
			return err
		},
	}
}
