package scenarios_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ctrlsim/ctrlsim/scenarios"
	"github.com/ctrlsim/ctrlsim/scenarios/health"
	"github.com/ctrlsim/ctrlsim/sim"
)

func ExampleAll() {
	for _, system := range scenarios.All() {
		fmt.Println(system.Name)
	}
	// Output:
	// accounts
	// reservations
	// validation
	// health
	// autoscaler
}

// Each system's package has a function System, which brings its scenarios with it.
func Example() {
	system := health.System()
	embedded, err := system.Embedded()
	if err != nil {
		log.Fatal(err)
	}
	result, err := sim.Run(context.Background(), system, embedded[0])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Scenario, "passed:", result.Passed)
	// Output: double-degradation passed: true
}
