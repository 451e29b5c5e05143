package app

import (
	"github.com/spf13/cobra"

	"github.com/ctrlsim/ctrlsim/sim"
)

func schemaCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of scenario files, for editors",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return c.print(string(sim.Schema())) },
	}
}
