package scenarios_test

import (
	"testing"

	"github.com/ctrlsim/ctrlsim/scenarios/reservations"
	"github.com/ctrlsim/ctrlsim/sim"
)

func TestTheLargestFleetIsWithinTheLimits(t *testing.T) {
	scenario, err := sim.Load("reservations/fleet-overload.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if err := sim.Validate(reservations.System(), scenario, sim.WithParam("hosts", "100000")); err != nil {
		t.Error(err)
	}
}
