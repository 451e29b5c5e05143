package speed

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/internal/headroom"
	"github.com/ctrlsim/ctrlsim/scenarios"
	"github.com/ctrlsim/ctrlsim/sim"
)

// asCommand makes the test binary the command line, with the widgets among its systems.
const asCommand = "CTRLSIM_SPEED_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		app.Main(append(scenarios.All(), widgets())...)
	}
	if setting := os.Getenv(asBurst); setting != "" {
		printBurst(setting)
	}
	os.Exit(m.Run())
}

// embedded returns nil if the system has no such scenario.
func embedded(tb testing.TB, system sim.System, name string) *sim.Scenario {
	tb.Helper()
	all, err := system.Embedded()
	if err != nil {
		tb.Fatal(err)
	}
	if i := slices.IndexFunc(all, func(s *sim.Scenario) bool { return s.Name() == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// player returns a function that makes one run in this process, and requires it to pass.
func player(tb testing.TB, system sim.System, name string) func(...sim.Option) *sim.Result {
	tb.Helper()
	scenario := embedded(tb, system, name)
	headroom.Prepare()
	return func(opts ...sim.Option) *sim.Result {
		tb.Helper()
		result, err := sim.Run(tb.Context(), system, scenario, opts...)
		if err != nil || !result.Passed {
			tb.Fatalf("%s: %+v, %v", name, result, err)
		}
		return result
	}
}

// timed returns the seconds that work takes.
func timed(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// figures gathers what each round of a benchmark measured, by unit.
type figures map[string][]float64

func (f figures) add(unit string, value float64) { f[unit] = append(f[unit], value) }

// report gives the medians in place of the time for a round, which means nothing here.
func (f figures) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for unit, values := range f {
		b.ReportMetric(median(values), unit)
	}
}
