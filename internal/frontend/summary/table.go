package summary

import (
	"fmt"
	"io"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Table writes runs for a terminal. Replay, unless it is nil, gives the command that repeats a run.
func Table(w io.Writer, runs []*sim.Result, replay func(*sim.Result) string) error {
	var b, stories strings.Builder
	for _, s := range Of(runs) {
		fmt.Fprintf(&b, "%s (%s)\n%s", printable.Line(s.Name), s.seeds, printable.Indent("  ", printable.Columns(s.rows)))
		found := ""
		for _, g := range s.Groups {
			found += Findings(g)
			if text := failures(g, replay); text != "" {
				stories.WriteString("\n" + text)
			}
		}
		if found != "" {
			b.WriteString("\n" + printable.Indent("  ", found))
		}
		b.WriteString("\n")
	}
	_, err := io.WriteString(w, b.String()+tally(runs)+"\n"+stories.String())
	return err
}

// Markdown writes what Table does, as Markdown.
func Markdown(w io.Writer, runs []*sim.Result, replay func(*sim.Result) string) error {
	var b strings.Builder
	fmt.Fprintf(&b, "**%s**\n", tally(runs))
	for _, s := range Of(runs) {
		fmt.Fprintf(&b, "\n### %s (%s)\n\n%s", printable.Markdown(s.Name), printable.Markdown(s.seeds), printable.MarkdownTable(s.rows))
		found := ""
		for _, g := range s.Groups {
			found += Findings(g)
			if text := failures(g, replay); text != "" {
				b.WriteString("\n" + printable.MarkdownBlock(text))
			}
		}
		if found != "" {
			b.WriteString("\n<details><summary>Findings</summary>\n\n" + printable.MarkdownBlock(found) + "\n</details>\n")
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}
