package simtest_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/sim"
	"github.com/ctrlsim/ctrlsim/sim/simtest"
	"github.com/ctrlsim/ctrlsim/sim/simtest/simginkgo"
)

// marker marks each ConfigMap, and counts the starts that happen in this process.
func marker(starts *atomic.Int32) sim.System {
	return sim.System{Name: "marker", Scenarios: os.DirFS("testdata/good"), Setup: func(_ context.Context, mgr ctrl.Manager, env *sim.Env) error {
		starts.Add(1)
		var config struct{ Mode string }
		if err := env.Config(&config); err != nil {
			return err
		}
		if config.Mode == "exit" {
			os.Exit(7)
		}
		mark := func(ctx context.Context, m *corev1.ConfigMap) (ctrl.Result, error) {
			if config.Mode == "idle" {
				return ctrl.Result{}, nil
			}
			patch := client.RawPatch("application/merge-patch+json", []byte(`{"data": {"marked": "yes"}}`))
			return ctrl.Result{}, mgr.GetClient().Patch(ctx, m, patch)
		}
		return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconcile.AsReconciler(mgr.GetClient(), objectFunc(mark)))
	}}
}

type objectFunc func(context.Context, *corev1.ConfigMap) (ctrl.Result, error)

func (f objectFunc) Reconcile(ctx context.Context, m *corev1.ConfigMap) (ctrl.Result, error) {
	return f(ctx, m)
}

var (
	servedStarts atomic.Int32
	served       = marker(&servedStarts)
)

func TestMain(m *testing.M) { simtest.Main(m, served) }

func TestServedSystemRunsInOtherProcesses(t *testing.T) {
	t.Parallel()
	simtest.Run(t, served, "")
	if n := servedStarts.Load(); n != 0 && testing.CoverMode() == "" {
		t.Errorf("%d runs were in the test's process", n)
	}
}

func TestADumpKeepsTheRunHere(t *testing.T) {
	var dump strings.Builder
	defer servedStarts.Store(0)
	if simtest.Run(t, served, "", sim.WithVariant("default"), sim.WithDump(&dump)); !strings.Contains(dump.String(), "marked:") {
		t.Errorf("the dump is %q", &dump)
	}
}

func TestChangedCopyRunsHere(t *testing.T) {
	for name, c := range map[string]struct {
		opts []sim.Option
		runs int32
	}{
		"all":         {nil, 2},
		"one variant": {[]sim.Option{sim.WithVariant("idle"), sim.WithParam("maps", "3")}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var starts atomic.Int32
			simtest.Run(t, marker(&starts), "testdata/good", c.opts...)
			if n := starts.Load(); n != c.runs {
				t.Errorf("the copy ran %d times, want %d", n, c.runs)
			}
		})
	}
}

func BenchmarkScenarios(b *testing.B) {
	simtest.Benchmark(b, marker(new(atomic.Int32)), "testdata/good")
}

const innerVariable = "SIMTEST_INNER"

// TestOutput reads what go test prints, from a second process in which tests may fail.
func TestOutput(t *testing.T) {
	if os.Getenv(innerVariable) != "" {
		t.Run("bad", func(t *testing.T) { simtest.Run(t, served, "testdata/bad") })
		t.Run("no folder", func(t *testing.T) { simtest.Run(t, served, "testdata/none") })
		t.Run("no variant", func(t *testing.T) { simtest.Run(t, served, "", sim.WithVariant("idel")) })
		t.Run("no param", func(t *testing.T) { simtest.Run(t, served, "", sim.WithParam("mpas", "1")) })
		t.Run("specs", func(t *testing.T) {
			simginkgo.Describe(served, "testdata/good")
			simginkgo.Describe(served, "testdata/bad", sim.WithVariant("idle (slow)"))
			simginkgo.Describe(served, "testdata/none")
			ginkgo.RunSpecs(t, "Scenarios")
		})
		return
	}
	inner := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), os.Args[0], append(args, "-test.v", "-ginkgo.no-color")...)
		cmd.Env = append(os.Environ(), innerVariable+"=1")
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	const replay = `^TestOutput$/^bad$/^broken$/^idle_\(slow\)$`
	want := []string{
		"--- FAIL: TestOutput/bad/broken/idle_(slow)", "check wrote failed", "replay: go test -run '" + replay + "'",
		"--- FAIL: TestOutput/no_folder", `did you mean "idle"`, `did you mean "maps"`, "2 Passed | 2 Failed",
	}
	run := "-test.run=TestOutput//broken/idle" // under -cover, the variant that exits would end the process
	if testing.CoverMode() == "" {
		run = "-test.run=TestOutput"
		want = append(want, "--- PASS: TestOutput/bad/broken/default", "exited the process with code 7", `broken.yaml:12: config: unknown key "mdoe"`)
	}
	out := inner(run)
	for _, text := range want {
		if !strings.Contains(out, text) {
			t.Errorf("no %q in:\n%s", text, out)
		}
	}
	out = inner("-test.run=" + replay)
	if strings.Count(out, "--- FAIL: TestOutput/bad/broken/") != 1 || strings.Contains(out, "--- PASS") {
		t.Errorf("the replay command did not run its subtest alone:\n%s", out)
	}
	if out := inner("-test.run=^$", "-test.bench=.", "-test.benchtime=1x"); !strings.Contains(out, "converge-s/op") {
		t.Errorf("the benchmark reports no convergence:\n%s", out)
	}
}
