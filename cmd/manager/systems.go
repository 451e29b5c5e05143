package main

import (
	"context"
	"slices"

	"github.com/benbjohnson/clock"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ctrlsim/ctrlsim/controller/accounts"
	"github.com/ctrlsim/ctrlsim/controller/autoscaler"
	"github.com/ctrlsim/ctrlsim/controller/health"
	"github.com/ctrlsim/ctrlsim/controller/options"
	"github.com/ctrlsim/ctrlsim/controller/reservations"
	"github.com/ctrlsim/ctrlsim/controller/validation"
)

type system struct {
	name     string
	validate func() error
	scopes   []options.Scope
	setup    func(context.Context, ctrl.Manager) error
}

func (c config) systems() []system {
	clk := clock.New()
	return []system{{
		name: "accounts", validate: c.Accounts.Validate,
		setup: func(ctx context.Context, mgr ctrl.Manager) error {
			organizations, err := c.AWS.organizations(ctx)
			if err != nil {
				return err
			}
			return accounts.SetupWithManager(mgr, c.Accounts, clk, organizations)
		},
	}, {
		name: "reservations", validate: c.Reservations.Validate,
		setup: func(_ context.Context, mgr ctrl.Manager) error {
			return reservations.SetupWithManager(mgr, c.Reservations, clk)
		},
	}, {
		name: "validation", validate: c.Validation.Validate,
		setup: func(_ context.Context, mgr ctrl.Manager) error {
			credential, err := c.Azure.credential()
			if err != nil {
				return err
			}
			return validation.SetupWithManager(mgr, c.Validation, clk, credential, nil)
		},
	}, {
		name: "health", validate: c.Health.Validate,
		scopes: c.Health.Scopes(),
		setup: func(_ context.Context, mgr ctrl.Manager) error {
			return health.SetupWithManager(mgr, c.Health, clk)
		},
	}, {
		name: "autoscaler", validate: c.Autoscaler.Validate,
		scopes: c.Autoscaler.Scopes(),
		setup: func(_ context.Context, mgr ctrl.Manager) error {
			return autoscaler.SetupWithManager(mgr, c.Autoscaler, clk)
		},
	}}
}

func (c config) enabled() []system {
	return slices.DeleteFunc(c.systems(), func(s system) bool { return !slices.Contains(c.Systems, s.name) })
}

func systemNames() []string {
	var names []string
	for _, s := range (config{}).systems() {
		names = append(names, s.name)
	}
	return names
}
