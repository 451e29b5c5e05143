package app

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/internal/scaffold"
	"github.com/ctrlsim/ctrlsim/internal/printable"
)

func initCommand(c *cli) *cobra.Command {
	var options scaffold.Options
	cmd := &cobra.Command{
		Use:   "init [dir]",
		Short: "Write the first scenarios for an operator's project",
		Long: "Write the first scenarios for the Go module in dir, or in the current folder, into " + scaffold.Folder + ".\n" +
			"They build its main package, install it from its own manifests, and apply its samples.\n" +
			"No file is changed or replaced.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := "."
			if len(args) > 0 {
				dir = args[0]
			}
			if err := writeScaffold(cmd.Context(), c, dir, options); err != nil {
				return fmt.Errorf("init %s: %w", dir, err)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&options.Package, scaffold.PackageFlag, "", "the operator's main package, from the module's root")
	cmd.Flags().StringVar(&options.Install, scaffold.InstallFlag, "", "its kustomization, Helm chart, or folder or file of YAML, from the module's root")
	cmd.Flags().StringVar(&options.Image, scaffold.ImageFlag, "", "its image, as the install names it")
	return cmd
}

func writeScaffold(ctx context.Context, c *cli, dir string, options scaffold.Options) error {
	s, err := scaffold.For(ctx, dir, options)
	if err != nil {
		return err
	}
	if err := c.guard(inputsAt(s.Read...), nil); err != nil {
		return err
	}
	c.interrupts.cleanUpFirst()
	if err := s.Write(dir); err != nil {
		return err
	}
	text := ""
	for _, found := range s.Found {
		text += printable.Line(found) + "\n"
	}
	for _, note := range s.Notes {
		text += "note: " + printable.Line(note) + "\n"
	}
	for _, f := range s.Files {
		text += "wrote " + filepath.Join(dir, f.Path) + "\n"
	}
	var folder []string
	if filepath.Clean(dir) != "." {
		folder = append(folder, pathArgument(filepath.Join(dir, scaffold.Folder)))
	}
	return c.print(text + "next: " + commandLine("run", folder...) + "\n")
}
