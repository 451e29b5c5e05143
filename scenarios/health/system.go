// Package health simulates the reference controller's health system:
// its scenarios and the flawed design that they catch.
package health

import (
	"context"
	"embed"

	"github.com/benbjohnson/clock"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/controller/health"
	"github.com/ctrlsim/ctrlsim/scenarios/internal/deployed"
	"github.com/ctrlsim/ctrlsim/scenarios/internal/design"
	"github.com/ctrlsim/ctrlsim/sim"
)

//go:embed *.yaml
var files embed.FS

// System returns the system. A scenario's config holds the controller's
// settings, and may name a flawed design under `design`.
func System() sim.System {
	return deployed.System("health", files, defaults, setup)
}

type settings struct {
	health.Settings
	deployed.Common
}

func defaults() settings { return settings{health.DefaultSettings(), deployed.Defaults()} }

func setup(ctx context.Context, mgr manager.Manager, _ *sim.Env, cfg settings) error {
	replace, err := design.Choose(cfg.Design, designs)
	if err != nil {
		return err
	}
	// A cache that is running starts a kind's informers one namespace after another,
	// in the order of a Go map. Asked for beforehand, they start together, and the run repeats.
	if _, err := mgr.GetCache().GetInformer(ctx, &corev1.ConfigMap{}); err != nil {
		return err
	}
	return health.SetupWithManager(mgr, cfg.Settings, clock.New(), replace)
}
