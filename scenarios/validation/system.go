// Package validation simulates the reference controller's validation system:
// its scenarios, the flawed designs that they catch, and a model of Azure.
package validation

import (
	"context"
	"embed"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/benbjohnson/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/controller/validation"
	"github.com/ctrlsim/ctrlsim/scenarios/internal/deployed"
	"github.com/ctrlsim/ctrlsim/scenarios/internal/design"
	"github.com/ctrlsim/ctrlsim/sim"
)

//go:embed *.yaml
var files embed.FS

// System returns the system. A scenario's config holds the controller's
// settings, and may name a flawed design under `design`.
func System() sim.System {
	system := deployed.System("validation", files, defaults, setup)
	system.Services = map[string]func() sim.Service{"azure": NewARM}
	return system
}

type settings struct {
	validation.Settings
	deployed.Common
}

func defaults() settings { return settings{validation.DefaultSettings(), deployed.Defaults()} }

func setup(_ context.Context, mgr manager.Manager, env *sim.Env, cfg settings) error {
	replace, err := design.Choose(cfg.Design, designs)
	if err != nil {
		return err
	}
	return validation.SetupWithManager(mgr, cfg.Settings, clock.New(), fixedToken{}, env.HTTPClient("azure"), replace)
}

// fixedToken is a credential that asks nobody.
type fixedToken struct{}

func (fixedToken) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: "simulated", ExpiresOn: time.Now().Add(time.Hour)}, nil
}
