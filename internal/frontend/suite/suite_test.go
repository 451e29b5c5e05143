package suite

import (
	"context"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/sim"
)

var idle = sim.System{
	Name:      "idle",
	Scenarios: fstest.MapFS{"s.yaml": {Data: []byte("{apiVersion: ctrlsim.dev/v1alpha1, kind: Scenario, name: s, duration: 10h}")}},
	Setup: func(_ context.Context, mgr manager.Manager, _ *sim.Env) error {
		return mgr.Add(manager.RunnableFunc(func(context.Context) error { return nil }))
	},
}

func TestMain(m *testing.M) {
	Serve(idle)
	m.Run()
}

func TestOptionsReachAChildProcess(t *testing.T) {
	for want, option := range map[string]sim.Option{"partial": sim.WithUntil(time.Second), "the envtest backend cannot wait out": sim.WithEnvtest()} {
		scenarios, err := Load(idle, "", []sim.Option{option})
		if err != nil {
			t.Fatal(err)
		}
		c := scenarios[0].Cases[0]
		if report, _ := c.Run(t.Context(), ""); !strings.Contains(report, want) || !c.Isolated() && testing.CoverMode() == "" {
			t.Errorf("want %q from a child process (%t), got:\n%s", want, c.Isolated(), report)
		}
	}
}

func TestOnlyARunThatFailsShowsWhatWasPrinted(t *testing.T) {
	for _, c := range []struct {
		passed, shown bool
		output        string
	}{{true, false, "starting workers"}, {false, true, "starting workers"}, {true, true, "WARNING: DATA RACE"}} {
		report, passed := Report(supervise.Outcome{Result: &sim.Result{Passed: c.passed}, Output: c.output}, "")
		if strings.Contains(report, c.output) != c.shown || passed == c.shown {
			t.Errorf("%+v: passed is %t, with the report\n%s", c, passed, report)
		}
	}
}
