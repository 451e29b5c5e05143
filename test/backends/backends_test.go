//go:build envtest

// Package backends_test runs short scenarios on the simulated API server and on a real one.
package backends_test

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/ctrlsim/ctrlsim/scenarios/accounts"
	"github.com/ctrlsim/ctrlsim/scenarios/reservations"
	"github.com/ctrlsim/ctrlsim/sim"
)

var (
	// byChance has the fields whose values the server makes up, or that quote such values.
	byChance = []string{"uid", "resourceVersion", "generation", "observedGeneration", "message"}
	// fromClockOrUID matches a time, and the hashes of UIDs that Accounts are named by.
	fromClockOrUID = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z|\b[0-9a-f]{10}\b`)
)

func TestBothBackendsEndAlike(t *testing.T) {
	for file, c := range map[string]struct {
		system    sim.System
		evictions float64
	}{
		"../../scenarios/accounts/testdata/short-fill.yaml":         {accounts.System(), 0},
		"../../scenarios/reservations/testdata/quick-overload.yaml": {reservations.System(), 2},
	} {
		t.Run(c.system.Name, func(t *testing.T) {
			scenario, err := sim.Load(file)
			if err != nil {
				t.Fatal(err)
			}
			end := func(opts ...sim.Option) []string {
				var dump bytes.Buffer
				result, err := sim.Run(t.Context(), c.system, scenario, append(opts, sim.WithDump(&dump))...)
				if err != nil {
					t.Fatal(err)
				}
				if !result.Passed || result.Metrics["evictions"] != c.evictions {
					t.Errorf("backend %q: %+v", result.Backend, result)
				}
				return ownObjects(t, dump.String())
			}
			simulated, actual := end(), end(sim.WithEnvtest())
			if len(simulated) == 0 || !slices.Equal(simulated, actual) {
				t.Errorf("simulated:\n%s\nreal:\n%s", strings.Join(simulated, "\n"), strings.Join(actual, "\n"))
			}
		})
	}
}

func TestWhatARealServerCannotDoIsRefused(t *testing.T) {
	scenarios, err := reservations.System().Embedded()
	if err != nil {
		t.Fatal(err)
	}
	long := scenarios[slices.IndexFunc(scenarios, func(s *sim.Scenario) bool { return s.Name() == "host-overload" })]
	_, err = sim.Run(t.Context(), reservations.System(), long, sim.WithEnvtest())
	if !errors.Is(err, sim.ErrBadInput) || !strings.Contains(err.Error(), "`duration`") {
		t.Errorf("an hour in real time gave %v", err)
	}
}

// ownObjects returns the reference controller's objects, sorted, without what is chance.
func ownObjects(t *testing.T, dump string) []string {
	var objects []string
	for document := range strings.SplitSeq(dump, "\n---\n") {
		var object unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(document), &object.Object); err != nil {
			t.Fatal(err)
		}
		if object.GroupVersionKind().Group == "ctrlsim.dev" {
			objects = append(objects, fmt.Sprint(without(object.Object)))
		}
	}
	slices.Sort(objects)
	return objects
}

func without(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			if v[key] = without(v[key]); slices.Contains(byChance, key) {
				v[key] = "*"
			}
		}
	case string:
		return fromClockOrUID.ReplaceAllString(v, "*")
	case []any:
		for i := range v {
			v[i] = without(v[i])
		}
	}
	return value
}
