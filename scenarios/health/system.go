// Package health simulates the reference controller's health system:
// its scenarios and the flawed design that they catch.
package health

import (
	"context"
	"embed"

	"github.com/benbjohnson/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/controller/config"
	"github.com/ctrlsim/ctrlsim/controller/health"
	"github.com/ctrlsim/ctrlsim/scenarios/internal/design"
	"github.com/ctrlsim/ctrlsim/sim"
)

//go:embed *.yaml
var files embed.FS

// System returns the system. A scenario's config holds the controller's
// settings, and may name a flawed design under `design`.
func System() sim.System {
	return sim.System{
		Name:      "health",
		Scheme:    config.Scheme(),
		CRDs:      config.CRDs("health"),
		RBAC:      config.RBAC("health"),
		Scenarios: files,
		Setup:     setup,
	}
}

func setup(_ context.Context, mgr manager.Manager, env *sim.Env) error {
	cfg := struct {
		health.Settings
		Design string `json:"design"`
	}{Settings: health.DefaultSettings()}
	if err := env.Config(&cfg); err != nil {
		return err
	}
	replace, err := design.Choose(cfg.Design, designs, cfg.Validate())
	if err != nil {
		return err
	}
	return health.SetupWithManager(mgr, cfg.Settings, clock.New(), replace)
}
