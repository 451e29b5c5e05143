package reports

import (
	"fmt"
	"io"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Table writes runs for a terminal: a table for each scenario with one row a
// variant, its findings below it, and then the story of each failure.
func Table(w io.Writer, runs []*sim.Result, replay Replay) error {
	var b, stories strings.Builder
	for _, s := range summarize(runs) {
		fmt.Fprintf(&b, "%s (%s)\n%s", printable.Line(s.scenario), s.seeds, indent("  ", printable.Columns(s.rows)))
		found := ""
		for _, g := range s.groups {
			found += findings(g)
			if text := failures(g, replay); text != "" {
				stories.WriteString("\n" + text)
			}
		}
		if found != "" {
			b.WriteString("\n" + indent("  ", found))
		}
		b.WriteString("\n")
	}
	_, err := io.WriteString(w, b.String()+tally(runs)+"\n"+stories.String())
	return err
}
