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
		Long: "Write the first scenarios for an operator into " + scaffold.Folder + ". The operator is the Go module in the\n" +
			"given folder, or in the current one. The scenarios build its main package, install it from its\n" +
			"own manifests, and apply its samples. No existing file is changed.",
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
	cmd.Flags().StringVar(&options.Package, scaffold.PackageFlag, "", "the `path` of the operator's main package, relative to the module's root")
	cmd.Flags().StringVar(&options.Install, scaffold.InstallFlag, "", "the `path` of the kustomization, Helm chart, or YAML file or folder that installs it, relative to the module's root")
	cmd.Flags().StringVar(&options.Image, scaffold.ImageFlag, "", "the operator's `image`, as its manifests name it")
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
