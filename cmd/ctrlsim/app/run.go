package app

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
)

func runCommand(c *cli) *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run [name, file or folder]...",
		Short: "Run every variant of the scenarios and report which checks hold",
		Long: "Run every variant of the scenarios and report which checks hold. Without arguments, run the\n" +
			"scenarios in test/sim, where init writes them, or else every scenario embedded in this binary.",
		RunE: func(cmd *cobra.Command, args []string) error {
			return run(cmd.Context(), c, c.systems.orProject(args), &flags)
		},
	}
	flags.register(cmd.Flags())
	flags.registerPartial(cmd.Flags())
	return cmd
}

func run(ctx context.Context, c *cli, args []string, flags *runFlags) error {
	p, err := flags.plan(c.systems, args, flags.seedsOf)
	if err != nil {
		return err
	}
	if err := c.guardScenarios(args, p.cases, nil, flags.outputs()...); err != nil {
		return err
	}
	b, err := p.carryOut(ctx, c)
	if err != nil {
		return err
	}
	errs := []error{b.writeFiles()}
	out := c.stdout
	if flags.dump {
		errs, out = append(errs, b.writeDumps(c.stdout)), c.stderr
	}
	b.close() // before a closed pipe can end the process
	if len(b.runs) > 0 || b.unfinished == nil {
		errs = append(errs, flags.output.write(out, b.file(), b.replayOf))
	}
	if err := errors.Join(append(errs, b.unfinished)...); err != nil {
		return err
	}
	return verdict(b.runs)
}
