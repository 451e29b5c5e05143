package main

import (
	"testing"

	"github.com/ctrlsim/ctrlsim/bench"
	"github.com/ctrlsim/ctrlsim/sim"
	"github.com/ctrlsim/ctrlsim/sim/simtest"
)

// smallLoad keeps the shape of the published load, with 60 Workloads.
var smallLoad = []sim.Option{
	sim.WithParam("cohorts", "1"),
	sim.WithParam("queuesPerCohort", "3"),
	sim.WithParam("small", "14"),
	sim.WithParam("medium", "4"),
	sim.WithParam("large", "2"),
}

func load(tb testing.TB, name string) *sim.Scenario {
	tb.Helper()
	scenario, err := sim.Load("scenarios/" + name + ".yaml")
	if err != nil {
		tb.Fatal(err)
	}
	return scenario
}

func TestScenariosConverge(t *testing.T) { simtest.Run(t, system(), "", smallLoad...) }

func TestScenariosRepeat(t *testing.T) {
	for name, opts := range map[string][]sim.Option{"preemption": nil, "scheduler-load": smallLoad} {
		t.Run(name, func(t *testing.T) {
			hashes := map[string]int{}
			for range 3 {
				result, err := sim.Run(t.Context(), system(), load(t, name), opts...)
				if err != nil {
					t.Fatal(err)
				}
				if result.Build != "patched" {
					t.Fatal("Kueue repeats only in the patched build: use ctrlsim go test")
				}
				hashes[result.TraceHash]++
			}
			if len(hashes) != 1 {
				t.Errorf("one seed gave several traces: %v", hashes)
			}
		})
	}
}

// BenchmarkSchedulerLoad runs all 15,000 Workloads.
func BenchmarkSchedulerLoad(b *testing.B) { bench.Run(b, system(), load(b, "scheduler-load")) }
