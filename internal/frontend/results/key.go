package results

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/sim"
)

// Case is what the runs that differ only in their seed have in common.
type Case struct {
	Scenario, Variant string
	// Set is the overridden params, as SetText gives them.
	Set string
}

// String gives "scenario/variant", and the overridden params.
func (c Case) String() string { return strings.TrimSpace(c.Scenario + "/" + c.Variant + " " + c.Set) }

// Key names one run.
type Key struct {
	Case
	Seed int64
}

// String gives the case and the seed.
func (k Key) String() string { return fmt.Sprintf("%s seed %d", k.Case, k.Seed) }

// KeyOf names the run of a result.
func KeyOf(r *sim.Result) Key { return Key{Case{r.Scenario, r.Variant, SetText(r.Set)}, r.Seed} }

// SetText gives "a=1 b=2", sorted by name.
func SetText(set map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(set)) {
		pairs = append(pairs, name+"="+set[name])
	}
	return strings.Join(pairs, " ")
}

// Group is the runs of one case.
type Group struct {
	Case
	Runs []*sim.Result
}

// Groups gathers runs by case, in the order in which each case first appears.
func Groups(runs []*sim.Result) []Group {
	var groups []Group
	index := map[Case]int{}
	for _, run := range runs {
		c := KeyOf(run).Case
		i, ok := index[c]
		if !ok {
			i, index[c] = len(groups), len(groups)
			groups = append(groups, Group{Case: c})
		}
		groups[i].Runs = append(groups[i].Runs, run)
	}
	return groups
}
