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

func found(kind, controller string) func(*sim.Result) {
	return func(r *sim.Result) {
		r.Findings = append(r.Findings, sim.Finding{Kind: kind, Controller: controller, Message: "seen"})
	}
}

// updated gives b after an update, as it reads back from its file.
func updated(t *testing.T, b *bench.Baseline, runs ...*sim.Result) *bench.Baseline {
	t.Helper()
	if err := b.Update(runs); err != nil {
		t.Fatal(err)
	}
	b, err := bench.ReadBaseline("b.json", []byte(written(t, b)))
	if err != nil {
		t.Fatal(err)
	}
	return b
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
		{metric("lookups", 50), "worse: lookups rose from 5 to 50 (+900.0%); the tolerance is 0.42, either way"},
		{metric("lookups", 4), "worse: lookups fell from 5 to 4 (-20.0%); the tolerance is 0.42, either way"},
		{metric("fresh", 1), "s/default hosts=10: fresh is new, and not gated until the baseline is updated"},
		{func(r *sim.Result) { delete(r.Metrics, "lookups") }, "worse: lookups is no longer measured"},
		{metric("reconciles", 31), "better: reconciles fell from 60 to 31 (-48.3%)"},
		{metric("reconciles", 30), "worse: reconciles fell from 60 to 30 (-50.0%); a collapse of work is a change to approve"},
		{metric("evictions", 0), "worse: evictions fell from 2 to 0 (-100.0%); a collapse of work is a change to approve"},
		{metric("writes", 0), ""},
		{func(r *sim.Result) { r.Partial = true }, "worse: is partial: it was stopped before its end"},
		{found("fight", "a"), "s/default hosts=10: finding fight in a is NOT GATED: the baseline has no record of findings, " +
			"so it may be new or old; look at it, and update the baseline"},
		{func(r *sim.Result) { delete(r.Metrics, "ready") }, "worse: ready is no longer measured"},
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
		b := updated(t, &bench.Baseline{}, seeded("evictions", c.before...)...)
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
	first := written(t, updated(t, b, runs...))
	slices.Reverse(runs)
	if written(t, updated(t, b, runs...)) != first {
		t.Error("the baseline depends on the order of the runs")
	}
	if !strings.Contains(first, `"higher"`) || !strings.Contains(first, `"ignore"`) {
		t.Errorf("a rule was lost:\n%s", first)
	}
	without := result(func(r *sim.Result) { delete(r.Metrics, "ready") })
	if !strings.Contains(written(t, updated(t, b, without)), `"higher"`) {
		t.Error("a rule was lost, though a case that did not run has its metric")
	}
	b.Prune([]*sim.Result{without})
	if strings.Contains(written(t, updated(t, b, without)), `"ready"`) {
		t.Error("a rule outlived its metric")
	}
}

func TestUpdateLeavesOtherCasesAsTheyWere(t *testing.T) {
	b, _ := stored(t)
	other := seeded("evictions", 2, 2, 2)
	for _, r := range other {
		r.Scenario, r.Seed, r.Build = "t", r.Seed+6, "patched"
	}
	b = updated(t, b, other...)
	if got := said(b.Gate(append(other, result()))); got != "" {
		t.Errorf("the same runs gave: %s", got)
	}
	for scenario, want := range map[string][2]int{"s": {1, 1}, "t": {7, 3}, "new": {1, 1}} {
		if first, count := b.SeedsOf(scenario, "default", result().Set); [2]int{int(*first), count} != want {
			t.Errorf("%s has %d seeds from %d, want %v", scenario, count, *first, want)
		}
	}
	if got := said(b.Gate(append(other, result(found("fight", "a"))))); !strings.Contains(got, "NOT GATED") {
		t.Errorf("a case with no record of findings was given one: %s", got)
	}
	before := written(t, b)
	if err := b.Update([]*sim.Result{result(func(r *sim.Result) { r.Partial = true })}); !errors.Is(err, sim.ErrBadInput) || written(t, b) != before {
		t.Errorf("a partial run was accepted: %v", err)
	}
}

func TestACaseIsMissingIfTheCommandCouldHaveRunIt(t *testing.T) {
	ten, twenty := result(), result(func(r *sim.Result) { r.Set["hosts"] = "20" })
	plain := result(func(r *sim.Result) { r.Set = nil })
	for i, c := range []struct {
		stored, ran []*sim.Result
		passes      bool
	}{
		{[]*sim.Result{plain, ten}, []*sim.Result{ten}, true},
		{[]*sim.Result{plain, ten}, []*sim.Result{plain}, true},
		{[]*sim.Result{plain, ten, twenty}, []*sim.Result{ten}, false},
		{[]*sim.Result{ten, twenty}, []*sim.Result{plain}, false},
	} {
		if v := updated(t, &bench.Baseline{}, c.stored...).Gate(c.ran); v.Passed != c.passes || said(v) == "" {
			t.Errorf("%d: passed is %t: %s", i, v.Passed, said(v))
		}
	}
}

func TestDirections(t *testing.T) {
	for _, c := range []struct {
		metric, stored, stated string
		before, after          float64
		passes                 bool
	}{
		{"own", "", "", 1000, 999, false},
		{"own", "", "", 0, 1, false},
		{"own", "", "", 120, 120.03, true},
		{"own", "", "", 120.03, 130, false},
		{"own", "lower", "lower", 50, 0, true},
		{"own", "lower", "lower", 50, 51, false},
		{"own", "higher", "higher", 50, 500, true},
		{"own", "higher", "higher", 50, 49, false},
		{"own", "ignore", "ignore", 50, 5000, true},
		{"own", "", "lower", 50, 10, true},
		{"own", "lower", "", 50, 10, true},
		{"own", "lower", "higher", 50, 10, false},
		{"evictions", "higher", "higher", 2, 3, true},
		{"writes", "", "", 100, 8, false},
		{"writes", "", "", 100, 60, true},
		{"writes", "", "", 1, 0, false},
		{"writes", "", "", 4, 2, false},
		{"reconciles", "", "", 2, 1, true},
		{"errors", "", "", 100, 0, true},
	} {
		run := func(better string, value float64) *sim.Result {
			return result(metric(c.metric, value), func(r *sim.Result) {
				if better != "" {
					r.Better = map[string]string{c.metric: better}
				}
			})
		}
		b := updated(t, &bench.Baseline{}, run(c.stored, c.before))
		if v := b.Gate([]*sim.Result{run(c.stated, c.after)}); v.Passed != c.passes {
			t.Errorf("%+v: %s", c, said(v))
		}
	}
}

func TestFindings(t *testing.T) {
	fight := found("fight", "a")
	for _, c := range []struct {
		before, after *sim.Result
		want          string
	}{
		{result(), result(fight), "worse: new finding fight in a, with seed 1: seen"},
		{result(fight), result(fight), ""},
		{result(fight), result(fight, fight), "worse: findings of fight in a rose from 1 to 2"},
		{result(fight), result(found("fight", "b")), "worse: new finding fight in b, with seed 1: seen\nbetter: finding fight in a is gone"},
	} {
		if got := said(updated(t, &bench.Baseline{}, c.before).Gate([]*sim.Result{c.after})); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestAPartialRunHasNoWholePartner(t *testing.T) {
	c := bench.Compare([]*sim.Result{result()}, []*sim.Result{result(func(r *sim.Result) { r.Partial = true })})
	if len(c.Cases) > 0 || !c.Partial {
		t.Errorf("got %+v", c)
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
