// Package accounts puts the reference controller's accounts system under
// simulation, with a model of AWS Organizations and the flawed designs that its
// scenarios must catch.
package accounts

import (
	"context"
	"embed"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/benbjohnson/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/controller/accounts"
	"github.com/ctrlsim/ctrlsim/scenarios/internal/deployed"
	"github.com/ctrlsim/ctrlsim/scenarios/internal/design"
	"github.com/ctrlsim/ctrlsim/sim"
)

//go:embed *.yaml
var scenarios embed.FS

// System returns the accounts system. A scenario's `config` holds the
// controller's settings and, for a flawed variant, `design`. The service `aws`
// is the model of NewOrganizations.
func System() sim.System {
	system := deployed.System("accounts", scenarios, defaults, setup)
	system.Services = map[string]func() sim.Service{"aws": NewOrganizations}
	return system
}

type settings struct {
	accounts.Settings
	deployed.Common
}

func defaults() settings { return settings{accounts.DefaultSettings(), deployed.Defaults()} }

func setup(_ context.Context, mgr manager.Manager, env *sim.Env, cfg settings) error {
	replace, err := design.Choose(cfg.Design, designs(cfg.Settings))
	if err != nil {
		return err
	}
	organizations := accounts.NewOrganizations(aws.Config{
		Region:      "us-east-1",
		Credentials: credentials.NewStaticCredentialsProvider("simulated", "simulated", ""),
		HTTPClient:  env.HTTPClient("aws"),
	}, func() float64 { return env.Jitter("aws") })
	return accounts.SetupWithManager(mgr, cfg.Settings, clock.New(), organizations, replace)
}
