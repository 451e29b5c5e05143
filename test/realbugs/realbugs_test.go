//go:build long

package realbugs_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/internal/golden"
	"github.com/ctrlsim/ctrlsim/scenarios"
	"github.com/ctrlsim/ctrlsim/sim"
)

const (
	gallery = "../../docs/gallery.md"
	// exploreRuns is the budget of a search. It counts runs, so that it is the same on any machine.
	exploreRuns = "300"
	// exploreHeal is less than the usual hour, since an operator that is stuck may be busy all that time.
	exploreHeal = "5m"
	// asCommand makes the test binary behave as the stock ctrlsim.
	asCommand = "REALBUGS_AS_COMMAND"
)

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		app.Main(scenarios.All()...)
	}
	os.Exit(m.Run())
}

// TestBugs has a subtest OPERATOR/FILE for each scenario. They run one at a time, as they are timed.
func TestBugs(t *testing.T) {
	files, rows, ran := scenarioFiles(t), map[string]string{}, 0
	for _, file := range files {
		t.Run(filepath.Base(filepath.Dir(file))+"/"+strings.TrimSuffix(filepath.Base(file), ".yaml"), func(t *testing.T) {
			ran++
			if !isBug(file) {
				ctrlsim(t, 0, "run", file, "--verify")
				return
			}
			b, err := readBug(file)
			if err != nil {
				t.Fatal(err)
			}
			m := measured{run: reproduce(t, b)}
			if b.race {
				m.runs, m.search = search(t, b)
			}
			rows[file] = b.row(m)
			t.Log(rows[file])
		})
	}
	if ran == 0 {
		t.Fatal("no scenario has that name")
	}
	if golden.Rewriting() && !t.Failed() {
		writeRows(t, files, rows)
	}
}

// reproduce requires that the flawed version fails and the mended one passes, with the same
// traces each time. It gives the wall time of a run of the flawed one.
func reproduce(t *testing.T, b bug) (wall time.Duration) {
	all, _ := run(t, 0, b.file) // which builds
	for variant, want := range map[string][]string{"default": nil, hadIt: b.fails} {
		again, took := run(t, 0, b.file, "--variant", variant)
		if variant == hadIt {
			wall = took
		}
		if got := failed(again[0]); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%s fails %q, want %q", variant, got, want)
		}
		if !slices.ContainsFunc(all, func(r sim.Result) bool { return r.Variant == variant && r.TraceHash == again[0].TraceHash }) {
			t.Errorf("%s has another trace in its second run; see where with --verify", variant)
		}
	}
	return wall
}

var foundIn = regexp.MustCompile(`(?m)^found in run (\d+), with seed \d+ and \d+ fault`)

// search requires that explore finds faults under which the flawed version fails as it does under the scripted ones.
func search(t *testing.T, b bug) (runs int, wall time.Duration) {
	found := filepath.Join(t.TempDir(), "found.yaml")
	args := []string{"explore", b.file, "--variant", hadIt, "--no-scripted-faults", "--runs", exploreRuns, "--heal", exploreHeal, "--out", found}
	out, wall := ctrlsim(t, 1, append(args, b.exploreFlags()...)...)
	t.Log(out)
	match := foundIn.FindStringSubmatch(out)
	if match == nil {
		t.Fatal("explore's find has no added fault")
	}
	replayed, _ := run(t, 1, found, "--variant", hadIt)
	if got := failed(replayed[0]); !slices.ContainsFunc(got, func(check string) bool { return slices.Contains(b.fails, check) }) {
		t.Errorf("explore's find fails %q, and none of %q", got, b.fails)
	}
	// If the mended version failed under the same faults, the find would be some other bug.
	run(t, 0, found, "--variant", hadIt, "--set", "version="+b.mended)
	runs, err := strconv.Atoi(match[1])
	if err != nil {
		t.Fatal(err)
	}
	return runs, wall
}

// failed names the checks that did not hold, sorted.
func failed(r sim.Result) (names []string) {
	for _, c := range r.Checks {
		if !c.Passed {
			names = append(names, c.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func run(t *testing.T, wantCode int, args ...string) ([]sim.Result, time.Duration) {
	t.Helper()
	out, wall := ctrlsim(t, wantCode, append([]string{"run", "-o", "json"}, args...)...)
	var results struct{ Runs []sim.Result }
	if err := json.Unmarshal([]byte(out), &results); err != nil || len(results.Runs) == 0 {
		t.Fatalf("no results (%v) in\n%s", err, out)
	}
	return results.Runs, wall
}

// ctrlsim requires an exit code of the command, and gives its standard output and its wall time.
func ctrlsim(t *testing.T, wantCode int, args ...string) (string, time.Duration) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), asCommand+"=1"), &stdout, &stderr
	began := time.Now()
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != wantCode {
		t.Fatalf("ctrlsim %s: got %v, want exit code %d\n%s%s", strings.Join(args, " "), err, wantCode, &stdout, &stderr)
	}
	return stdout.String(), time.Since(began)
}

func writeRows(t *testing.T, files []string, rows map[string]string) {
	old, err := os.ReadFile(gallery)
	if err != nil {
		t.Fatal(err)
	}
	page, err := withRows(string(old), files, rows)
	if err == nil {
		err = os.WriteFile(gallery, []byte(page), 0o644)
	}
	if err != nil {
		t.Fatalf("%s: %v", gallery, err)
	}
}
