package app

import "github.com/spf13/cobra"

// Root returns the tree of commands, without any system.
func Root() *cobra.Command { return new(cli).root() }
