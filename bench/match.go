package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/sim"
)

// match gives, for each case before, the index of its partner after, or -1.
// Equal cases are partners. So are two that differ only in their params, if each
// is all that is left of its variant: that is how a setting is compared.
func match(before, after []results.Case) []int {
	partner := slices.Repeat([]int{-1}, len(before))
	free := map[results.Case]int{}
	for j, c := range after {
		free[c] = j
	}
	leftBefore, leftAfter := map[results.Case][]int{}, map[results.Case][]int{}
	for i, c := range before {
		if j, ok := free[c]; ok {
			partner[i] = j
			delete(free, c)
			continue
		}
		c.Set = ""
		leftBefore[c] = append(leftBefore[c], i)
	}
	for c, j := range free {
		c.Set = ""
		leftAfter[c] = append(leftAfter[c], j)
	}
	for c, left := range leftBefore {
		if len(left) == 1 && len(leftAfter[c]) == 1 {
			partner[left[0]] = leftAfter[c][0]
		}
	}
	return partner
}

func casesOf(groups []results.Group) []results.Case {
	var cases []results.Case
	for _, g := range groups {
		cases = append(cases, g.Case)
	}
	return cases
}

// changeNote says how the two sides of a pair differ in what they ran, if they do.
func changeNote(before, after results.Case, hashBefore, hashAfter string) []string {
	switch {
	case before.Set != after.Set:
		return []string{fmt.Sprintf("%s/%s: the overridden params have changed, from %s to %s", after.Scenario, after.Variant, cmp.Or(before.Set, "none"), cmp.Or(after.Set, "none"))}
	case hashBefore != hashAfter:
		return []string{fmt.Sprintf("%s: the scenario itself has changed", after)}
	}
	return nil
}

// buildOf names what made the runs: "plain", "patched", either on "envtest", or several.
func buildOf(runs []*sim.Result) string {
	var builds []string
	for _, r := range runs {
		build := r.Build
		if r.Backend != "" {
			build += " on " + r.Backend
		}
		if !slices.Contains(builds, build) {
			builds = append(builds, build)
		}
	}
	slices.Sort(builds)
	return strings.Join(builds, " and ")
}

func buildNote(before, after string) []string {
	if before == "" || after == "" || before == after && !strings.Contains(before, " and ") {
		return nil
	}
	return []string{fmt.Sprintf("the builds are mixed (before: %s; now: %s), which alone can change the order of events", before, after)}
}
