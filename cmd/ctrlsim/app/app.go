// Package app is the ctrlsim command line, for a binary of your own:
//
//	func main() { app.Main(harness.System()) }
package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/internal/atomicfile"
	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Main runs the command line over the given systems, and exits. The binary
// starts itself again for each run, so whatever main does before it calls Main
// is done once for each run too.
func Main(systems ...sim.System) {
	supervise.Serve(systems...)
	c := &cli{systems: systems, stdout: printable.Writer(os.Stdout), stderr: printable.Writer(os.Stderr)}
	ctx := c.interrupts.listen(func() {
		c.note("%v", errInterrupted)
		os.Exit(int(exitUnfinished))
	})
	os.Exit(c.execute(ctx, os.Args[1:]))
}

// cli is what all commands share. Its streams escape control characters.
type cli struct {
	systems        systems
	stdout, stderr io.Writer
	interrupts     interrupts
}

func (c *cli) commands() []*cobra.Command {
	return []*cobra.Command{
		runCommand(c),
		listCommand(c),
		validateCommand(c),
		exploreCommand(c),
		explainCommand(c),
		compareCommand(c),
		gateCommand(c),
		mergeCommand(c),
		schemaCommand(c),
		initCommand(c),
		goCommand(c),
		versionCommand(c),
	}
}

// The exit codes. A command that returns an error matching sim.ErrBadInput
// exits with exitBadInput, and one that returns any other with exitUnfinished.
const (
	exitFailed     exitCode = 1
	exitBadInput   exitCode = 2
	exitUnfinished exitCode = 3
)

// exitCode is an error that has already been told to the user.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// root returns the whole tree of commands, from which docs/commands.md is generated too.
func (c *cli) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "ctrlsim",
		Short: "Replay scenarios against Kubernetes controllers on a virtual clock",
		Long: "Replay scenarios against Kubernetes controllers on a virtual clock.\n\n" +
			"Exit codes: 0 all as expected, 1 a check failed, 2 bad input, 3 the simulator could not finish.",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(c.commands()...)
	return root
}

func (c *cli) execute(ctx context.Context, args []string) int {
	root, understood := c.root(), false
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }
	root.SetArgs(args)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	spare := stdoutIsSpare()
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	c.note("%s", input.ShortLines(err.Error()))
	if !understood {
		c.note("See '%s --help'.", cmd.CommandPath())
	}
	code := exitUnfinished
	if !understood || errors.Is(err, sim.ErrBadInput) {
		code = exitBadInput
	}
	if spare && printsMarkdown(cmd) {
		_ = c.print(errorMarkdown(cmd, code, err)) // standard error has it too
	}
	return int(code)
}

// note writes a line to standard error, where a failure to write has nowhere to go.
func (c *cli) note(format string, args ...any) { _, _ = fmt.Fprintf(c.stderr, format+"\n", args...) }

// print writes to standard output.
func (c *cli) print(text string) error {
	_, err := io.WriteString(c.stdout, text)
	return err
}

// writeFile is for a command that has nothing else to clean up: an interrupt waits for the one file.
func (c *cli) writeFile(path string, fill func(io.Writer) error) (err error) {
	if atomicfile.InPlace(path) { // its reader may never come
		return writeFile(path, fill)
	}
	c.interrupts.after(func() { err = writeFile(path, fill) })
	return err
}
