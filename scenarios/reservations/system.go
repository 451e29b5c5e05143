// Package reservations simulates the reference controller's reservations system:
// its scenarios, the flawed designs that they catch, and two measures.
package reservations

import (
	"context"
	"embed"

	"github.com/benbjohnson/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/controller/reservations"
	"github.com/ctrlsim/ctrlsim/scenarios/internal/deployed"
	"github.com/ctrlsim/ctrlsim/scenarios/internal/design"
	"github.com/ctrlsim/ctrlsim/sim"
)

//go:embed *.yaml
var files embed.FS

// System returns the system. A scenario's config holds the controller's
// settings, and may name a flawed design under `design`.
func System() sim.System {
	system := deployed.System("reservations", files, defaults, setup)
	system.Measures = map[string]func() sim.Measure{"overloadedHosts": newOverloadedHosts, "strandedSeconds": newStrandedSeconds}
	return system
}

type settings struct {
	reservations.Settings
	deployed.Common
}

func defaults() settings { return settings{reservations.DefaultSettings(), deployed.Defaults()} }

func setup(_ context.Context, mgr manager.Manager, _ *sim.Env, cfg settings) error {
	replace, err := design.Choose(cfg.Design, designs(mgr.GetClient()))
	if err != nil {
		return err
	}
	return reservations.SetupWithManager(mgr, cfg.Settings, clock.New(), replace)
}
