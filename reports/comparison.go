package reports

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/ctrlsim/ctrlsim/bench"
	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/printable"
)

// maxUnpaired bounds the runs without a partner that are named for each side. JSON has them all.
const maxUnpaired = 20

// ComparisonTable writes a comparison for a terminal.
func ComparisonTable(w io.Writer, c *bench.Comparison) error {
	parts := comparisonCaveats(c)
	for _, one := range c.Cases {
		parts = append(parts, printable.Line(caseHeading(one))+"\n"+printable.Indent("  ", printable.Columns(changeRows(one))))
	}
	if remarks := comparisonRemarks(c); len(remarks) > 0 {
		parts = append(parts, lines("", printable.Line, remarks))
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}

// ComparisonMarkdown writes a comparison for a pull request.
func ComparisonMarkdown(w io.Writer, c *bench.Comparison) error {
	parts := comparisonCaveats(c)
	for _, one := range c.Cases {
		parts = append(parts, "### "+printable.Markdown(caseHeading(one))+"\n\n"+printable.MarkdownTable(changeRows(one)))
	}
	if remarks := comparisonRemarks(c); len(remarks) > 0 {
		parts = append(parts, lines("- ", printable.Markdown, remarks))
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}

func comparisonCaveats(c *bench.Comparison) []string {
	if c.Partial {
		return []string{"These results are partial: runs were stopped before their end.\n"}
	}
	return nil
}

func lines(prefix string, escape func(string) string, texts []string) string {
	var b strings.Builder
	for _, text := range texts {
		b.WriteString(prefix + escape(text) + "\n")
	}
	return b.String()
}

func caseName(scenario, variant string, set map[string]string) string {
	return results.Case{Scenario: scenario, Variant: variant, Set: results.SetText(set)}.String()
}

func caseHeading(c bench.CaseComparison) string {
	text := caseName(c.Scenario, c.Variant, c.Set) + " (" + results.Count(c.Pairs, "seed")
	if c.Passed != [2]int{c.Pairs, c.Pairs} {
		text += fmt.Sprintf("; %d passed before, %d after", c.Passed[0], c.Passed[1])
	}
	if c.Converged != [2]int{c.Pairs, c.Pairs} && c.Converged != [2]int{} {
		text += fmt.Sprintf("; %d converged before, %d after", c.Converged[0], c.Converged[1])
	}
	return text + ")"
}

func changeRows(c bench.CaseComparison) [][]string {
	rows := [][]string{{"metric", "before p50", "p90", "after p50", "p90", "mean change", "95% interval", "verdict"}}
	for _, change := range c.Changes {
		value := func(v float64) string { return results.Format(change.Metric, v) }
		signed := func(v float64) string {
			if v > 0 {
				return "+" + value(v)
			}
			return value(v)
		}
		mean, interval, verdict := signed(change.Mean), "-", change.Verdict
		if change.Mean != 0 && change.Before.Mean != 0 {
			mean += fmt.Sprintf(" (%+.1f%%)", 100*change.Mean/math.Abs(change.Before.Mean))
		}
		if change.Interval != nil && verdict != "same" {
			interval = signed(change.Interval[0]) + " to " + signed(change.Interval[1])
		}
		if change.Pairs < c.Pairs {
			verdict += " (" + results.Count(change.Pairs, "seed") + ")"
		}
		rows = append(rows, []string{
			change.Metric, value(change.Before.P50), value(change.Before.P90), value(change.After.P50), value(change.After.P90),
			mean, interval, verdict,
		})
	}
	return rows
}

func comparisonRemarks(c *bench.Comparison) []string {
	var remarks []string
	for _, one := range c.Cases {
		if one.Pairs < bench.MinSeeds {
			remarks = append(remarks, fmt.Sprintf("too few seeds to tell a change from chance: run both sides with --seeds %d or more", bench.MinSeeds))
			break
		}
	}
	for _, note := range c.Notes {
		remarks = append(remarks, "note: "+note)
	}
	for side, names := range [][]string{c.OnlyBefore, c.OnlyAfter} {
		lead := "no partner, only " + []string{"before", "after"}[side] + ": "
		for _, name := range names[:min(len(names), maxUnpaired)] {
			remarks = append(remarks, lead+name)
		}
		if more := len(names) - maxUnpaired; more > 0 {
			remarks = append(remarks, fmt.Sprintf("%s%d more, which -o json lists", lead, more))
		}
	}
	return remarks
}
