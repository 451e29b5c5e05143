// Package summary words the results of runs for people: a table for each scenario,
// its findings, and the story of each failure. The reports and the test adapters
// both print it.
package summary

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Scenario is one scenario's part of a report, in no particular format.
type Scenario struct {
	Name string
	// seeds says which runs each row stands for.
	seeds string
	// rows begins with the headings.
	rows [][]string
	// Groups has the runs of each row.
	Groups []results.Group
}

// Of sums up runs by scenario, in their order.
func Of(runs []*sim.Result) []Scenario {
	var summaries []Scenario
	index := map[string]int{}
	for _, g := range results.Groups(runs) {
		i, ok := index[g.Scenario]
		if !ok {
			i, index[g.Scenario] = len(summaries), len(summaries)
			summaries = append(summaries, Scenario{Name: g.Scenario})
		}
		summaries[i].Groups = append(summaries[i].Groups, g)
	}
	for i := range summaries {
		summaries[i].fill()
	}
	return summaries
}

func (s *Scenario) fill() {
	var measures []string
	var anySet, converges, many bool
	seeds := map[int64]bool{}
	for _, g := range s.Groups {
		anySet, many = anySet || g.Set != "", many || len(g.Runs) > 1
		for _, r := range g.Runs {
			seeds[r.Seed] = true
			converges = converges || r.ConvergenceSeconds != nil || neverConverged(r)
			for _, name := range r.Show {
				if !slices.Contains(measures, name) {
					measures = append(measures, name)
				}
			}
		}
	}
	if len(measures) == 0 {
		measures = usualMeasures(s.Groups[0].Runs[0])
	}
	s.seeds = fmt.Sprintf("seed %d", s.Groups[0].Runs[0].Seed)
	if len(seeds) > 1 {
		s.seeds = results.Count(len(seeds), "seed")
	}
	if many {
		s.seeds += ", median [least, most]"
	}
	row := func(variant, set, convergence, recovery string, values []string, verdict string) {
		cells := []string{variant}
		if anySet {
			cells = append(cells, set)
		}
		if converges {
			cells = append(cells, convergence, recovery)
		}
		s.rows = append(s.rows, append(append(cells, values...), verdict))
	}
	row("variant", "set", "convergence", "recovery", measures, "verdict")
	for _, g := range s.Groups {
		var values []string
		for _, name := range measures {
			values = append(values, Spread(g.Runs, name))
		}
		row(g.Variant, g.Set, convergence(g.Runs), Spread(g.Runs, results.Recovery), values, Verdict(g.Runs))
	}
}

// usualMeasures are the columns of a scenario without `show`: the first few of
// its own measures, and the built-in ones.
func usualMeasures(r *sim.Result) []string {
	const room = 4
	builtIn := []string{"evictions", "reconciles", "writes", "errors"}
	own := slices.DeleteFunc(slices.Sorted(maps.Keys(r.Metrics)), func(name string) bool { return slices.Contains(builtIn, name) })
	return append(own[:min(len(own), room)], builtIn...)
}

// Spread gives a metric's median, and its range if the runs differ.
func Spread(runs []*sim.Result, metric string) string {
	v := results.Values(runs, metric)
	if len(v) == 0 {
		return "-"
	}
	least, most := results.Format(metric, v[0]), results.Format(metric, v[len(v)-1])
	if least == most {
		return least
	}
	return fmt.Sprintf("%s [%s, %s]", results.Format(metric, (v[(len(v)-1)/2]+v[len(v)/2])/2), least, most)
}

func convergence(runs []*sim.Result) string {
	switch never := count(runs, neverConverged); never {
	case 0:
		return Spread(runs, results.Convergence)
	case len(runs):
		return "never"
	default:
		return fmt.Sprintf("%s, never in %d", Spread(runs, results.Convergence), never)
	}
}

func neverConverged(r *sim.Result) bool {
	return slices.ContainsFunc(r.Checks, func(c sim.Check) bool { return c.Name == "converged" && !c.Passed })
}

func failed(r *sim.Result) bool { return !r.Passed }

func partial(r *sim.Result) bool { return r.Partial }

// caught reports whether a flawed design failed just the checks that it must.
func caught(r *sim.Result) bool {
	return r.Passed && slices.ContainsFunc(r.Checks, func(c sim.Check) bool { return c.MustFail })
}

// surprises gives the checks that did not turn out as the variant says.
func surprises(r *sim.Result) []sim.Check {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(c sim.Check) bool { return c.Passed != c.MustFail })
}

// Verdict says in a few words how the runs of one case turned out.
func Verdict(runs []*sim.Result) string {
	var names []string
	failures := count(runs, failed)
	for _, r := range runs {
		for _, c := range r.Checks {
			name := c.Name
			if c.Passed {
				name += " not caught"
			}
			tell := c.Passed == c.MustFail || failures == 0 && c.MustFail
			if tell && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	list := ""
	if len(names) > 0 {
		list = ": " + strings.Join(names, ", ")
	}
	if count(runs, partial) > 0 {
		list += " (partial)"
	}
	switch {
	case failures > 0 && len(runs) > 1:
		return fmt.Sprintf("FAIL in %d of %d%s", failures, len(runs), list)
	case failures > 0:
		return "FAIL" + list
	case caught(runs[0]):
		return "caught" + list
	case count(runs, partial) > 0:
		return "partial"
	}
	return "pass"
}

// tally is a report's last word.
func tally(runs []*sim.Result) string {
	failures, flawed := count(runs, failed), count(runs, caught)
	var parts []string
	if failures > 0 {
		parts = append(parts, fmt.Sprintf("%d FAILED", failures))
	}
	if passed := len(runs) - failures - flawed; passed > 0 {
		parts = append(parts, fmt.Sprintf("%d passed", passed))
	}
	if flawed > 0 {
		parts = append(parts, fmt.Sprintf("%d caught as expected", flawed))
	}
	text := strings.TrimSuffix(results.Count(len(runs), "run")+": "+strings.Join(parts, ", "), ": ")
	if count(runs, partial) > 0 {
		text += " so far (partial)"
	}
	return text
}

func count(runs []*sim.Result, match func(*sim.Result) bool) int {
	n := 0
	for _, r := range runs {
		if match(r) {
			n++
		}
	}
	return n
}
