package app

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/internal/explore"
	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/internal/trace"
)

func (r searched) coverageText() string {
	text := fmt.Sprintf("explored %s: %s on %s, %d with several faults\n", printable.Line(r.Case),
		results.Count(r.Runs, "run"), results.Count(r.Seeds, "seed"), r.Combinations)
	for _, p := range r.Points {
		text += fmt.Sprintf("  %d of %s", p.Skipped+p.Tried, results.Count(p.Total, printable.Line(string(p.Family))+" point"))
		if p.Skipped > 0 {
			text += fmt.Sprintf(", %d of them left to an earlier search", p.Skipped)
		}
		if p.Idle > 0 {
			text += fmt.Sprintf(", at %d of which the fault did not fire", p.Idle)
		}
		text += "\n"
	}
	if r.Repeats > 0 {
		text += fmt.Sprintf("  %d of %s of those points, for other objects or at other times\n", r.RepeatsTried, results.Count(r.Repeats, "repeat"))
	}
	if r.Further > 0 {
		text += fmt.Sprintf("  %s; in %d of all runs with faults the controller went a new way\n", results.Count(r.Further, "further run"), r.Novel)
	}
	if r.Surveyed > 0 {
		text += fmt.Sprintf("  no points after %s, by when the run had made too many calls to follow\n", trace.Clock(r.Surveyed))
	}
	if len(r.Strangers) > 0 {
		text += "  no points on " + printable.Line(strings.Join(r.Strangers, ", ")) + ", for which the scenario applies no CRD\n"
	}
	if len(r.Omitted) > 0 && r.Runs > 1 {
		text += "left out where faults are added:\n"
		for _, o := range r.Omitted {
			if o.Part != "" {
				o.Check += ", only its part `" + o.Part + "`"
			}
			text += "  " + printable.Line(o.Check+": "+o.Reason) + "\n"
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(r.Warnings)) {
		text += fmt.Sprintf("warning: finding %s in %s; `findings: {%[1]s: fail}` makes it a find\n", printable.Line(kind), results.Count(r.Warnings[kind], "run"))
	}
	for _, doubt := range slices.Sorted(maps.Keys(r.Doubts)) {
		text += fmt.Sprintf("warning: in %s, %s\n", results.Count(r.Doubts[doubt], "run"), printable.Line(doubt))
	}
	return text
}

// goOn gives the command that continues a search.
func (x *exploration) goOn(t task, r *explore.Report, given func(flag string) bool) string {
	words := x.arguments(t, r.Next, given)
	if given("runs") {
		words = append(words, "--runs", fmt.Sprint(x.runs))
	}
	if given("time") {
		words = append(words, "--time", x.time.String())
	}
	if x.out != "" {
		words = append(words, "--out", x.out)
	}
	return commandLine("explore", words...)
}

func nothingFound(c explore.Coverage) string {
	var parts []string
	total, tried, left := 0, 0, 0
	for _, p := range c.Points {
		if total, tried, left = total+p.Total, tried+p.Tried, left+p.Left(); p.Left() > 0 {
			parts = append(parts, fmt.Sprint(p.Left(), " ", printable.Line(string(p.Family))))
		}
	}
	if left > 0 {
		return fmt.Sprintf("nothing found so far, with %d of %s left: %s", left, results.Count(total, "point"), strings.Join(parts, ", "))
	}
	return fmt.Sprintf("nothing found at %s and in %s; no point is left", results.Count(tried, "point"), results.Count(c.Further, "further run"))
}

// arguments gives the words that make the same plan again, from a place on.
func (x *exploration) arguments(t task, from int, given func(flag string) bool) []string {
	words := t.arguments()
	if given("faults") {
		words = append(words, "--faults", strings.Join(x.faults, ","))
	}
	if given("heal") {
		words = append(words, "--heal", x.heal)
	}
	if x.noScripted {
		words = append(words, "--no-scripted-faults")
	}
	for _, name := range x.ignore {
		words = append(words, "--ignore", name)
	}
	if x.shard != "" {
		words = append(words, "--shard", x.shard)
	}
	if from > 0 {
		words = append(words, "--from", fmt.Sprint(from))
	}
	return words
}
