//go:build patched

package patched

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
)

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%.4000s", want, text)
		}
	}
}

// The scenario's own check holds each variant to the time that arithmetic gives.
// More runs at once than there are cores supply the load.
func TestOneTraceUnderLoad(t *testing.T) {
	first := patched.run(t, 0, "hazards")
	if len(first) != 13 || first[0].Build != "patched" {
		t.Fatalf("%d variants from the %s build", len(first), first[0].Build)
	}
	for range *runs - 1 {
		for i, again := range patched.run(t, 0, "hazards", "--parallel", "13") {
			if again.TraceHash != first[i].TraceHash {
				t.Fatalf("%s gave a second trace", again.Variant)
			}
		}
	}
}

func TestSeedsFindABugInMapOrder(t *testing.T) {
	verdicts := map[bool]int{}
	for _, run := range patched.run(t, 1, "order-bug", "--seeds", "20") {
		verdicts[run.Passed]++
	}
	if len(verdicts) != 2 {
		t.Errorf("passed, by seed: %v; want some of each", verdicts)
	}
}

func TestAnUnknownHostStopsTheRun(t *testing.T) {
	var connections atomic.Int64
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	server.Start()
	defer server.Close()
	stdout, stderr := patched.exits(t, 3, "run", "hazards", "--variant", "private", "--set", "url="+server.URL)
	contains(t, stdout+stderr, server.Listener.Addr().String(), "fetchPrivately")
	if connections.Load() > 0 {
		t.Error("the run reached a real socket")
	}
}

func TestPlainNamesThePatchedBuildForLocks(t *testing.T) {
	for _, variant := range []string{"default", "sleeper", "rwmutex", "once", "semaphore"} {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			stdout, stderr := plain.exits(t, 3, "run", "hazards", "--variant", variant)
			contains(t, stdout+stderr, "ctrlsim go", "hazards.go")
		})
	}
}

func TestPlainVerifyCatchesChance(t *testing.T) {
	for _, variant := range []string{"map-order", "select", "rand-v2", "uuid", "own-cache"} {
		// Two plain runs can agree by luck, but not on five seeds.
		stdout, _ := plain.exits(t, 1, "run", "hazards", "--variant", variant, "--verify", "--seeds", "5")
		contains(t, stdout, "the first that differs")
	}
}

func TestBothBuildsAgreeOnTheReferenceScenarios(t *testing.T) {
	args, err := filepath.Glob("../../scenarios/*/*.yaml")
	if err != nil || len(args) == 0 {
		t.Fatalf("no reference scenarios: %v", err)
	}
	want, got := plain.run(t, 0, args...), patched.run(t, 0, args...)
	if len(got) != len(want) {
		t.Fatalf("%d runs, and %d in the plain build", len(got), len(want))
	}
	t.Logf("%d runs in each build", len(want))
	for i, a := range want {
		if b := got[i]; !reflect.DeepEqual(a.Checks, b.Checks) || a.Metrics["evictions"] != b.Metrics["evictions"] {
			t.Errorf("plain:   %+v\npatched: %+v", a, b)
		}
	}
}

func TestTheGoCommand(t *testing.T) {
	_, stderr := plain.exits(t, 2, "go", "install", ".")
	contains(t, stderr, "build, run or test")

	file := filepath.Join(t.TempDir(), "main.go")
	source := `package main; import ("fmt"; "os"; "runtime"); func main() { fmt.Println(runtime.CtrlsimInRun(), os.Args[1:]); os.Exit(7) }`
	if err := os.WriteFile(file, []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	stdout, stderr := plain.exits(t, 1, "go", "run", file, "-tags", "own")
	contains(t, stdout+stderr, "false [-tags own]", "exit status 7")
}

func TestGoPassesItsOwnTestsWhenPatched(t *testing.T) {
	plain.exits(t, 0, "go", "test", "-short", "-vet=off", "crypto/rand", "math/rand/v2", "context", "maps", "iter", "sync", "testing/synctest")
}
