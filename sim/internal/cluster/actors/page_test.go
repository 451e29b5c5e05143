package actors_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/sim"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/actors"
)

func page(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../../../../docs/actors.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestThePageGivesEveryDefault(t *testing.T) {
	for name, delays := range actors.Defaults() {
		var cells []string
		for _, delay := range slices.Sorted(maps.Keys(delays)) {
			cells = append(cells, fmt.Sprintf("`%s: %s`", delay, delays[delay].Median))
		}
		if row := fmt.Sprintf("| `%s` | %s |", name, strings.Join(cells, ", ")); !strings.Contains(page(t), row) {
			t.Errorf("the page lacks %s", row)
		}
	}
}

func TestThePagesScenarioPasses(t *testing.T) {
	_, example, _ := strings.Cut(page(t), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	file := filepath.Join(t.TempDir(), "example.yaml")
	if err := os.WriteFile(file, []byte("apiVersion: ctrlsim.dev/v1alpha1\nkind: Scenario\nname: example\nsystem: idle\n"+example), 0o600); err != nil {
		t.Fatal(err)
	}
	scenario, err := sim.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	idle := sim.System{Name: "idle", Setup: func(_ context.Context, mgr manager.Manager, _ *sim.Env) error {
		return mgr.Add(manager.RunnableFunc(func(context.Context) error { return nil }))
	}}
	result, err := sim.Run(t.Context(), idle, scenario)
	if err != nil {
		t.Fatal(err)
	}
	if !result.Passed || result.Metrics["failed"] != 3 || result.Metrics["writes"] != 0 {
		t.Errorf("checks %+v, metrics %v", result.Checks, result.Metrics)
	}
}
