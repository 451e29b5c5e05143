//go:build long

package kueue_test

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/scenarios"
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

// ctrlsim requires that the command succeeds, and gives its output and the CPU time of all its processes.
func ctrlsim(tb testing.TB, line string) (string, time.Duration) {
	tb.Helper()
	self, err := os.Executable()
	if err != nil {
		tb.Fatal(err)
	}
	cmd := exec.CommandContext(tb.Context(), self, strings.Fields(line)...)
	cmd.Dir, cmd.Env = "../../examples/kueue/scenarios", append(os.Environ(), asCommand+"=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		tb.Fatalf("ctrlsim %s: %v\n%s", line, err, out)
	}
	return string(out), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

func TestScenariosPassAndRepeat(t *testing.T) {
	const want = "6 runs: 3 passed, 3 caught as expected"
	if out, _ := ctrlsim(t, "run . --verify "+smallLoad); !strings.Contains(out, want) {
		t.Errorf("the output does not say %q:\n%s", want, out)
	}
}

func BenchmarkSchedulerLoad(b *testing.B) {
	ctrlsim(b, "validate install.yaml") // which builds
	var cpu time.Duration
	for b.Loop() {
		_, used := ctrlsim(b, "run scheduler-load.yaml "+*load)
		cpu += used
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
}
