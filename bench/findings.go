package bench

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ctrlsim/ctrlsim/sim"
)

// countFindings gives the most findings that one of the runs has, for each kind
// and controller. The object is left out: which one shows a fault first depends
// on the order of events.
func countFindings(runs []*sim.Result) map[string]int {
	most := map[string]int{}
	for _, r := range runs {
		counts := map[string]int{}
		for _, f := range r.Findings {
			name := findingName(f)
			counts[name]++
			most[name] = max(most[name], counts[name])
		}
	}
	return most
}

func findingName(f sim.Finding) string {
	if f.Controller == "" {
		return f.Kind
	}
	return f.Kind + " in " + f.Controller
}

func (v *Verdict) judgeFindings(old, now entry, runs []*sim.Result) {
	for _, name := range slices.Sorted(maps.Keys(now.Findings)) {
		before, after := old.Findings[name], now.Findings[name]
		switch {
		case old.Findings == nil:
			v.Notes = append(v.Notes, fmt.Sprintf("%s: finding %s is NOT GATED: the baseline has no record of findings, so it may be new or old; "+
				"look at it, and update the baseline", now.key(), name))
		case before == 0:
			v.Regressions = append(v.Regressions, now.difference("", "new finding "+name+firstOf(name, runs)))
		case after > before:
			v.Regressions = append(v.Regressions, now.difference("", fmt.Sprintf("findings of %s rose from %d to %d", name, before, after)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old.Findings)) {
		if now.Findings[name] == 0 {
			v.Improvements = append(v.Improvements, now.difference("", "finding "+name+" is gone"))
		}
	}
}

func firstOf(name string, runs []*sim.Result) string {
	for _, r := range runs {
		for _, f := range r.Findings {
			if findingName(f) == name {
				return fmt.Sprintf(", with seed %d: %s", r.Seed, f.Message)
			}
		}
	}
	return ""
}
