// Package deployed puts a reference system under simulation with the manifests and
// the options of a deployed one.
package deployed

import (
	"context"
	"fmt"
	"io/fs"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/controller/config"
	"github.com/ctrlsim/ctrlsim/controller/options"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Common is what every system's config has beside the controller's settings.
type Common struct {
	// Design names a flawed design.
	Design string `json:"design"`
	// LeaderElection is as in the manager's configuration.
	LeaderElection options.LeaderElection `json:"leaderElection"`
}

// Defaults leaves the election off: its renewals, one every two seconds, would
// be most of a long scenario's work.
func Defaults() Common {
	c := Common{LeaderElection: options.DefaultLeaderElection()}
	c.LeaderElection.Enabled = false
	return c
}

// Election returns the settings of the leader election.
func (c Common) Election() options.LeaderElection { return c.LeaderElection }

// Config is a system's settings with Common.
type Config interface {
	Validate() error
	Election() options.LeaderElection
}

// System returns the reference system of that name. A scenario's config goes over
// the defaults. The cache is confined to the scopes of the settings, if those have any.
func System[C Config](name string, scenarios fs.FS, defaults func() C, setup func(context.Context, manager.Manager, *sim.Env, C) error) sim.System {
	return sim.System{
		Name:      name,
		Scheme:    config.Scheme(),
		CRDs:      config.CRDs(name),
		RBAC:      config.RBAC(name),
		Scenarios: scenarios,
		Options: func(o *manager.Options, _ *rest.Config, env *sim.Env) error {
			cfg := defaults()
			if err := env.Config(&cfg); err != nil {
				return err
			}
			return apply(cfg, o)
		},
		Setup: func(ctx context.Context, mgr manager.Manager, env *sim.Env) error {
			cfg := defaults()
			if err := env.Config(&cfg); err != nil {
				return err
			}
			return setup(ctx, mgr, env, cfg)
		},
	}
}

func apply(cfg Config, o *manager.Options) error {
	if err := cfg.Validate(); err != nil {
		return fmt.Errorf("%w: config: %w", sim.ErrBadInput, err)
	}
	if err := cfg.Election().Validate(); err != nil {
		return fmt.Errorf("%w: config: leaderElection: %w", sim.ErrBadInput, err)
	}
	cfg.Election().Apply(o)
	var scopes []options.Scope
	if scoped, ok := cfg.(interface{ Scopes() []options.Scope }); ok {
		scopes = scoped.Scopes()
	}
	o.Cache = options.Cache(scopes)
	return nil
}
