package reports

import (
	"fmt"
	"io"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Markdown writes what Table does, for a pull request or a job's summary.
func Markdown(w io.Writer, runs []*sim.Result, replay Replay) error {
	var b strings.Builder
	fmt.Fprintf(&b, "**%s**\n", tally(runs))
	for _, s := range summarize(runs) {
		fmt.Fprintf(&b, "\n### %s (%s)\n\n%s", printable.Markdown(s.scenario), printable.Markdown(s.seeds), printable.MarkdownTable(s.rows))
		found := ""
		for _, g := range s.groups {
			found += findings(g)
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
