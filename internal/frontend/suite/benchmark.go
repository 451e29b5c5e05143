package suite

import (
	"slices"
	"testing"

	"github.com/ctrlsim/ctrlsim/internal/headroom"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Benchmark makes a sub-benchmark of each variant of each scenario, or of the
// system's embedded ones if none is given.
func Benchmark(b *testing.B, system sim.System, scenarios ...*sim.Scenario) {
	b.Helper()
	if len(scenarios) == 0 {
		var err error
		if scenarios, err = system.Embedded(); err != nil {
			b.Fatal(err)
		}
	}
	if len(scenarios) == 0 {
		b.Fatalf("system %q embeds no scenario, and none was given", system.Name)
	}
	for _, scenario := range scenarios {
		b.Run(scenario.Name(), func(b *testing.B) {
			for _, variant := range scenario.Variants() {
				b.Run("variant="+variant, func(b *testing.B) { runVariant(b, system, scenario, variant) })
			}
		})
	}
}

func runVariant(b *testing.B, system sim.System, scenario *sim.Scenario, variant string) {
	b.ReportAllocs()
	headroom.Prepare()
	var result *sim.Result
	for b.Loop() {
		var err error
		if result, err = sim.Run(b.Context(), system, scenario, sim.WithVariant(variant)); err != nil {
			b.Fatal(err)
		}
		if !result.Passed {
			b.Fatalf("these checks did not turn out as the variant says: %+v",
				slices.DeleteFunc(result.Checks, func(c sim.Check) bool { return c.Passed != c.MustFail }))
		}
	}
	if result.ConvergenceSeconds != nil {
		b.ReportMetric(*result.ConvergenceSeconds, "converge-s/op")
	}
	if result.RecoverySeconds != nil {
		b.ReportMetric(*result.RecoverySeconds, "recover-s/op")
	}
	for _, metric := range []string{"evictions", "reconciles", "writes"} {
		b.ReportMetric(result.Metrics[metric], metric+"/op")
	}
}
