package reports

import (
	"io"
	"slices"

	"github.com/ctrlsim/ctrlsim/bench"
	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/internal/results"
)

// GateTable writes a gate's verdict for a terminal.
func GateTable(w io.Writer, v *bench.Verdict) error {
	_, err := io.WriteString(w, gateHeading(v)+"\n"+lines("  ", printable.Line, gateLines(v)))
	return err
}

// GateMarkdown writes a gate's verdict for a pull request.
func GateMarkdown(w io.Writer, v *bench.Verdict) error {
	text := "**" + gateHeading(v) + "**\n"
	if all := gateLines(v); len(all) > 0 {
		text += "\n" + lines("- ", printable.Markdown, all)
	}
	_, err := io.WriteString(w, text)
	return err
}

func gateHeading(v *bench.Verdict) string {
	if v.Passed {
		return "gate passed: no regression in " + results.Count(v.Cases, "case")
	}
	return "gate FAILED: " + results.Count(len(v.Regressions), "regression") + " in " + results.Count(v.Cases, "case")
}

func gateLines(v *bench.Verdict) []string {
	tell := func(lead string, differences []bench.Difference) (texts []string) {
		for _, d := range differences {
			texts = append(texts, lead+caseName(d.Scenario, d.Variant, d.Set)+": "+d.Message)
		}
		return texts
	}
	all := slices.Concat(tell("regression: ", v.Regressions), tell("improved: ", v.Improvements))
	for _, note := range v.Notes {
		all = append(all, "note: "+note)
	}
	return all
}
