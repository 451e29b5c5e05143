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
		Use:   "go build|run|test [the go command's arguments]",
		Short: "Run the go command with the patched runtime",
		Long: "Run the go command with the patched runtime, in which contended locks, map order, select,\n" +
			"randomness and private HTTP clients work and repeat. Your toolchain is not changed.\n" +
			"The first build compiles every package again, which takes some minutes.",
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
