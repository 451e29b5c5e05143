package sim_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/sim"
)

// zone models a DNS provider that holds a limited number of records.
type zone struct {
	settings struct {
		Quota int `json:"quota"`
	}
	records map[string]bool
}

func (z *zone) Operation(r *http.Request) string { return r.Method }

func (z *zone) Configure(decode func(into any) error) error { return decode(&z.settings) }

func (z *zone) State() map[string]float64 {
	return map[string]float64{"records": float64(len(z.records))}
}

func (z *zone) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Method != http.MethodPut:
		http.Error(w, "only PUT is modelled", http.StatusNotImplemented)
	case len(z.records) >= z.settings.Quota:
		z.WriteError(w, r, http.StatusForbidden, 0)
	default:
		z.records[r.URL.Path] = true
	}
}

func (z *zone) WriteError(w http.ResponseWriter, _ *http.Request, status int, _ time.Duration) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, `{"error": "`+http.StatusText(status)+`"}`)
}

// register stands for a controller with a real HTTP client: it adds three
// records, and tries a refused one again each minute.
func register(ctx context.Context, client *http.Client) error {
	for added := 0; added < 3; {
		request, err := http.NewRequestWithContext(ctx, http.MethodPut, fmt.Sprint("https://dns.example/records/", added), nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		if response.Body.Close(); response.StatusCode == http.StatusOK {
			added++
		} else {
			time.Sleep(time.Minute)
		}
	}
	return nil
}

// The scenario sets the model's quota, raises it later, and judges by the model's state.
func ExampleService() {
	system := sim.System{
		Name:     "records",
		Services: map[string]func() sim.Service{"dns": func() sim.Service { return &zone{records: map[string]bool{}} }},
		Setup: func(_ context.Context, mgr manager.Manager, env *sim.Env) error {
			return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return register(ctx, env.HTTPClient("dns")) }))
		},
	}
	scenarios, err := sim.Parse("quota.yaml", []byte(`
apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: quota
duration: 1h
services:
  dns: {latency: 200ms, settings: {quota: 2}}
timeline:
  - {at: 10m, set: {service: dns, settings: {quota: 10}}}
measures:
  records: {state: {service: dns, key: records}}
  refused: {calls: {service: dns, status: 403}}
converged: records == 3
`), nil)
	if err != nil {
		log.Fatal(err)
	}
	result, err := sim.Run(context.Background(), system, scenarios[0])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("converged at %.1f s, after %v refusals\n", *result.ConvergenceSeconds, result.Metrics["refused"])
	// Output: converged at 602.5 s, after 10 refusals
}
