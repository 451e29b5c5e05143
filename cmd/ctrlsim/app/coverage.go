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
	bare := r.Runs - r.Further
	for _, p := range r.Points {
		bare -= p.Tried
	}
	text := fmt.Sprintf("explored %s: %s\n  %s without added faults\n", printable.Line(r.Case), results.Count(r.Runs, "run"), results.Count(bare, "run"))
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
	if r.Further > 0 {
		text += fmt.Sprintf("  %s after the points, %d of them with several faults\n", results.Count(r.Further, "further run"), r.Combinations)
	}
	if r.Repeats > 0 {
		text += fmt.Sprintf("  %d of %s of those points, for other objects or at other times\n", r.RepeatsTried, results.Count(r.Repeats, "repeat"))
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

// nothingFound says how far a search without a find has come, and what it could not reach.
func (r searched) nothingFound() string {
	var parts []string
	total, tried, left := 0, 0, 0
	for _, p := range r.Points {
		if total, tried, left = total+p.Total, tried+p.Tried, left+p.Left(); p.Left() > 0 {
			parts = append(parts, fmt.Sprint(p.Left(), " ", printable.Line(string(p.Family))))
		}
	}
	scope := ""
	if r.Shard != nil {
		scope = " of this shard"
	}
	points := results.Count(total, "point") + scope
	var text string
	switch {
	case left > 0:
		text = fmt.Sprintf("nothing found so far, with %d of %s left: %s\n", left, points, strings.Join(parts, ", "))
	case total == 0:
		text = "nothing found, but there was no point" + scope + " at which to add a fault\n"
	case tried < total:
		text = fmt.Sprintf("nothing found: with the earlier search, every single fault was tried (%s)\n", points)
	default:
		text = fmt.Sprintf("nothing found: every single fault was tried (%s)\n", points)
	}
	for _, u := range r.Unexercised {
		text += fmt.Sprintf("this scenario never %ss any %s, so the controller's code for that was not searched\n",
			printable.Line(strings.Join(u.Verbs, "s or ")), printable.Line(u.Kind))
	}
	if left == 0 && len(r.GoOn) > 0 {
		text += "you can stop here; going on tries repeats, combinations of faults and other schedules, which never run out\n"
	}
	return text
}

// arguments gives the words that make the same search again, from a place on.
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
	if given("parallel") {
		words = append(words, "--parallel", fmt.Sprint(x.parallel))
	}
	if x.shard != "" {
		words = append(words, "--shard", x.shard)
	}
	if from > 0 {
		words = append(words, "--from", fmt.Sprint(from))
	}
	return words
}
