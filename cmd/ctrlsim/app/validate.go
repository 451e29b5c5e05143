package app

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
)

func validateCommand(c *cli) *cobra.Command {
	var s selection
	cmd := &cobra.Command{
		Use:   "validate [name, file or folder]...",
		Short: "Check every variant of the scenarios without running them",
		Long: "Check every variant of the scenarios without running them. To find bad config keys and invalid\n" +
			"objects, it calls the System's Setup and applies the steps at 0s, but lets no virtual time pass.",
		RunE: func(cmd *cobra.Command, args []string) error {
			return validate(cmd.Context(), c, c.systems.orProject(args), s)
		},
	}
	s.register(cmd.Flags(), "call Setup only for the variant with this `name`; may be repeated")
	return cmd
}

func validate(ctx context.Context, c *cli, args []string, s selection) error {
	tasks, err := s.cases(c.systems, args)
	if err := c.guardScenarios(args, tasks, nil); err != nil {
		return err
	}
	c.interrupts.cleanUpFirst()
	errs, refused := []error{err}, map[string]bool{}
	for a := range supervise.InOrder(ctx, runtime.GOMAXPROCS(0), slices.Values(tasks), setUp) {
		if a.Err != nil && !refused[a.Source.Name] {
			errs, refused[a.Source.Name] = append(errs, inRun(a.key(), a.Err)), true
		}
	}
	if ctx.Err() != nil {
		return errInterrupted
	}
	text := ""
	for _, t := range slices.CompactFunc(tasks, func(a, b task) bool { return a.Source.Name == b.Source.Name }) {
		if !refused[t.Source.Name] {
			text += fmt.Sprintf("%s: ok, %s\n", t.Source.Name, results.Count(len(t.choice.Variants()), "variant"))
		}
	}
	return errors.Join(append(errs, c.print(text))...)
}

// setUp makes a run that ends at the moment when it begins.
func setUp(ctx context.Context, t task) attempt {
	t.Until = new(time.Duration)
	return attempt{t, supervise.Run(ctx, t.Job)}
}
