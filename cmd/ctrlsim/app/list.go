package app

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/printable"
)

// listed is a scenario as `list -o json` shows it.
type listed struct {
	Name        string   `json:"name"`
	System      string   `json:"system"`
	Description string   `json:"description"`
	Variants    []string `json:"variants"`
	Params      []string `json:"params"`
}

func listCommand(c *cli) *cobra.Command {
	var output format
	cmd := &cobra.Command{
		Use:   "list [name, file or folder]...",
		Short: "List scenarios with their variants and params",
		RunE:  func(_ *cobra.Command, args []string) error { return list(c, c.systems.orProject(args), output) },
	}
	output.register(cmd.Flags())
	return cmd
}

func list(c *cli, args []string, output format) error {
	if err := c.guardScenarios(args, nil, nil); err != nil {
		return err
	}
	chosen, err := c.systems.embedded()
	if len(args) > 0 {
		chosen, err = c.systems.choose(args)
	}
	if err != nil {
		return err
	}
	all := []listed{}
	for _, s := range chosen {
		all = append(all, listed{s.Name(), s.system.Name, strings.Join(strings.Fields(s.Description()), " "), s.Variants(), append([]string{}, s.Params()...)})
	}
	if output == formatJSON {
		return results.Encode(c.stdout, all)
	}
	if len(all) == 0 {
		c.note("no scenario is embedded in this binary; its systems are: %s", strings.Join(c.systems.names(), ", "))
		return nil
	}
	rows := [][]string{{"scenario", "system", "description", "variants", "params"}}
	var paragraphs []string
	for _, s := range all {
		variants, params := strings.Join(s.Variants, ", "), strings.Join(s.Params, ", ")
		rows = append(rows, []string{s.Name, s.System, s.Description, variants, params})
		text := s.Name + " (system " + s.System + ")\n"
		if s.Description != "" {
			text += "  " + s.Description + "\n"
		}
		text += "  variants: " + variants + "\n"
		if params != "" {
			text += "  params:   " + params + "\n"
		}
		paragraphs = append(paragraphs, text)
	}
	if output == formatMarkdown {
		return c.print(printable.MarkdownTable(rows))
	}
	return c.print(strings.Join(paragraphs, "\n"))
}
