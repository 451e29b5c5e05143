package scenarios_test

import (
	"testing"

	"github.com/ctrlsim/ctrlsim/scenarios/health"
	"github.com/ctrlsim/ctrlsim/sim"
)

// With both degraded, first-only's message names the cloud settings on some
// seeds and not on others: the flaky test that such a roll-up causes.
func TestFirstOnlyDependsOnTheSeed(t *testing.T) {
	all := embeddedIn(t, health.System())
	scenario := edited(t, all[0], "expect:\n", "expect:\n  names-cloud: at('namesCloud', duration('9m')) == 1\n")
	seen := map[bool]bool{}
	for seed := int64(1); seed <= 20 && len(seen) < 2; seed++ {
		result, err := sim.Run(t.Context(), health.System(), scenario, sim.WithVariant("first-only"), sim.WithSeed(seed))
		if err != nil {
			t.Fatal(err)
		}
		seen[result.Passed] = true
	}
	if len(seen) < 2 {
		t.Errorf("twenty seeds all gave the verdict %v", seen)
	}
}
