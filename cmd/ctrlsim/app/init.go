package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/internal/scaffold"
)

func initCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:   "init [dir]",
		Short: "Write a harness, a first scenario and a test for a kubebuilder project",
		Long: "Write a harness, a first scenario and a test for the kubebuilder project in dir, or in the current folder.\n" +
			"What cannot be worked out is marked TODO. No file is overwritten.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := "."
			if len(args) > 0 {
				dir = args[0]
			}
			if err := writeScaffold(cmd.Context(), c, dir); err != nil {
				return fmt.Errorf("init %s: %w", dir, err)
			}
			return nil
		},
	}
}

func writeScaffold(ctx context.Context, c *cli, dir string) error {
	project := &notingFS{FS: os.DirFS(dir)}
	s, err := scaffold.For(ctx, project)
	if err != nil {
		return err
	}
	if err := c.guard(project.opened, nil); err != nil {
		return err
	}
	c.interrupts.cleanUpFirst()
	if err := s.Write(dir); err != nil {
		return err
	}
	text := "found " + strings.Join(s.Found, ", ") + "\n"
	for _, f := range s.Files {
		text += "wrote " + filepath.Join(dir, f.Path) + "\n"
	}
	for _, note := range s.Notes {
		text += "to do: " + note + "\n"
	}
	return c.print(text + "next, at the module's root:\n  go mod tidy\n  go test ./" + scaffold.Folder + "\n")
}
