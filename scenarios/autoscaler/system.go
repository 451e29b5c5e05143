// Package autoscaler simulates the reference controller's autoscaler system:
// its scenarios and the flawed designs that they catch.
package autoscaler

import (
	"context"
	"embed"

	"github.com/benbjohnson/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/controller/autoscaler"
	"github.com/ctrlsim/ctrlsim/scenarios/internal/deployed"
	"github.com/ctrlsim/ctrlsim/scenarios/internal/design"
	"github.com/ctrlsim/ctrlsim/sim"
)

//go:embed *.yaml
var files embed.FS

// System returns the system. A scenario's config holds the controller's
// settings, and may name a flawed design under `design`.
func System() sim.System {
	return deployed.System("autoscaler", files, defaults, setup)
}

type settings struct {
	autoscaler.Settings
	deployed.Common
}

func defaults() settings { return settings{autoscaler.DefaultSettings(), deployed.Defaults()} }

func setup(_ context.Context, mgr manager.Manager, _ *sim.Env, cfg settings) error {
	replace, err := design.Choose(cfg.Design, designs(cfg.Namespace))
	if err != nil {
		return err
	}
	return autoscaler.SetupWithManager(mgr, cfg.Settings, clock.New(), replace)
}
