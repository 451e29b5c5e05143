package bench_test

import (
	"bytes"
	"fmt"
	"log"
	"testing"

	"github.com/ctrlsim/ctrlsim/bench"
	"github.com/ctrlsim/ctrlsim/sim"
)

// runsOf stands for the results of sim.Run: one for each seed, with that many writes.
func runsOf(scenario string, writes ...float64) (runs []*sim.Result) {
	for i, n := range writes {
		runs = append(runs, &sim.Result{Scenario: scenario, Variant: "default", Seed: int64(i + 1), Passed: true, Metrics: map[string]float64{"writes": n}})
	}
	return runs
}

// The seeds differ far more than the two versions do. Paired by seed, the change is clear all the same.
func ExampleCompare() {
	before, after := runsOf("rollout", 100, 200, 300, 400, 500), runsOf("rollout", 97, 198, 296, 397, 497)
	for _, change := range bench.Compare(before, after).Cases[0].Changes {
		fmt.Printf("%s: %s, by %v (%.1f to %.1f)\n", change.Metric, change.Verdict, change.Mean, change.Interval[0], change.Interval[1])
	}
	// Output: writes: lower, by -3 (-3.9 to -2.1)
}

func ExampleBaseline_Gate() {
	var baseline bench.Baseline
	if err := baseline.Update(runsOf("rollout", 100)); err != nil {
		log.Fatal(err)
	}
	verdict := baseline.Gate(runsOf("rollout", 150))
	fmt.Println("passed:", verdict.Passed)
	for _, regression := range verdict.Regressions {
		fmt.Println(regression.Scenario+":", regression.Message)
	}
	// Output:
	// passed: false
	// rollout: writes rose from 100 to 150 (+50.0%); the tolerance is 13
}

// Update keeps the cases that were not run, and Prune drops them.
func ExampleBaseline_Prune() {
	var baseline bench.Baseline
	if err := baseline.Update(append(runsOf("rollout", 100), runsOf("retired", 7)...)); err != nil {
		log.Fatal(err)
	}
	runs := runsOf("rollout", 100)
	fmt.Println(baseline.NotRun(runs))
	baseline.Prune(runs)
	fmt.Println(baseline.NotRun(runs))
	// Output:
	// [retired/default]
	// []
}

// A baseline is a file to commit. It remembers the seeds with which a gate must run each case.
func ExampleReadBaseline() {
	var accepted bench.Baseline
	if err := accepted.Update(runsOf("rollout", 100, 104, 98)); err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := accepted.Write(&file); err != nil {
		log.Fatal(err)
	}
	baseline, err := bench.ReadBaseline("baseline.json", file.Bytes())
	if err != nil {
		log.Fatal(err)
	}
	_, seeds := baseline.SeedsOf("rollout", "default", nil)
	fmt.Println("seeds:", seeds, "passed:", baseline.Gate(runsOf("rollout", 100, 104, 98)).Passed)
	// Output: seeds: 3 passed: true
}

func ExampleRun() {
	var system sim.System // yours, with its embedded scenarios
	// This is the body of func BenchmarkScenarios(b *testing.B).
	testing.Benchmark(func(b *testing.B) { bench.Run(b, system) })
}
