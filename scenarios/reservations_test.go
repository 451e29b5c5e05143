package scenarios_test

import (
	"fmt"
	"testing"

	"github.com/ctrlsim/ctrlsim/scenarios/reservations"
	"github.com/ctrlsim/ctrlsim/sim"
)

func TestHostOverloadFigures(t *testing.T) {
	for _, c := range []struct {
		variant, dropGiB  string
		evictions, rounds float64
	}{
		{"smallest-first", "700", 13, 13}, {"covering", "700", 2, 2}, {"default", "700", 2, 1},
		{"smallest-first", "300", 9, 9}, {"covering", "300", 1, 1}, {"default", "300", 1, 1},
		{"default", "1", 1, 1}, {"default", "1536", 15, 1}, {"smallest-first", "1536", 15, 15},
	} {
		t.Run(c.variant+"/"+c.dropGiB, func(t *testing.T) {
			result := mustPass(t, play(t, reservations.System(), "host-overload", sim.WithVariant(c.variant), sim.WithParam("dropGiB", c.dropGiB)))
			if got := result.Metrics["evictions"]; got != c.evictions {
				t.Errorf("%v evictions, want %v", got, c.evictions)
			}
			// A round is the grace, and at most one check interval more.
			if got := *result.RecoverySeconds; got < 120*c.rounds || got > 150*c.rounds {
				t.Errorf("recovery took %v s, want %v rounds", got, c.rounds)
			}
		})
	}
}

func TestFleetOverloadWorkGrowsWithTheFleet(t *testing.T) {
	small := mustPass(t, play(t, reservations.System(), "fleet-overload", sim.WithParam("hosts", "20"))).Metrics
	large := mustPass(t, play(t, reservations.System(), "fleet-overload", sim.WithParam("hosts", "80"))).Metrics
	if small["evictions"] != 10 || large["evictions"] != 40 {
		t.Errorf("%v and %v evictions, want two from each fourth host", small["evictions"], large["evictions"])
	}
	for _, name := range []string{"reconciles", "writes"} {
		if large[name] > 4.5*small[name] {
			t.Errorf("four times the hosts took %v %s against %v", large[name], name, small[name])
		}
	}
}

func TestQuickOverload(t *testing.T) {
	scenario, err := sim.Load("reservations/testdata/quick-overload.yaml")
	if err != nil {
		t.Fatal(err)
	}
	result, err := sim.Run(t.Context(), reservations.System(), scenario)
	if err != nil {
		t.Fatal(err)
	}
	mustPass(t, result)
}

func BenchmarkFleetOverload(b *testing.B) {
	for _, hosts := range []int{200, 800, 3200} {
		b.Run(fmt.Sprint("hosts=", hosts), func(b *testing.B) {
			for b.Loop() {
				mustPass(b, play(b, reservations.System(), "fleet-overload", sim.WithParam("hosts", fmt.Sprint(hosts))))
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*hosts), "µs/host")
		})
	}
}
