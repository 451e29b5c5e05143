package bench_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlsim/ctrlsim/bench"
	"github.com/ctrlsim/ctrlsim/sim"
)

// result is the run that the stored baseline holds, after some changes.
func result(changes ...func(*sim.Result)) *sim.Result {
	r := &sim.Result{
		Scenario: "s", Variant: "default", Set: map[string]string{"hosts": "10"}, Seed: 1, Passed: true, ScenarioHash: "h", Build: "plain",
		ConvergenceSeconds: new(720.0), RecoverySeconds: new(120.0),
		Metrics: map[string]float64{"evictions": 2, "lookups": 5, "ready": 20, "reconciles": 60, "writes": 40},
	}
	for _, change := range changes {
		change(r)
	}
	return r
}

func metric(name string, value float64) func(*sim.Result) {
	return func(r *sim.Result) { r.Metrics[name] = value }
}

func seeded(name string, values ...float64) (runs []*sim.Result) {
	for i, value := range values {
		runs = append(runs, result(metric(name, value), func(r *sim.Result) { r.Seed = int64(i + 1) }))
	}
	return runs
}

func stored(t *testing.T) (*bench.Baseline, string) {
	t.Helper()
	data, err := os.ReadFile("testdata/v1alpha1.json")
	if err != nil {
		t.Fatal(err)
	}
	b, err := bench.ReadBaseline("b.json", data)
	if err != nil {
		t.Fatal(err)
	}
	return b, string(data)
}

func written(t *testing.T, b *bench.Baseline) string {
	t.Helper()
	var out strings.Builder
	if err := b.Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func said(v *bench.Verdict) string {
	var lines []string
	for _, d := range v.Regressions {
		lines = append(lines, "worse: "+d.Message)
	}
	for _, d := range v.Improvements {
		lines = append(lines, "better: "+d.Message)
	}
	return strings.Join(append(lines, v.Notes...), "\n")
}

func TestGate(t *testing.T) {
	for _, c := range []struct {
		change func(*sim.Result)
		want   string
	}{
		{func(*sim.Result) {}, ""},
		{metric("reconciles", 77), ""},
		{metric("reconciles", 78), "worse: reconciles rose from 60 to 78 (+30.0%); the tolerance is 17"},
		{metric("evictions", 3), "worse: evictions rose from 2 to 3 (+50.0%); the tolerance is 0"},
		{metric("evictions", 1), "better: evictions fell from 2 to 1 (-50.0%)"},
		{metric("ready", 17), ""},
		{metric("ready", 16), "worse: ready fell from 20 to 16 (-20.0%); the tolerance is 3"},
		{metric("writes", 400), ""},
		{metric("lookups", 50), "s/default hosts=10: lookups rose from 5 to 50 (+900.0%); it has no rule, so it is not gated"},
		{func(r *sim.Result) { delete(r.Metrics, "ready") }, "worse: ready has a rule, but is no longer measured"},
		{func(r *sim.Result) { *r.RecoverySeconds = 120.2 }, ""},
		{func(r *sim.Result) { *r.RecoverySeconds = 132 }, "worse: recoverySeconds rose from 120 to 132 (+10.0%); the tolerance is 2.65s"},
		{func(r *sim.Result) { r.ConvergenceSeconds, r.RecoverySeconds = nil, nil }, "worse: no longer converges in 1 of 1 run; it took 12m"},
		{func(r *sim.Result) { r.Passed = false }, "worse: fails its checks in 1 of 1 run, first with seed 1"},
		{func(r *sim.Result) { r.ScenarioHash = "other" }, "s/default hosts=10: the scenario itself has changed"},
		{func(r *sim.Result) { r.Set = nil }, "s/default: the overridden params have changed, from hosts=10 to none"},
		{func(r *sim.Result) { r.Build = "patched" }, "the builds are mixed (before: plain; now: patched), which alone can change the order of events"},
		{func(r *sim.Result) { r.Scenario = "t" },
			"worse: is missing: it is in the baseline, but was not run\nt/default hosts=10: new, and not gated until the baseline is updated"},
	} {
		b, _ := stored(t)
		v := b.Gate([]*sim.Result{result(c.change)})
		if got := said(v); got != c.want || v.Passed == strings.HasPrefix(c.want, "worse") {
			t.Errorf("got  %s (passed: %t)\nwant %s", got, v.Passed, c.want)
		}
	}
}

func TestOnlyAMetricThatVariesBySeedGetsRoomForIt(t *testing.T) {
	for _, c := range []struct {
		before, after []float64
		passes        bool
	}{
		{[]float64{2, 2, 2, 2}, []float64{2, 2, 2, 3}, false},
		{[]float64{1, 3, 1, 3}, []float64{3, 3, 1, 3}, true},
		{[]float64{1, 3, 1, 3}, []float64{4, 6, 4, 6}, false},
	} {
		var b bench.Baseline
		b.Update(seeded("evictions", c.before...))
		if v := b.Gate(seeded("evictions", c.after...)); v.Passed != c.passes {
			t.Errorf("%v to %v: passed is %t: %s", c.before, c.after, v.Passed, said(v))
		}
	}
}

func TestUpdateKeepsRulesAndSorts(t *testing.T) {
	b, text := stored(t)
	if got := written(t, b); got != text {
		t.Errorf("the stored sample was written back as:\n%s", got)
	}
	runs := []*sim.Result{result(), result(func(r *sim.Result) { r.Scenario = "a" })}
	b.Update(runs)
	first := written(t, b)
	slices.Reverse(runs)
	if b.Update(runs); written(t, b) != first {
		t.Error("the baseline depends on the order of the runs")
	}
	if !strings.Contains(first, `"higher"`) || !strings.Contains(first, `"ignore"`) {
		t.Errorf("a rule was lost:\n%s", first)
	}
	b.Update([]*sim.Result{result(func(r *sim.Result) { delete(r.Metrics, "ready") })})
	if _, err := bench.ReadBaseline("b.json", []byte(written(t, b))); err != nil {
		t.Errorf("after a metric was dropped: %v", err)
	}
}

func TestReadBaselineRefuses(t *testing.T) {
	_, text := stored(t)
	for _, c := range [][3]string{
		{`"ready": {`, `"raedy": {`, `unknown metric "raedy" (did you mean "ready"?)`},
		{`"higher"`, `"hihger"`, `the rule for ready: unknown direction "hihger"`},
		{`"ignore"`, `""`, `the rule for writes: unknown direction`},
		{`"percent": 10`, `"percent": -1`, "cannot be negative"},
		{`"percent"`, `"percnet"`, "unknown field"},
		{`"seeds": 1`, `"seeds": 0`, `needs "cases" and "seeds"`},
		{`"variant": "default"`, `"variant": ""`, "case 1 lacks"},
		{`  "build"`, "<<<<<<< HEAD\n", "b.json:4: this is not valid JSON"},
	} {
		_, err := bench.ReadBaseline("b.json", []byte(strings.Replace(text, c[0], c[1], 1)))
		if !errors.Is(err, sim.ErrBadInput) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %s", err, c[2])
		}
	}
}
