package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/sim"
)

// asCommand makes the test binary behave as the gallery's own.
const asCommand = "GALLERY_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

// run runs one variant, which must fail exactly what it lists and have exactly these findings.
func run(t *testing.T, name, variant string, findings []string, opts ...sim.Option) *sim.Result {
	t.Helper()
	scenario, err := sim.Load(filepath.Join("scenarios", name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	result, err := sim.Run(t.Context(), system(), scenario, append(opts, sim.WithVariant(variant))...)
	if err != nil {
		t.Fatal(err)
	}
	var kinds []string
	for _, f := range result.Findings {
		kinds = append(kinds, f.Kind)
	}
	if slices.Sort(kinds); !result.Passed || !slices.Equal(kinds, findings) {
		text, _ := json.MarshalIndent(result, "", "  ")
		t.Fatalf("want it passed, with the findings %q; got %s", findings, text)
	}
	return result
}

func mended(t *testing.T, name string) *sim.Result {
	t.Helper()
	return run(t, name, "default", nil)
}

func flawed(t *testing.T, name string, findings ...string) *sim.Result {
	t.Helper()
	return run(t, name, "flawed", findings)
}

func near(t *testing.T, what string, got, want, margin float64) {
	t.Helper()
	if math.Abs(got-want) > margin {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, margin)
	}
}

func finds(t *testing.T, result *sim.Result, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !slices.ContainsFunc(result.Findings, func(f sim.Finding) bool { return strings.Contains(f.Message, part) }) {
			t.Errorf("no finding says %q: %+v", part, result.Findings)
		}
	}
}

func TestEveryCaseIsEmbedded(t *testing.T) {
	embedded, err := system().Embedded()
	var names []string
	for _, scenario := range embedded {
		names = append(names, scenario.Name())
	}
	if want := slices.Sorted(maps.Keys(controllers)); err != nil || !slices.Equal(names, want) {
		t.Errorf("got %q, %v; want %q", names, err, want)
	}
}

func TestStaleCacheSurplus(t *testing.T) {
	near(t, "children made", mended(t, "stale-cache-surplus").Metrics["made"], 3, 0)
	if made := flawed(t, "stale-cache-surplus").Metrics["made"]; made <= 3 {
		t.Errorf("flawed, it made %v children; want more than 3", made)
	}
}

func TestHotLoopAtScale(t *testing.T) {
	near(t, "writes", mended(t, "hot-loop-at-scale").Metrics["writes"], 500, 0)
	run(t, "hot-loop-at-scale", "flawed-few", nil)
	finds(t, flawed(t, "hot-loop-at-scale", "hot-loop"), "status.lastSync", "500 objects")
}

func TestStatusDefeatsBackoff(t *testing.T) {
	near(t, "attempts", mended(t, "status-defeats-backoff").Metrics["attempts"], 17, 0)
	finds(t, flawed(t, "status-defeats-backoff", "backoff-bypassed"), "status.message")
}

func TestSlowRecovery(t *testing.T) {
	near(t, "recovery", *mended(t, "slow-recovery").RecoverySeconds, 30, 30)

	var trace bytes.Buffer
	result := run(t, "slow-recovery", "flawed", nil, sim.WithTrace(&trace))
	var attempts []time.Duration
	for line := range bytes.Lines(trace.Bytes()) {
		var event struct {
			AtNanos time.Duration
			Call    struct{ Service string }
		}
		if err := json.Unmarshal(line, &event); err != nil {
			t.Fatal(err)
		}
		if event.Call.Service == "dns" {
			attempts = append(attempts, event.AtNanos)
		}
	}
	if len(attempts) != 20 {
		t.Fatalf("attempts at %v; want 20", attempts)
	}
	near(t, "attempt 19", (attempts[18] - attempts[0]).Seconds(), 1310.7, 0.05)
	near(t, "attempt 20", (attempts[19] - attempts[0]).Seconds(), 2310.7, 0.05)
	near(t, "minutes to converge", *result.ConvergenceSeconds/60, 38.5, 0.05)
}

func TestCrashBetweenWrites(t *testing.T) {
	near(t, "resized children", mended(t, "crash-between-writes").Metrics["resized"], 1, 0)
	near(t, "resized children", flawed(t, "crash-between-writes").Metrics["resized"], 0, 0)
}

func TestExploreFindsTheCrashUnaided(t *testing.T) {
	gallery := func(wantCode int, args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
		cmd.Env = append(os.Environ(), asCommand+"=1")
		output, err := cmd.CombinedOutput()
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || cmd.ProcessState.ExitCode() != wantCode {
			t.Fatalf("%q: %v, want exit code %d\n%s", args, err, wantCode, output)
		}
	}
	found := filepath.Join(t.TempDir(), "found.yaml")
	gallery(1, "explore", "crash-between-writes", "--variant", "flawed", "--no-scripted-faults", "--runs", "200", "--out", found)
	text, err := os.ReadFile(found)
	if err != nil || bytes.Count(text, []byte("fault:")) != 1 || !bytes.Contains(text, []byte("crash: after")) || !bytes.Contains(text, []byte("verb: delete")) {
		t.Errorf("want one fault, a crash after the delete; got %v\n%s", err, text)
	}
	gallery(1, "run", found)
}

func TestFinalizerVsNamespace(t *testing.T) {
	near(t, "namespaces gone", mended(t, "finalizer-vs-namespace").Metrics["gone"], 1, 0)
	finds(t, flawed(t, "finalizer-vs-namespace", "failing", "stuck-deletion"), "Widget shop/w", cleanUpFinalizer)
}

func TestTwoOwners(t *testing.T) {
	near(t, "rescales", mended(t, "two-owners").Metrics["rescales"], 1, 0)
	finds(t, flawed(t, "two-owners", "fight"), "spec.replicas", "widget and autoscalers")
}

func TestBlockedWorker(t *testing.T) {
	near(t, "the others' wait", mended(t, "blocked-worker").Metrics["othersWait"], 0, 1)
	result := flawed(t, "blocked-worker", "starved-queue")
	near(t, "the others' wait", result.Metrics["othersWait"], 300, pollInterval.Seconds())
	finds(t, result, "default/slow", "10 objects")
}

func TestMissingVerb(t *testing.T) {
	near(t, "refused calls", mended(t, "missing-verb").Metrics["refused"], 0, 0)
	finds(t, flawed(t, "missing-verb", "blocked", "forbidden"), `{apiGroups: [""], resources: [secrets], verbs: [list, watch]}`)
}

func TestTwoBudgets(t *testing.T) {
	near(t, "convergence", *mended(t, "two-budgets").ConvergenceSeconds, 60, 31)
	result := flawed(t, "two-budgets", "failing")
	if result.Metrics["evictions"] != 0 || result.Metrics["refused"] < 10 || result.ConvergenceSeconds != nil {
		t.Errorf("want no eviction, many refusals and no convergence; got %v and %v", result.Metrics, result.ConvergenceSeconds)
	}
}
