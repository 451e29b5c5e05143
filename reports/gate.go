package reports

import (
	"io"
	"slices"

	"github.com/ctrlsim/ctrlsim/bench"
	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/reports/internal/page"
	"github.com/ctrlsim/ctrlsim/sim"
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

// GateJUnit writes what JUnit does, and one more test case that holds the gate's verdict.
func GateJUnit(w io.Writer, v *bench.Verdict, runs []*sim.Result, replay Replay, unfinished error) error {
	test, text := junitCase{Class: "gate", Name: "no regression against the baseline"}, lines("", printable.Line, gateLines(v))
	if v.Passed {
		test.Out = gateHeading(v) + "\n" + text
	} else {
		test.Failure = &junitProblem{gateHeading(v), text}
	}
	all := runSuites(runs, replay, unfinished)
	all.add("gate", test)
	return all.write(w)
}

// GateHTML writes what HTML does, with the gate's verdict as the page's.
func GateHTML(w io.Writer, v *bench.Verdict, runs []*sim.Result, traces func(run int) (io.ReadCloser, error), caveats ...string) error {
	return page.Write(w, &page.Headline{Text: gateHeading(v), Passed: v.Passed, Lines: gateLines(v)}, runs, traces, caveats...)
}

func gateHeading(v *bench.Verdict) string {
	if v.Unfinished > 0 {
		return "gate FAILED: " + results.Count(v.Unfinished, "run") + " did not finish"
	}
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
