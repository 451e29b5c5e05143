package scenarios_test

import (
	"slices"
	"testing"

	"github.com/ctrlsim/ctrlsim/scenarios/health"
	"github.com/ctrlsim/ctrlsim/scenarios/reservations"
	"github.com/ctrlsim/ctrlsim/sim"
)

// These tests keep what explore has found.

func TestABlipThatCouldNotBeClosedDoesNotCountTowardTheNext(t *testing.T) {
	scenario, err := sim.Load("reservations/testdata/unrecorded-relief.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, variant := range scenario.Variants() {
		t.Run(variant, func(t *testing.T) {
			result, err := sim.Run(t.Context(), reservations.System(), scenario, sim.WithVariant(variant))
			if err != nil {
				t.Fatal(err)
			}
			mustPass(t, result)
		})
	}
}

func TestAnEarlyOutageBreaksNoInvariantOfHealth(t *testing.T) {
	system := health.System()
	all := embeddedIn(t, system)
	flaky := all[slices.IndexFunc(all, func(s *sim.Scenario) bool { return s.Name() == "health-flaky-api" })]
	const outage = "timeline:\n  - {at: 0s, fault: {verb: create, kind: ConfigMap, error: 500, for: 2m}}\n"
	result, err := sim.Run(t.Context(), system, edited(t, flaky, "timeline:\n", outage))
	if err != nil {
		t.Fatal(err)
	}
	// It runs into the scripted outage, and together they last long enough to report.
	failed := slices.DeleteFunc(result.Checks, func(c sim.Check) bool { return c.Passed })
	if len(failed) != 1 || failed[0].Name != "tolerates-passing-errors" {
		t.Errorf("want only the expectation of an undisturbed run to fail: %+v", failed)
	}
}
