package sim_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/sim"
)

// widgetSystem is the System of the example for Run.
var widgetSystem = sim.System{
	Name: "widgets",
	Setup: func(_ context.Context, mgr manager.Manager, env *sim.Env) error {
		return (&WidgetReconciler{Client: mgr.GetClient(), DNS: fakeDNS{env}}).SetupWithManager(mgr)
	},
}

// runOutage plays an outage of the DNS provider, which lasts ten minutes unless a param says otherwise.
func runOutage(opts ...sim.Option) *sim.Result {
	scenario, err := sim.Load("testdata/outage.yaml")
	if err != nil {
		log.Fatal(err)
	}
	result, err := sim.Run(context.Background(), widgetSystem, scenario, opts...)
	if err != nil {
		log.Fatal(err)
	}
	return result
}

func ExampleWithSeed() {
	first := runOutage(sim.WithSeed(1))
	fmt.Println("the same seed repeats the run:", runOutage(sim.WithSeed(1)).TraceHash == first.TraceHash)
	fmt.Println("another seed does:", runOutage(sim.WithSeed(2)).TraceHash == first.TraceHash)
	// Output:
	// the same seed repeats the run: true
	// another seed does: false
}

func ExampleWithParam() {
	for _, outage := range []string{"1m", "10m"} {
		result := runOutage(sim.WithParam("outage", outage))
		fmt.Printf("an outage of %s: converged after %.0f s\n", outage, *result.ConvergenceSeconds)
	}
	// Output:
	// an outage of 1m: converged after 82 s
	// an outage of 10m: converged after 655 s
}

// A variant that lists a check under `fails` passes only if exactly that check fails.
func ExampleWithVariant() {
	scenarios, err := sim.Parse("widget.yaml", []byte(`
apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: widget
duration: 1m
timeline:
  - {at: 0s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: w}}}
measures:
  ready: {count: {kind: ConfigMap, where: has(self.data)}}
converged: ready == 1
expect:
  prompt: convergence < duration('5s')
variants:
  - {name: slow-dns, services: {dns: {latency: 10s}}, fails: [prompt]}
`), nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, variant := range scenarios[0].Variants() {
		result, err := sim.Run(context.Background(), widgetSystem, scenarios[0], sim.WithVariant(variant))
		if err != nil {
			log.Fatal(err)
		}
		prompt := result.Checks[1]
		fmt.Printf("%s: %s held: %t, and the run passed: %t\n", variant, prompt.Name, prompt.Passed, result.Passed)
	}
	// Output:
	// default: prompt held: true, and the run passed: true
	// slow-dns: prompt held: false, and the run passed: true
}

func ExampleWithTrace() {
	var trace bytes.Buffer
	runOutage(sim.WithParam("outage", "1s"), sim.WithTrace(&trace))
	for line := range bytes.Lines(trace.Bytes()) {
		var event struct {
			Type, Actor string
			Change      struct{ Op string }
			Object      struct{ Kind, Name string }
		}
		if err := json.Unmarshal(line, &event); err != nil {
			log.Fatal(err)
		}
		if event.Type == "change" && event.Object.Name == "w" {
			fmt.Println(event.Actor, event.Change.Op, event.Object.Kind, event.Object.Name)
		}
	}
	// Output:
	// scenario created ConfigMap w
	// manager-0 updated ConfigMap w
}

// Five minutes into the outage, the run has not converged and has not failed either.
func ExampleWithUntil() {
	result := runOutage(sim.WithUntil(5 * time.Minute))
	fmt.Println("partial:", result.Partial, "ready:", result.Metrics["ready"], "errors:", result.Metrics["errors"])
	// Output: partial: true ready: 0 errors: 16
}

func ExampleWithDump() {
	var objects strings.Builder
	runOutage(sim.WithDump(&objects))
	for line := range strings.Lines(objects.String()) {
		if strings.HasPrefix(line, "  record:") {
			fmt.Print(line)
		}
	}
	// Output: record: w.example
}

// This needs kube-apiserver and etcd, and a scenario of at most ten minutes, which it takes in real time.
func ExampleWithEnvtest() {
	scenario, err := sim.Load("scenarios/short.yaml")
	if err != nil {
		log.Fatal(err)
	}
	result, err := sim.Run(context.Background(), widgetSystem, scenario, sim.WithEnvtest())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Backend, result.Passed)
}

// The scenario's `programs` name the binaries, so the zero System will do. Afterwards,
// `go tool covdata percent -i counters` says how much of them the run reached.
func ExampleWithCoverage() {
	scenario, err := sim.Load("scenarios/operator.yaml")
	if err != nil {
		log.Fatal(err)
	}
	result, err := sim.Run(context.Background(), sim.System{}, scenario, sim.WithCoverage("counters"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Passed)
}
