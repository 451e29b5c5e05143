//go:build patched

// Package programs_test runs real binaries as programs. Its first run compiles
// controller-runtime with the patched runtime, which takes some minutes.
package programs_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/scenarios"
	"github.com/ctrlsim/ctrlsim/sim"
	"github.com/ctrlsim/ctrlsim/sim/simtest"
	"github.com/ctrlsim/ctrlsim/test/cost"
)

var runs = flag.Int("runs", 100, "how often a scenario must give one trace")

// asCommand makes the test binary behave as the stock ctrlsim.
const asCommand = "PROGRAMS_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		app.Main(scenarios.All()...)
	}
	simtest.Main(m)
}

func command(t testing.TB, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = slices.Concat(os.Environ(), env, []string{asCommand + "=1"})
	return cmd
}

// ctrlsim requires an exit code, and that the output says all of parts.
func ctrlsim(t *testing.T, code int, line string, parts ...string) {
	t.Helper()
	cmd := command(t, nil, strings.Fields(line)...)
	out, _ := cmd.CombinedOutput()
	missing := slices.DeleteFunc(parts, func(part string) bool { return bytes.Contains(out, []byte(part)) })
	if cmd.ProcessState.ExitCode() != code || len(missing) > 0 {
		t.Fatalf("ctrlsim %s: %s, want %d; it does not say %q:\n%s", line, cmd.ProcessState, code, missing, out)
	}
}

// write saves a scenario in which TESTDATA stands for the way to that folder.
func write(t testing.TB, body string) string {
	t.Helper()
	dir := t.TempDir()
	testdata, absErr := filepath.Abs("testdata")
	way, relErr := filepath.Rel(dir, testdata)
	file := filepath.Join(dir, "test.yaml")
	body = "apiVersion: ctrlsim.dev/v1alpha1\nkind: Scenario\nname: test\n" + strings.ReplaceAll(body, "TESTDATA", way)
	if err := errors.Join(absErr, relErr, os.WriteFile(file, []byte(body), 0o644)); err != nil {
		t.Fatal(err)
	}
	return file
}

func copying(flaw string) string {
	return `duration: 10m
programs: {operator: {dir: TESTDATA/operator, args: [--flaw=` + flaw + `]}}
timeline: [{at: 0s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}]
measures: {secrets: {count: {kind: Secret}}}
converged: secrets == 1
`
}

func TestScenarios(t *testing.T) { simtest.Run(t, sim.System{}, "testdata/scenarios") }

func TestTheReferenceControllerAsItIsDeployed(t *testing.T) {
	ctrlsim(t, 0, "run testdata/deployed", "3 runs: 3 passed")
}

func TestAFailureShowsTheLog(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "trace.jsonl")
	ctrlsim(t, 1, "run --trace "+trace+" "+write(t, copying("start")), "manager-runs", "exit code 1", "log:", "no licence key")
	if events, err := os.ReadFile(trace); err != nil || !bytes.Contains(events, []byte(`"type":"log","actor":"operator/0"`)) {
		t.Errorf("the trace has no line of the program's: %v", err)
	}
	ctrlsim(t, 1, "run "+write(t, strings.Replace(copying("none"), "secrets == 1", "secrets == 2", 1)), "start-up lines left out")
	ctrlsim(t, 1, "run "+write(t, copying("panic")), "out of secrets", "main.(*reconciler).Reconcile (main.go:")
}

