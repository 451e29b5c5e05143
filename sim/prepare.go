package sim

import (
	"context"
	"maps"
	"slices"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/certmanager"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/install"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge"
	"github.com/ctrlsim/ctrlsim/sim/internal/run"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/services"
)

// prepare reads the system's files and plans the chosen variant.
func prepare(system System, s *Scenario, opts []Option) (*run.Spec, error) {
	switch {
	case s == nil || s.file == nil:
		return nil, input.Errorf("no scenario was given; read one with sim.Load")
	case len(s.Programs()) == 0 && (system.Name == "" || system.Setup == nil):
		return nil, input.Errorf("a sim.System needs a Name and a Setup, unless the scenario has programs")
	case s.System() != "" && s.System() != system.Name:
		return nil, s.file.Pos.Errorf("%s", input.Unknown("system", s.System(), []string{system.Name}))
	}
	options := runopts.Options{Seed: s.Seed(), Variant: "default"}
	for _, opt := range opts {
		opt(&options)
	}
	files, err := install.Read(system.CRDs, system.RBAC, system.Webhooks)
	if err != nil {
		return nil, err
	}
	plan, err := s.file.Plan(scenario.Input{
		Variant:  options.Variant,
		Set:      options.Set,
		Applied:  options.Applied,
		Catalog:  files.Catalog,
		Models:   slices.Sorted(maps.Keys(system.Services)),
		Measures: slices.Sorted(maps.Keys(system.Measures)),

		FallbackCRDs: certmanager.CRDs(),
	})
	if err != nil {
		return nil, err
	}
	if options.Outline != nil {
		if *options.Outline, err = plan.Outline(); err != nil {
			return nil, err
		}
	}
	return &run.Spec{System: system.forRun(), Files: files, Plan: plan, Options: options}, nil
}

func (s System) forRun() run.System {
	system := run.System{
		Name:     s.Name,
		Scheme:   s.Scheme,
		Init:     s.Init,
		Models:   map[string]func() services.Model{},
		Measures: map[string]func() judge.GoMeasure{},
		Options: func(options *manager.Options, config *rest.Config, env *run.Env) error {
			if s.Options == nil {
				return nil
			}
			return s.Options(options, config, &Env{env})
		},
	}
	if s.Setup != nil {
		system.Setup = func(ctx context.Context, mgr manager.Manager, env *run.Env) error {
			return s.Setup(ctx, mgr, &Env{env})
		}
	}
	for name, newService := range s.Services {
		system.Models[name] = func() services.Model { return newService() }
	}
	for name, newMeasure := range s.Measures {
		system.Measures[name] = func() judge.GoMeasure { return newMeasure() }
	}
	return system
}
