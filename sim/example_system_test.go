package sim_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/sim"
)

// runHour plays an hour of a scenario that has the given keys.
func runHour(system sim.System, keys string) *sim.Result {
	scenarios, err := sim.Parse("hour.yaml", []byte("apiVersion: ctrlsim.dev/v1alpha1\nkind: Scenario\nname: hour\nduration: 1h\n"+keys), nil)
	if err != nil {
		log.Fatal(err)
	}
	result, err := sim.Run(context.Background(), system, scenarios[0])
	if err != nil {
		log.Fatal(err)
	}
	return result
}

// calling is a System that runs some code once, with the manager's Env.
func calling(code func(context.Context, *sim.Env)) sim.System {
	return sim.System{Name: "caller", Setup: func(_ context.Context, mgr manager.Manager, env *sim.Env) error {
		return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { code(ctx, env); return nil }))
	}}
}

// Options and Setup run again at each restart, as a manager's main function would.
func ExampleSystem() {
	starts := 0
	system := sim.System{
		Name: "widgets",
		Options: func(options *manager.Options, _ *rest.Config, _ *sim.Env) error {
			options.Cache.SyncPeriod = new(10 * time.Minute)
			return nil
		},
		Setup: func(_ context.Context, mgr manager.Manager, env *sim.Env) error {
			starts++
			return (&WidgetReconciler{Client: mgr.GetClient(), DNS: fakeDNS{env}}).SetupWithManager(mgr)
		},
	}
	result := runHour(system, "timeline: [{at: 10m, restart: {down: 1m}}]")
	fmt.Println("starts:", starts, "passed:", result.Passed)
	// Output: starts: 2 passed: true
}

func ExampleEnv_Config() {
	settings := struct {
		Workers int           `json:"workers"`
		Poll    time.Duration `json:"poll"`
	}{Workers: 4, Poll: time.Minute}
	system := widgetSystem
	system.Options = func(_ *manager.Options, _ *rest.Config, env *sim.Env) error { return env.Config(&settings) }
	runHour(system, "config: {poll: 90s}")
	fmt.Printf("%+v\n", settings)
	// Output: {Workers:4 Poll:1m30s}
}

// A fake does its work if the call succeeded, and also if only the reply was lost.
func ExampleEnv_Call() {
	runHour(calling(func(ctx context.Context, env *sim.Env) {
		for range 3 {
			began := time.Now()
			err := env.Call(ctx, "dns", "Register")
			fmt.Printf("after %s: failed: %t, took effect: %t\n", time.Since(began), err != nil, err == nil || errors.Is(err, sim.ErrLostReply))
		}
	}), `
services: {dns: {latency: 2s}}
timeline:
  - {at: 0s, fault: {service: dns, error: 503, times: 1}}
  - {at: 0s, fault: {service: dns, lostReply: true, times: 1}}`)
	// Output:
	// after 2s: failed: true, took effect: false
	// after 2s: failed: true, took effect: true
	// after 2s: failed: false, took effect: true
}

// The request reaches the service's model, which is that of the example for Service, and no real host.
func ExampleEnv_HTTPClient() {
	system := calling(func(_ context.Context, env *sim.Env) {
		response, err := env.HTTPClient("dns").Get("https://dns.example/records")
		if err != nil {
			log.Fatal(err)
		}
		defer response.Body.Close()
		fmt.Println(response.StatusCode)
	})
	system.Services = map[string]func() sim.Service{"dns": func() sim.Service { return &zone{} }}
	runHour(system, "timeline: [{at: 0s, fault: {service: dns, error: 429}}]")
	// Output: 429
}

func ExampleEnv_Jitter() {
	var drawn []float64
	system := calling(func(_ context.Context, env *sim.Env) { drawn = append(drawn, env.Jitter("retry"), env.Jitter("retry")) })
	runHour(system, "")
	runHour(system, "")
	fmt.Println("the same within a run:", drawn[0] == drawn[1])
	fmt.Println("the same in the next run:", drawn[0] == drawn[2] && drawn[1] == drawn[3])
	// Output:
	// the same within a run: false
	// the same in the next run: true
}

// distinctNames counts the names that ConfigMaps have ever had.
type distinctNames map[string]bool

func (names distinctNames) Observe(_, after *unstructured.Unstructured) error {
	if after != nil && after.GetKind() == "ConfigMap" && after.GetNamespace() == "default" {
		names[after.GetName()] = true
	}
	return nil
}

func (names distinctNames) Value() float64 { return float64(len(names)) }

func ExampleMeasure() {
	system := widgetSystem
	system.Measures = map[string]func() sim.Measure{"names": func() sim.Measure { return distinctNames{} }}
	result := runHour(system, `
timeline:
  - {at: 1m, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
  - {at: 2m, delete: {kind: ConfigMap, name: a}}
  - {at: 3m, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
  - {at: 4m, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}}
invariants:
  few: names <= 2`)
	fmt.Println(result.Metrics["names"], result.Passed)
	// Output: 2 true
}
