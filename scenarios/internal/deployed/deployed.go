// Package deployed gives a simulated manager the options of a deployed one.
package deployed

import (
	"fmt"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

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

func (c Common) election() options.LeaderElection { return c.LeaderElection }

// Config is a system's settings with Common.
type Config interface {
	Validate() error
	election() options.LeaderElection
}

// Options returns a System's Options. They confine the cache to the scopes of
// the settings, if those have any.
func Options[C Config](read func(*sim.Env) (C, error)) func(*manager.Options, *rest.Config, *sim.Env) error {
	return func(o *manager.Options, _ *rest.Config, env *sim.Env) error {
		cfg, err := read(env)
		if err != nil {
			return err
		}
		if err := cfg.Validate(); err != nil {
			return fmt.Errorf("%w: config: %w", sim.ErrBadInput, err)
		}
		if err := cfg.election().Validate(); err != nil {
			return fmt.Errorf("%w: config: leaderElection: %w", sim.ErrBadInput, err)
		}
		cfg.election().Apply(o)
		if scoped, ok := Config(cfg).(interface{ Scopes() []options.Scope }); ok {
			o.Cache = options.Cache(scoped.Scopes())
		}
		return nil
	}
}
