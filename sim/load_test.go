package sim_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ctrlsim/ctrlsim/sim"
)

func scenarioFile(name, rest string) *fstest.MapFile {
	return &fstest.MapFile{Data: []byte("apiVersion: ctrlsim.dev/v1alpha1\nkind: Scenario\nsystem: widgets\nduration: 1m\nname: " + name + "\n" + rest)}
}

func TestAFolderOfScenariosAndTheirFiles(t *testing.T) {
	folder := fstest.MapFS{
		"a.yaml":            scenarioFile("a", ""),
		"deep/b.yml":        scenarioFile("b", "timeline: [{at: 0s, apply: {file: ../objects/w.yaml}}]"),
		"objects/w.yaml":    {Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: w}}")},
		".hidden/junk.yaml": {Data: []byte("{")},
		"README.md":         {Data: []byte("{")},
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, folder); err != nil {
		t.Fatal(err)
	}
	system := each(mark)
	system.Scenarios = folder
	for from, load := range map[string]func() ([]*sim.Scenario, error){
		"disk":     func() ([]*sim.Scenario, error) { return sim.LoadAll(dir) },
		"embedded": system.Embedded,
	} {
		scenarios, err := load()
		var names []string
		for _, scenario := range scenarios {
			names = append(names, scenario.Name())
		}
		if err != nil || !slices.Equal(names, []string{"a", "b"}) {
			t.Fatalf("%s: read %v, %v", from, names, err)
		}
		if result, err := sim.Run(t.Context(), system, scenarios[1]); err != nil || result.Metrics["writes"] != 1 {
			t.Errorf("%s: %+v, %v", from, result, err)
		}
	}
	for _, path := range []string{dir, filepath.Join(dir, "objects"), filepath.Join(dir, "objects/w.yaml"), filepath.Join(dir, "none.yaml")} {
		if _, err := sim.Load(path); !errors.Is(err, sim.ErrBadInput) {
			t.Errorf("Load(%s) gave %v", path, err)
		}
	}
}

func TestAMistypedScenarioInAFolderIsNotPassedOver(t *testing.T) {
	system := sim.System{Scenarios: fstest.MapFS{"a.yaml": {Data: []byte("apiVersion: ctrlsim.dev/v1alpha1\nkind: Scenaro\nname: a\n")}}}
	if _, err := system.Embedded(); !errors.Is(err, sim.ErrBadInput) {
		t.Errorf("Embedded gave %v", err)
	}
}

func TestLoadRefusesAScenarioThatExpandsTooFar(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"s.yaml":   scenarioFile("s", "timeline: [{at: 0s, repeat: {count: 100000}, apply: {file: big.yaml}}]"),
		"big.yaml": {Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {generateName: m}, data: {a: " + strings.Repeat("x", 500_000) + "}}")},
	}); err != nil {
		t.Fatal(err)
	}
	_, err := sim.Load(filepath.Join(dir, "s.yaml"))
	if !errors.Is(err, sim.ErrBadInput) {
		t.Fatalf("got %v", err)
	}
	mustSay(t, err.Error(), "s.yaml:6", "limit of 30000000 values")
}

func TestAFailedCheckQuotesLittle(t *testing.T) {
	long := strings.Repeat("a b ", 20_000)
	result, err := sim.Run(t.Context(), idle(), parse(t, "duration: 1m\ninvariants: {short: \"size('"+long+"') == 1\"}\n"))
	if err != nil {
		t.Fatal(err)
	}
	if check := result.Checks[0]; check.Passed || len(check.Expected) > 1000 || !strings.HasSuffix(check.Expected, "== 1") {
		t.Errorf("got %.2000v", check)
	}
}
