package app

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ctrlsim/ctrlsim/internal/results"
)

func (c *cli) validateCommand() *cobra.Command {
	var s selection
	cmd := &cobra.Command{
		Use:   "validate [name, file or folder]...",
		Short: "Check every variant of the scenarios without running them",
		RunE:  func(_ *cobra.Command, args []string) error { return c.validate(args, s) },
	}
	s.register(cmd.Flags(), "apply --set only to the variants of this `name`")
	return cmd
}

func (c *cli) validate(args []string, s selection) error {
	tasks, err := c.cases(args, s)
	text := ""
	for _, t := range slices.CompactFunc(tasks, func(a, b task) bool { return a.Source.Name == b.Source.Name }) {
		text += fmt.Sprintf("%s: ok, %s\n", t.Source.Name, results.Count(len(t.choice.Variants()), "variant"))
	}
	return errors.Join(err, c.print(text))
}