func TestWhatStopsARun(t *testing.T) {
	ctrlsim(t, 3, "run "+write(t, strings.Replace(copying("none"), "--flaw=none", "--notify=https://unlisted.example.com", 1)),
		"program operator", "unlisted.example.com", "hosts")
	ctrlsim(t, 2, "run "+write(t, strings.Replace(copying("none"), "measures: {", "measures: {n: {metric: {name: copys_total}}, ", 1)),
		`did you mean "copies_total"`)
	ctrlsim(t, 2, "run "+write(t, "duration: 1m\nprograms: {peer: {dir: TESTDATA/peer}}\nexpect: {calm: errors == 0}"), "cannot see the errors")

	file := write(t, "duration: 1m\nprograms: {broken: {}}")
	for name, text := range map[string]string{"go.mod": "module broken\n\ngo 1.22\n", "main.go": "package main\n\nfunc main() { missing() }\n"} {
		if err := os.WriteFile(filepath.Join(filepath.Dir(file), name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	ctrlsim(t, 2, "run "+file, "main.go:3:15: undefined: missing")
}

func TestExploreFindsACrashPointAndShrinksIt(t *testing.T) {
	found := filepath.Join(t.TempDir(), "found.yaml")
	ctrlsim(t, 1, "explore --runs 30 --out "+found+" "+write(t, copying("mark-first")), "update ConfigMap")
	ctrlsim(t, 1, "run "+found, "FAIL: converged")
	ctrlsim(t, 0, "explore --runs 20 "+write(t, copying("none")))
}

func TestGateReportAndCoverage(t *testing.T) {
	dir, file := t.TempDir(), write(t, copying("none"))
	ctrlsim(t, 0, "gate --update --baseline "+dir+"/baseline.json "+file)
	ctrlsim(t, 0, "gate --report "+dir+"/report.html --baseline "+dir+"/baseline.json "+file)
	ctrlsim(t, 1, "gate --baseline "+dir+"/baseline.json "+write(t, copying("memory")), "convergenceSeconds rose")

	ctrlsim(t, 0, "run --cover "+dir+"/cover "+file)
	out, err := exec.CommandContext(t.Context(), "go", "tool", "covdata", "percent", "-i", dir+"/cover").CombinedOutput()
	if err != nil || !bytes.Contains(out, []byte("programs/copier\t\tcoverage: 100.0%")) {
		t.Errorf("%v: %s", err, out)
	}
}

func TestOneSeedGivesOneTrace(t *testing.T) {
	// The variants are alike, so that one command makes many runs, more at a time than there are cores.
	const settings = 4
	variants := "variants:"
	for i := 1; i < *runs/settings; i++ {
		variants += fmt.Sprintf("\n  - name: again-%d", i)
	}
	file := write(t, `extends: TESTDATA/scenarios/pods.yaml
duration: 3m
timeline:
  - {at: 10s, patch: {kind: Deployment, namespace: ops, name: operator, merge: {spec: {replicas: 2}}}}
  - {at: 20s, fault: {verb: create, kind: Secret, crash: after, times: 1}}
  - {at: 100s, restart: {}}
`+variants)
	hashes := map[string]int{}
	for _, processors := range [settings]string{"1", "2", "4", "16"} {
		out, err := command(t, []string{"GOMAXPROCS=" + processors}, "run", "--parallel", "6", "-o", "json", file).Output()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		for line := range strings.Lines(string(out)) {
			if strings.Contains(line, `"traceHash"`) {
				hashes[line]++
			}
		}
	}
	for _, count := range hashes {
		if count != *runs/settings*settings {
			t.Fatalf("the traces are %v", hashes)
		}
	}
	if len(hashes) == 0 {
		t.Fatal("no run had a trace")
	}
}

func TestNothingOutlivesARun(t *testing.T) {
	file := write(t, strings.Replace(copying("hot"), "10m", "10h", 1))
	ctrlsim(t, 0, "validate "+file)
	// Under nohup a child would inherit the ignoring of a hang-up, which a handler here prevents.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGHUP, syscall.SIGTERM, syscall.SIGKILL} {
		scratch := t.TempDir()
		cmd := command(t, []string{"TMPDIR=" + scratch}, "run", file)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		var processes []string
		eventually(t, "the program starts", func() bool {
			processes = cost.Descendants(fmt.Sprint(cmd.Process.Pid))
			return slices.ContainsFunc(processes, cost.IsProgram)
		})
		_ = cmd.Process.Signal(sig)
		eventually(t, fmt.Sprint("the command ends on ", sig), func() bool { return cost.Executable(fmt.Sprint(cmd.Process.Pid)) == "" })
		_ = cmd.Wait() // it was interrupted
		eventually(t, fmt.Sprint("no process or folder is left after ", sig), func() bool {
			left, _ := os.ReadDir(scratch)
			return len(left) == 0 && !slices.ContainsFunc(processes, func(pid string) bool { return cost.Executable(pid) != "" })
		})
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for range 6000 {
		if holds() {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
	t.Fatalf("it never came about that %s", what)
}
