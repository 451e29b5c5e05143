// Package scenarios gathers the reference controller's systems, each with its
// service models, flawed designs and embedded scenarios.
package scenarios

import (
	"github.com/ctrlsim/ctrlsim/scenarios/accounts"
	"github.com/ctrlsim/ctrlsim/scenarios/autoscaler"
	"github.com/ctrlsim/ctrlsim/scenarios/health"
	"github.com/ctrlsim/ctrlsim/scenarios/reservations"
	"github.com/ctrlsim/ctrlsim/scenarios/validation"
	"github.com/ctrlsim/ctrlsim/sim"
)

// All returns the reference systems, in the order in which their scenarios run.
func All() []sim.System {
	return []sim.System{
		accounts.System(),
		reservations.System(),
		validation.System(),
		health.System(),
		autoscaler.System(),
	}
}
