package reports_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/ctrlsim/ctrlsim/bench"
	"github.com/ctrlsim/ctrlsim/reports"
	"github.com/ctrlsim/ctrlsim/sim"
)

// rollout stands for what sim.Run gives for a scenario that expects at most 120 writes.
func rollout(writes float64) []*sim.Result {
	check := sim.Check{Name: "frugal", Passed: writes <= 120}
	if !check.Passed {
		check.Expected, check.Message = "writes <= 120", fmt.Sprint("writes = ", writes)
	}
	return []*sim.Result{{
		Scenario: "rollout", Variant: "default", Seed: 1, Passed: check.Passed,
		Metrics: map[string]float64{"writes": writes}, Checks: []sim.Check{check}, Findings: []sim.Finding{},
	}}
}

// gate judges runs against a baseline of 100 writes.
func gate(runs []*sim.Result) *bench.Verdict {
	var baseline bench.Baseline
	must(baseline.Update(rollout(100)))
	return baseline.Gate(runs)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleTable() {
	replay := func(r *sim.Result) string {
		return fmt.Sprintf("go test -run TestScenarios/%s/%s", r.Scenario, r.Variant)
	}
	must(reports.Table(os.Stdout, rollout(150), replay))
	// Output:
	// rollout (seed 1)
	//   variant  evictions  reconciles  writes  errors  verdict
	//   default  -          -           150     -       FAIL: frugal
	//
	// 1 run: 1 FAILED
	//
	// FAIL rollout/default seed 1
	//   check frugal failed
	//     expected: writes <= 120
	//     seen:     writes = 150
	//   replay: go test -run TestScenarios/rollout/default
}

func ExampleMarkdown() {
	must(reports.Markdown(os.Stdout, rollout(100), nil))
	// Output:
	// **1 run: 1 passed**
	//
	// ### rollout (seed 1)
	//
	// | variant | evictions | reconciles | writes | errors | verdict |
	// |---|---|---|---|---|---|
	// | default | - | - | 100 | - | pass |
}

func ExampleJSON() {
	must(reports.JSON(os.Stdout, rollout(100)))
	// Output:
	// {
	//   "apiVersion": "ctrlsim.dev/v1alpha1",
	//   "kind": "Results",
	//   "runs": [
	//     {
	//       "scenario": "rollout",
	//       "variant": "default",
	//       "seed": 1,
	//       "passed": true,
	//       "convergenceSeconds": null,
	//       "recoverySeconds": null,
	//       "metrics": {
	//         "writes": 100
	//       },
	//       "checks": [
	//         {
	//           "name": "frugal",
	//           "passed": true
	//         }
	//       ],
	//       "findings": [],
	//       "traceHash": "",
	//       "scenarioHash": "",
	//       "build": ""
	//     }
	//   ]
	// }
}

func ExampleJUnit() {
	must(reports.JUnit(os.Stdout, rollout(100), nil, nil))
	// Output:
	// <?xml version="1.0" encoding="UTF-8"?>
	// <testsuites name="ctrlsim" tests="1" failures="0" errors="0">
	//   <testsuite name="rollout" tests="1" failures="0" errors="0">
	//     <testcase classname="rollout" name="default seed 1">
	//       <system-out>writes: 100&#xA;</system-out>
	//     </testcase>
	//   </testsuite>
	// </testsuites>
}

// With no traces, the page has the figures and the checks but no timelines.
func ExampleHTML() {
	var page strings.Builder
	must(reports.HTML(&page, rollout(150), nil))
	fmt.Println("it tells the failure:", strings.Contains(page.String(), "writes = 150"))
	// Output: it tells the failure: true
}

func ExampleComparisonTable() {
	must(reports.ComparisonTable(os.Stdout, bench.Compare(rollout(100), rollout(118))))
	// Output:
	// rollout/default (1 seed)
	//   metric  before p50  p90  after p50  p90  mean change   95% interval  verdict
	//   writes  100         100  118        118  +18 (+18.0%)  -             too few seeds
	//
	// too few seeds to tell a change from chance: run both sides with --seeds 5 or more
}

func ExampleComparisonMarkdown() {
	must(reports.ComparisonMarkdown(os.Stdout, bench.Compare(rollout(100), rollout(118))))
	// Output:
	// ### rollout/default (1 seed)
	//
	// | metric | before p50 | p90 | after p50 | p90 | mean change | 95% interval | verdict |
	// |---|---|---|---|---|---|---|---|
	// | writes | 100 | 100 | 118 | 118 | +18 (+18.0%) | - | too few seeds |
	//
	// - too few seeds to tell a change from chance: run both sides with --seeds 5 or more
}

// The run passes its own check, and has still moved too far from the baseline.
func ExampleGateTable() {
	must(reports.GateTable(os.Stdout, gate(rollout(118))))
	// Output:
	// gate FAILED: 1 regression in 1 case
	//   regression: rollout/default: writes rose from 100 to 118 (+18.0%); the tolerance is 13
}

func ExampleGateMarkdown() {
	must(reports.GateMarkdown(os.Stdout, gate(rollout(118))))
	// Output:
	// **gate FAILED: 1 regression in 1 case**
	//
	// - regression: rollout/default: writes rose from 100 to 118 (+18.0%); the tolerance is 13
}

func ExampleGateJUnit() {
	runs := rollout(100)
	must(reports.GateJUnit(os.Stdout, gate(runs), runs, nil, nil))
	// Output:
	// <?xml version="1.0" encoding="UTF-8"?>
	// <testsuites name="ctrlsim" tests="2" failures="0" errors="0">
	//   <testsuite name="rollout" tests="1" failures="0" errors="0">
	//     <testcase classname="rollout" name="default seed 1">
	//       <system-out>writes: 100&#xA;</system-out>
	//     </testcase>
	//   </testsuite>
	//   <testsuite name="gate" tests="1" failures="0" errors="0">
	//     <testcase classname="gate" name="no regression against the baseline">
	//       <system-out>gate passed: no regression in 1 case&#xA;</system-out>
	//     </testcase>
	//   </testsuite>
	// </testsuites>
}

func ExampleGateHTML() {
	var page strings.Builder
	runs := rollout(118)
	must(reports.GateHTML(&page, gate(runs), runs, nil))
	fmt.Println("it tells the regression:", strings.Contains(page.String(), "writes rose from 100 to 118"))
	// Output: it tells the regression: true
}
