package sim_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/ctrlsim/ctrlsim/sim"
)

func ExampleLoad() {
	scenario, err := sim.Load("testdata/outage.yaml")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(scenario.Name()+":", scenario.Description())
	fmt.Println(scenario.System(), scenario.Variants(), scenario.Params())
	// Output:
	// outage: The DNS provider is down when a widget arrives.
	// widgets [default] [outage]
}

func ExampleLoadAll() {
	scenarios, err := sim.LoadAll("testdata")
	if err != nil {
		log.Fatal(err)
	}
	for _, scenario := range scenarios {
		fmt.Println(scenario.Name(), "is in", scenario.File())
	}
	// Output: outage is in testdata/outage.yaml
}

func ExampleParse() {
	_, err := sim.Parse("typo.yaml", []byte(`apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: typo
duration: 1h
invarients: {calm: errors == 0}
`), nil)
	fmt.Println(err)
	fmt.Println("bad input:", errors.Is(err, sim.ErrBadInput))
	// Output:
	// typo.yaml:5: unknown key "invarients" (did you mean "invariants"?)
	// bad input: true
}

// An editor completes and checks scenario files by the schema.
func ExampleSchema() {
	var schema struct {
		Dialect string `json:"$schema"`
	}
	if err := json.Unmarshal(sim.Schema(), &schema); err != nil {
		log.Fatal(err)
	}
	fmt.Println(schema.Dialect)
	// Output: http://json-schema.org/draft-07/schema#
}

func ExampleSystem_Embedded() {
	system := sim.System{Name: "widgets", Scenarios: os.DirFS("testdata")} // or an embed.FS
	scenarios, err := system.Embedded()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(scenarios[0].Name())
	// Output: outage
}

// A check that fails is no error of Run. It is in the Result, with the objects behind it.
func ExampleResult() {
	result := runOutage(sim.WithParam("outage", "3h")) // which outlasts the scenario
	fmt.Println("passed:", result.Passed)
	for _, check := range result.Checks {
		fmt.Printf("%s: %s\n", check.Name, check.Message)
		for _, suspect := range check.Suspects {
			fmt.Println(suspect.Object, suspect.Reason)
		}
	}
	// Output:
	// passed: false
	// converged: it never held: ready = 0
	// ConfigMap default/w does not count towards ready, as `has(self.data)` is false
}

// This is the scenario of the package comment. The examples for Run and System have the controller.
func Example() {
	result := runHour(widgetSystem, `
timeline:
  - {at: 0s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: w}}}
  - {at: 0s, fault: {crash: after, times: 1}}
measures:
  ready: {count: {kind: ConfigMap, where: has(self.data)}}
converged: ready == 1`)
	fmt.Println("passed:", result.Passed, "writes:", result.Metrics["writes"])
	// Output: passed: true writes: 1
}
