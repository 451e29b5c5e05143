package bench

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/sim"
)

// MinSeeds is the fewest pairs from which Compare tells a change from chance.
// Among fewer, all differences are too often equal by luck.
const MinSeeds = 5

// Comparison is how one set of results differs from another.
type Comparison struct {
	// Partial says that runs were stopped early, so that their figures are not final.
	Partial bool             `json:"partial,omitempty"`
	Cases   []CaseComparison `json:"cases"`
	// OnlyBefore and OnlyAfter name the runs that have no partner.
	OnlyBefore []string `json:"onlyBefore,omitempty"`
	OnlyAfter  []string `json:"onlyAfter,omitempty"`
	// Notes say what else differs: a scenario, its params, or the build.
	Notes []string `json:"notes,omitempty"`
}

// CaseComparison compares the runs of one variant that have the same seed on both sides.
type CaseComparison struct {
	Scenario string            `json:"scenario"`
	Variant  string            `json:"variant"`
	Set      map[string]string `json:"set,omitempty"`
	Pairs    int               `json:"pairs"`
	// Passed and Converged count runs, before and after.
	Passed    [2]int   `json:"passed"`
	Converged [2]int   `json:"converged"`
	Changes   []Change `json:"changes"`
}

// Change is how one metric differs, over the pairs in which both runs have it.
type Change struct {
	Metric string       `json:"metric"`
	Pairs  int          `json:"pairs"`
	Before Distribution `json:"before"`
	After  Distribution `json:"after"`
	// Mean is the mean of after minus before.
	Mean float64 `json:"mean"`
	// Interval is the 95% confidence interval of Mean, by Student's t. It is nil
	// with fewer than MinSeeds pairs.
	Interval *[2]float64 `json:"interval"`
	// Verdict is "higher" or "lower" if Interval excludes zero, "same" if every
	// pair is equal, and else "no clear change" or "too few seeds".
	Verdict string `json:"verdict"`
}

// Distribution describes one side's values. Each quantile is one of them.
type Distribution struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
}

// Compare pairs runs by scenario, variant, params and seed. A variant that was
// run with one set of params on each side is paired though the sets differ. A
// partial run is never paired with a whole one.
func Compare(before, after []*sim.Result) *Comparison {
	c := &Comparison{Cases: []CaseComparison{}, Notes: buildNote(buildOf(before), buildOf(after))}
	c.Partial = slices.ContainsFunc(before, isPartial) || slices.ContainsFunc(after, isPartial)
	olds, news := results.Groups(before), results.Groups(after)
	paired := map[*sim.Result]bool{}
	for i, j := range match(casesOf(olds), casesOf(news)) {
		if j < 0 {
			continue
		}
		bySeed := map[int64]*sim.Result{}
		for _, r := range news[j].Runs {
			bySeed[r.Seed] = r
		}
		var sides [2][]*sim.Result
		for _, old := range olds[i].Runs {
			if r := bySeed[old.Seed]; r != nil && r.Partial == old.Partial {
				sides[0], sides[1] = append(sides[0], old), append(sides[1], r)
				paired[old], paired[r] = true, true
			}
		}
		if len(sides[0]) > 0 {
			c.Cases = append(c.Cases, compareCase(sides))
			c.Notes = append(c.Notes, changeNote(olds[i].Case, news[j].Case, sides[0][0].ScenarioHash, sides[1][0].ScenarioHash)...)
			c.Notes = append(c.Notes, metricNotes(news[j].Case, sides)...)
		}
	}
	alone := func(runs []*sim.Result) (names []string) {
		for _, r := range runs {
			if !paired[r] {
				names = append(names, results.KeyOf(r).String())
			}
		}
		return names
	}
	c.OnlyBefore, c.OnlyAfter = alone(before), alone(after)
	return c
}

func metricNotes(c results.Case, sides [2][]*sim.Result) (notes []string) {
	for side, when := range []string{"before", "after"} {
		other := results.Metrics(sides[1-side])
		for _, metric := range results.Metrics(sides[side]) {
			if !slices.Contains(other, metric) {
				notes = append(notes, c.String()+": "+metric+" has a value only "+when)
			}
		}
	}
	return notes
}

func compareCase(sides [2][]*sim.Result) CaseComparison {
	first := sides[1][0]
	c := CaseComparison{Scenario: first.Scenario, Variant: first.Variant, Set: first.Set, Pairs: len(sides[0])}
	for side, runs := range sides {
		c.Converged[side] = len(results.Values(runs, results.Convergence))
		for _, r := range runs {
			if r.Passed {
				c.Passed[side]++
			}
		}
	}
	for _, metric := range results.Metrics(sides[0]) {
		var before, after []float64
		for i := range sides[0] {
			x, okX := results.Value(sides[0][i], metric)
			y, okY := results.Value(sides[1][i], metric)
			if okX && okY {
				before, after = append(before, x), append(after, y)
			}
		}
		if len(before) > 0 {
			c.Changes = append(c.Changes, change(metric, before, after))
		}
	}
	return c
}

func change(metric string, before, after []float64) Change {
	n := len(before)
	differences := make([]float64, n)
	for i := range n {
		differences[i] = after[i] - before[i]
	}
	c := Change{Metric: metric, Pairs: n, Before: describe(before), After: describe(after), Mean: stat.Mean(differences, nil)}
	if n >= MinSeeds {
		t := distuv.StudentsT{Sigma: 1, Nu: float64(n - 1)}.Quantile(0.975)
		half := t * stat.StdDev(differences, nil) / math.Sqrt(float64(n))
		c.Interval = &[2]float64{c.Mean - half, c.Mean + half}
	}
	switch {
	case slices.Equal(before, after):
		c.Verdict = "same"
	case c.Interval == nil:
		c.Verdict = "too few seeds"
	case c.Interval[0] > 0:
		c.Verdict = "higher"
	case c.Interval[1] < 0:
		c.Verdict = "lower"
	default:
		c.Verdict = "no clear change"
	}
	return c
}

func describe(values []float64) Distribution {
	sorted := slices.Sorted(slices.Values(values))
	quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, sorted, nil) }
	return Distribution{Mean: stat.Mean(sorted, nil), P50: quantile(0.5), P90: quantile(0.9), P99: quantile(0.99)}
}
