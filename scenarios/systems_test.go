package scenarios_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlsim/ctrlsim/scenarios/autoscaler"
	"github.com/ctrlsim/ctrlsim/scenarios/health"
	"github.com/ctrlsim/ctrlsim/scenarios/reservations"
	"github.com/ctrlsim/ctrlsim/scenarios/validation"
	"github.com/ctrlsim/ctrlsim/sim"
)

func fourSystems() []sim.System {
	return []sim.System{reservations.System(), validation.System(), health.System(), autoscaler.System()}
}

func embeddedIn(t testing.TB, system sim.System) []*sim.Scenario {
	t.Helper()
	all, err := system.Embedded()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// play runs an embedded scenario, whatever its verdict.
func play(t testing.TB, system sim.System, name string, opts ...sim.Option) *sim.Result {
	t.Helper()
	all := embeddedIn(t, system)
	i := slices.IndexFunc(all, func(s *sim.Scenario) bool { return s.Name() == name })
	if i < 0 {
		t.Fatalf("%s has no scenario %s", system.Name, name)
	}
	result, err := sim.Run(t.Context(), system, all[i], opts...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func mustPass(t testing.TB, result *sim.Result) *sim.Result {
	t.Helper()
	if !result.Passed {
		surprises := slices.DeleteFunc(result.Checks, func(c sim.Check) bool { return c.Passed != c.MustFail })
		t.Fatalf("%s, variant %s, seed %d: %+v", result.Scenario, result.Variant, result.Seed, surprises)
	}
	return result
}

// edited returns an embedded scenario's file with one piece of text replaced.
func edited(t *testing.T, scenario *sim.Scenario, from, to string) *sim.Scenario {
	t.Helper()
	source := scenario.Source()
	if !bytes.Contains(source, []byte(from)) {
		t.Fatalf("%s does not have %q", scenario.Name(), from)
	}
	parsed, err := sim.Parse(scenario.File(), bytes.Replace(source, []byte(from), []byte(to), 1), nil)
	if err != nil {
		t.Fatal(err)
	}
	return parsed[0]
}

func TestEachVariantFailsExactlyItsChecks(t *testing.T) {
	smaller := map[string][]sim.Option{
		"fleet-overload":   {sim.WithParam("hosts", "20")},
		"validation-churn": {sim.WithParam("clusters", "50"), sim.WithParam("edits", "300")},
	}
	for _, system := range fourSystems() {
		for _, scenario := range embeddedIn(t, system) {
			for _, variant := range scenario.Variants() {
				t.Run(scenario.Name()+"/"+variant, func(t *testing.T) {
					opts := append([]sim.Option{sim.WithVariant(variant)}, smaller[scenario.Name()]...)
					result := mustPass(t, play(t, system, scenario.Name(), opts...))
					if variant == "default" && len(result.Findings) > 0 {
						t.Errorf("findings: %+v", result.Findings)
					}
					if len(result.Show) == 0 {
						t.Error("the scenario shows no measure")
					}
				})
			}
		}
	}
}

func TestTheControllersLeaveNothingToChance(t *testing.T) {
	for _, c := range []struct {
		system   sim.System
		scenario string
		opts     []sim.Option
	}{
		{reservations.System(), "fleet-overload", []sim.Option{sim.WithParam("hosts", "12")}},
		{reservations.System(), "host-flaky-api", nil},
		{validation.System(), "validation-churn", []sim.Option{sim.WithParam("clusters", "20"), sim.WithParam("edits", "40")}},
		{health.System(), "double-degradation", nil},
		{health.System(), "health-flaky-api", nil},
		{autoscaler.System(), "default-deleted", nil},
	} {
		first := mustPass(t, play(t, c.system, c.scenario, c.opts...))
		for range 2 {
			if again := play(t, c.system, c.scenario, c.opts...); again.TraceHash != first.TraceHash {
				t.Errorf("%s gave two traces for one seed", c.scenario)
			}
		}
	}
}

func TestAnUnknownDesignOrABadSettingIsBadInput(t *testing.T) {
	system := reservations.System()
	scenario, err := sim.Load("reservations/testdata/quick-overload.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for setting, want := range map[string]string{"design: spec-frist": "spec-first", "policy: least": "fewest"} {
		_, err := sim.Run(t.Context(), system, edited(t, scenario, "config: {", fmt.Sprintf("config: {%s, ", setting)))
		if !errors.Is(err, sim.ErrBadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want bad input that names %s", setting, err, want)
		}
	}
}
