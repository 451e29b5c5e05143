package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/sim"
)

// maxListed bounds the seeds and findings that a row names. JSON has them all.
const maxListed = 5

// failures tells each different way in which a case's runs failed, by the first seed that shows it.
func failures(g results.Group, replay func(*sim.Result) string) string {
	var order []string
	alike := map[string][]*sim.Result{}
	for _, r := range g.Runs {
		if r.Passed {
			continue
		}
		way := Verdict([]*sim.Result{r})
		if alike[way] == nil {
			order = append(order, way)
		}
		alike[way] = append(alike[way], r)
	}
	var stories []string
	for _, way := range order {
		first, others := alike[way][0], alike[way][1:]
		head := "FAIL " + printable.Line(results.KeyOf(first).String())
		if len(others) > 0 {
			head += " (also " + seedList(others) + ")"
		}
		stories = append(stories, head+"\n"+printable.Indent("  ", Story(first, replay)))
	}
	return strings.Join(stories, "\n")
}

func seedList(runs []*sim.Result) string {
	var seeds []string
	for _, r := range runs[:min(len(runs), maxListed)] {
		seeds = append(seeds, fmt.Sprint(r.Seed))
	}
	if more := len(runs) - len(seeds); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(seeds, ", "), more)
	}
	return strings.Join(seeds, ", ")
}

// Story says what a failed run was expected to do, what it did and when, and how to see more of it.
func Story(r *sim.Result, replay func(*sim.Result) string) string {
	text := Checks(surprises(r)) + labelled("log:    ", strings.Join(logLines(r), "\n"))
	if replay == nil || replay(r) == "" {
		return text
	}
	if command := explainCommand(replay(r), r); command != "" {
		text += "explain: " + printable.Line(command) + "\n"
	}
	return text + "replay: " + printable.Line(replay(r)) + "\n"
}

// logLines leaves out what the programs printed as they started, unless their start may be what failed.
func logLines(r *sim.Result) (lines []string) {
	if len(r.StartupLines) == 0 || slices.ContainsFunc(Failed(r), func(c sim.Check) bool { return c.Name == "manager-runs" }) {
		return r.Log
	}
	for i, line := range r.Log {
		if !slices.Contains(r.StartupLines, i) {
			lines = append(lines, line)
		}
	}
	return append(lines, "("+results.Count(len(r.StartupLines), "start-up line")+" left out, which -o json has)")
}

// Checks tells of each check what was expected and what was seen.
func Checks(checks []sim.Check) string {
	var b strings.Builder
	for _, c := range checks {
		name := printable.Line(c.Name)
		if c.Passed {
			fmt.Fprintf(&b, "check %s passed, but the variant lists it under `fails`\n", name)
			continue
		}
		fmt.Fprintf(&b, "check %s failed", name)
		if c.AtSeconds != nil {
			fmt.Fprintf(&b, " at %s", results.Clock(*c.AtSeconds))
		}
		b.WriteString("\n" + labelled("  expected: ", c.Expected) + labelled("  seen:     ", c.Message))
		b.WriteString(details(c))
	}
	return b.String()
}

// details gives the parts and objects of a failed check, and the events that those have not shown.
func details(c sim.Check) string {
	text, events := labelled("  part:     ", strings.Join(c.Parts, "\n")), slices.Clone(c.Events)
	for _, s := range c.Suspects {
		text += labelled("  object:   ", s.Object+" "+s.Reason) +
			labelled("    field:  ", strings.Join(s.Fields, "\n")) + labelled("    write:  ", strings.Join(s.Writes, "\n"))
		events = slices.DeleteFunc(events, func(event string) bool {
			return slices.ContainsFunc(s.Writes, func(write string) bool { return write == event || strings.HasPrefix(write, event+": ") })
		})
	}
	return text + labelled("  events:   ", strings.Join(events, "\n"))
}

// Findings lists those of the first seed that has each kind. Evidence is shown
// where it is a stack.
func Findings(g results.Group) string {
	var kinds []string
	having := map[string][]*sim.Result{}
	for _, r := range g.Runs {
		for _, f := range r.Findings {
			runs := having[f.Kind]
			if runs == nil {
				kinds = append(kinds, f.Kind)
			}
			if len(runs) == 0 || runs[len(runs)-1] != r {
				having[f.Kind] = append(runs, r)
			}
		}
	}
	var b strings.Builder
	for _, kind := range kinds {
		first := having[kind][0]
		where := strings.TrimSpace(g.Variant + " " + g.Set)
		if len(g.Runs) > 1 {
			where += fmt.Sprintf(" (%d of %d runs; seed %d)", len(having[kind]), len(g.Runs), first.Seed)
		}
		all := slices.DeleteFunc(slices.Clone(first.Findings), func(f sim.Finding) bool { return f.Kind != kind })
		for i, f := range all[:min(len(all), maxListed)] {
			b.WriteString(finding(where, f, i == 0 && (kind == "panic" || kind == "blocked")))
		}
		if more := len(all) - maxListed; more > 0 {
			fmt.Fprintf(&b, "and %d more of kind %s, which -o json lists\n", more, printable.Line(kind))
		}
	}
	return b.String()
}

func finding(where string, f sim.Finding, evidence bool) string {
	text := printable.Line(fmt.Sprintf("finding %s in %s at %s", f.Kind, where, results.Clock(f.AtSeconds))) + "\n"
	message := f.Message
	if !strings.Contains(message, f.Object) {
		message = f.Object + ": " + message
	}
	text += printable.Indent("  ", message)
	if evidence {
		text += printable.Indent("    ", strings.Join(f.Evidence, "\n"))
	}
	return text
}

// labelled hangs the lines of text from a label. It gives nothing for no text.
func labelled(label, text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return label + strings.TrimLeft(printable.Indent(strings.Repeat(" ", len(label)), strings.TrimSpace(text)), " ")
}
