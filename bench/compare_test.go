package bench_test

import (
	"math"
	"slices"
	"testing"

	"github.com/ctrlsim/ctrlsim/bench"
	"github.com/ctrlsim/ctrlsim/sim"
)

func changeOf(t *testing.T, before, after []*sim.Result, name string) bench.Change {
	t.Helper()
	changes := bench.Compare(before, after).Cases[0].Changes
	i := slices.IndexFunc(changes, func(c bench.Change) bool { return c.Metric == name })
	if i < 0 {
		t.Fatalf("no change of %s in %+v", name, changes)
	}
	return changes[i]
}

func TestCompareIsPairedBySeed(t *testing.T) {
	before, after := seeded("writes", 100, 200, 300, 400, 500), seeded("writes", 101, 202, 303, 404, 505)
	slices.Reverse(after)
	got := changeOf(t, before, after, "writes")
	// The differences are 1 to 5: their standard error is the root of 1/2, and t is 2.7764 for 4 degrees of freedom.
	half := 2.7764 * math.Sqrt(0.5)
	if got.Mean != 3 || got.Verdict != "higher" || math.Abs(got.Interval[0]-(3-half)) > 1e-3 || math.Abs(got.Interval[1]-(3+half)) > 1e-3 {
		t.Errorf("got %+v with the interval %v", got, got.Interval)
	}
	if want := (bench.Distribution{Mean: 300, P50: 300, P90: 500, P99: 500}); got.Before != want {
		t.Errorf("got %+v, want %+v", got.Before, want)
	}
}

func TestCompareVerdicts(t *testing.T) {
	before := seeded("writes", 5, 5, 5, 5, 5)
	for want, after := range map[string][]float64{
		"same":            {5, 5, 5, 5, 5},
		"lower":           {4, 4, 4, 4, 4},
		"no clear change": {4, 7, 5, 3, 7},
		"too few seeds":   {1, 1, 1, 1},
	} {
		if got := changeOf(t, before, seeded("writes", after...), "writes"); got.Verdict != want {
			t.Errorf("%v: got %q, want %q", after, got.Verdict, want)
		}
	}
}

func TestCompareAccountsForEveryRun(t *testing.T) {
	before, after := seeded("writes", 1, 1, 1), seeded("writes", 1, 1)
	after[1].ConvergenceSeconds, after[1].Passed = nil, false
	after = append(after, result(func(r *sim.Result) { r.Variant, r.Build = "new", "patched" }))
	got := bench.Compare(before, after)
	if !slices.Equal(got.OnlyBefore, []string{"s/default hosts=10 seed 3"}) || !slices.Equal(got.OnlyAfter, []string{"s/new hosts=10 seed 1"}) || len(got.Notes) != 1 {
		t.Errorf("got %+v", got)
	}
	if c := got.Cases[0]; c.Converged != [2]int{2, 1} || c.Passed != [2]int{2, 1} || changeOf(t, before, after, "convergenceSeconds").Pairs != 1 {
		t.Errorf("got %+v", c)
	}
}

func TestPointsOfASweepAreNotPairedByGuess(t *testing.T) {
	at := func(hosts string) *sim.Result { return result(func(r *sim.Result) { r.Set["hosts"] = hosts }) }
	got := bench.Compare([]*sim.Result{at("1"), at("2"), at("3")}, []*sim.Result{at("4"), at("2")})
	if len(got.Cases) != 1 || got.Cases[0].Set["hosts"] != "2" || len(got.OnlyBefore) != 2 || len(got.OnlyAfter) != 1 {
		t.Errorf("got %+v", got)
	}
}
