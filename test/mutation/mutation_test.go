//go:build slow

package mutation

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/scenarios"
	"github.com/ctrlsim/ctrlsim/sim"
)

const (
	// mutantVariable makes the test binary a ctrlsim command, with the mutant that it names.
	mutantVariable = "CTRLSIM_TEST_MUTANT"
	control        = "control"
)

// smaller shrinks the two scenarios that are large.
var smaller = map[string][]string{
	"reservations": {"--set=hosts=20"},
	"validation":   {"--set=clusters=30", "--set=edits=100"},
}

func TestMain(m *testing.M) {
	if name := os.Getenv(mutantVariable); name != "" {
		systems := scenarios.All()
		for _, each := range mutants {
			if each.String() == name {
				each.mutate(&systems[slices.IndexFunc(systems, func(s sim.System) bool { return s.Name == each.system })])
			}
		}
		app.Main(systems...)
	}
	os.Exit(m.Run())
}

// ctrlsim runs a command that must exit with the given code, and returns its output.
func ctrlsim(t *testing.T, mutant string, code int, args ...string) []byte {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), mutantVariable+"="+mutant), &stderr
	out, err := cmd.Output()
	if got := cmd.ProcessState.ExitCode(); got != code {
		t.Fatalf("%s: ctrlsim %s exited with %d (%v), want %d:\n%.500s\n%s", mutant, strings.Join(args, " "), got, err, code, out, &stderr)
	}
	return out
}

func TestMutants(t *testing.T) {
	for _, system := range scenarios.All() {
		t.Run(system.Name, func(t *testing.T) {
			// The other variants are left out, since a flawed design that fails in a new way proves nothing.
			runs := append([]string{system.Name, "--variant=default"}, smaller[system.Name]...)
			baseline := "--baseline=" + filepath.Join(t.TempDir(), "baseline.json")

			// The control passes its scenarios, and in a second round the gate.
			results := save(t, ctrlsim(t, control, 0, append([]string{"run", "-o=json"}, runs...)...))
			ctrlsim(t, control, 0, "gate", baseline, "--update", "--results="+results)
			ctrlsim(t, control, 0, append([]string{"gate", baseline}, runs...)...)

			for _, m := range mutants {
				if m.system != system.Name {
					continue
				}
				t.Run(m.name, func(t *testing.T) {
					out := ctrlsim(t, m.String(), 1, append([]string{"run", "-o=json"}, runs...)...)
					if failed := failedChecks(t, out); !slices.Contains(failed, m.scenario+": "+m.check) {
						t.Errorf("%s did not fail %s; these failed: %q", m.scenario, m.check, failed)
					}
					verdict := ctrlsim(t, m.String(), 1, "gate", baseline, "--results="+save(t, out))
					if !bytes.Contains(verdict, []byte("regression: "+m.scenario+"/default")) {
						t.Errorf("the gate names no regression in %s:\n%s", m.scenario, verdict)
					}
				})
			}
		})
	}
}

func save(t *testing.T, results []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "results.json")
	if err := os.WriteFile(path, results, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// failedChecks returns each as "scenario: check".
func failedChecks(t *testing.T, results []byte) (failed []string) {
	t.Helper()
	var file struct{ Runs []sim.Result }
	if err := json.Unmarshal(results, &file); err != nil {
		t.Fatal(err)
	}
	for _, run := range file.Runs {
		for _, check := range run.Checks {
			if !check.Passed {
				failed = append(failed, run.Scenario+": "+check.Name)
			}
		}
	}
	return failed
}
