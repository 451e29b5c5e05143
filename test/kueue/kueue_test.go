//go:build long

package kueue_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/scenarios"
	"github.com/ctrlsim/ctrlsim/test/cost"
)

// smallLoad keeps the shape of the whole load, with 60 Workloads.
const smallLoad = "--set cohorts=1 --set queuesPerCohort=3 --set small=14 --set medium=4 --set large=2"

var load = flag.String("load", "", "the benchmark's --set flags; none is the whole load")

// asCommand makes the test binary behave as the stock ctrlsim.
const asCommand = "KUEUE_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		app.Main(scenarios.All()...)
	}
	os.Exit(m.Run())
}

// ctrlsim requires that the command succeeds.
func ctrlsim(tb testing.TB, line string) cost.Cost {
	tb.Helper()
	self, err := os.Executable()
	if err != nil {
		tb.Fatal(err)
	}
	cmd := exec.CommandContext(tb.Context(), self, strings.Fields(line)...)
	cmd.Dir, cmd.Env = "../../examples/kueue/scenarios", append(os.Environ(), asCommand+"=1")
	return cost.Of(tb, cmd)
}

func TestScenariosPassAndRepeat(t *testing.T) {
	const want = "6 runs: 3 passed, 3 caught as expected"
	if out := ctrlsim(t, "run . --verify "+smallLoad).Output; !strings.Contains(out, want) {
		t.Errorf("the output does not say %q:\n%s", want, out)
	}
}

// BenchmarkSchedulerLoad counts virtual time until the last Workload has finished.
func BenchmarkSchedulerLoad(b *testing.B) {
	ctrlsim(b, "validate install.yaml") // which builds
	for b.Loop() {
		used := ctrlsim(b, "run scheduler-load.yaml -o json "+*load)
		_, figure, _ := strings.Cut(used.Output, `"convergenceSeconds":`)
		var seconds float64
		if _, err := fmt.Sscan(figure, &seconds); err != nil {
			b.Fatalf("%v:\n%s", err, used.Output)
		}
		used.Report(b, time.Duration(seconds*float64(time.Second)))
		b.ReportMetric(float64(used.Memory>>20), "simulator-MiB")
		b.ReportMetric(float64(used.ProgramMemory>>20), "program-MiB")
	}
}
