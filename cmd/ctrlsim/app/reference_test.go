package app_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/internal/golden"
)

const rewriteReference = "go test ./cmd/ctrlsim/app -run Reference -rewrite"

const referenceIntro = `# Commands and flags

<!-- Generated from the help texts by: ` + rewriteReference + ` -->

This page lists every command and flag, as ~ctrlsim COMMAND --help~ does. [The command line](cli.md) explains how arguments are resolved, the output formats and the exit codes. [The glossary](glossary.md) defines the terms. ~ctrlsim completion --help~ shows how to set up shell completion.

`

func TestReferenceIsCurrent(t *testing.T) {
	const name = "../../../docs/commands.md"
	var index, sections strings.Builder
	index.WriteString(strings.ReplaceAll(referenceIntro, "~", "`") + "| Command | Purpose |\n|---|---|\n")
	for _, cmd := range app.Root().Commands() {
		if cmd.Short == "" {
			t.Errorf("%s has no description", cmd.Name())
		}
		fmt.Fprintf(&index, "| [`%s`](#%[1]s) | %s |\n", cmd.Name(), cmd.Short)
		sections.WriteString(commandSection(t, cmd))
	}
	golden.File(t, name, index.String()+sections.String())
}

func commandSection(t *testing.T, cmd *cobra.Command) string {
	about := cmd.Long
	if about == "" {
		about = cmd.Short + "."
	}
	section := fmt.Sprintf("\n## %s\n\n```text\n%s\n```\n\n%s\n", cmd.Name(), cmd.UseLine(), markCode(about))
	if cmd.HasFlags() {
		section += "\n| Flag | Default | Description |\n|---|---|---|\n"
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Usage == "" {
			t.Errorf("%s --%s has no description", cmd.Name(), f.Name)
			return
		}
		section += flagRow(f)
	})
	return section
}

func flagRow(f *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(f)
	name := strings.TrimSpace("--" + f.Name + " " + value)
	if f.Shorthand != "" {
		name = "-" + f.Shorthand + ", " + name
	}
	// A default that is worked out later is given in words, at the end of the usage.
	usage, otherwise, _ := strings.Cut(usage, " (default: ")
	otherwise = strings.TrimSuffix(otherwise, ")")
	if !slices.Contains([]string{"", "0", "false", "[]"}, f.DefValue) {
		otherwise = "`" + f.DefValue + "`"
	}
	return fmt.Sprintf("| `%s` | %s | %s. |\n", name, otherwise, markCode(strings.ToUpper(usage[:1])+usage[1:]))
}

// code matches what a help text cannot mark up: flags, assignments and paths.
var code = regexp.MustCompile(`run -o json|--[a-z-]+|\w+=[\w,]*\w|\w+(/\w+)+`)

func markCode(text string) string { return code.ReplaceAllString(text, "`$0`") }
