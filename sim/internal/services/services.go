// Package services owns the world outside the cluster. Each service has a latency,
// rate limits, and a model or canned replies that answer. It is reached in one of
// three ways, which all end in the same call on the network: by a host name that
// the scenario lists, by an HTTP client that leads to it alone, or by a hand-written
// fake that does the work itself and only asks whether the call got through.
package services

import (
	"maps"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Services is all the services of one run.
type Services struct {
	kernel *kernel.Kernel
	plan   *scenario.Plan
	byName map[string]*Service
	// declared has the names with a model or an entry in the scenario, sorted.
	declared []string
}

// Open makes the models and gives them the plan's settings.
func Open(plan *scenario.Plan, models map[string]func() Model) (*Services, error) {
	all := &Services{plan: plan, byName: map[string]*Service{}}
	all.declared = slices.AppendSeq(slices.Collect(maps.Keys(models)), maps.Keys(plan.Services))
	slices.Sort(all.declared)
	all.declared = slices.Compact(all.declared)
	for _, name := range all.declared {
		var model Model
		if newModel := models[name]; newModel != nil {
			model = newModel()
		}
		s := newService(name, model, plan.Services[name])
		if err := s.Configure(s.spec.Settings); err != nil {
			return nil, err
		}
		all.byName[name] = s
	}
	return all, nil
}

// Get returns a service. One that nobody declared answers at once and has no limits.
func (all *Services) Get(name string) *Service {
	if all.byName[name] == nil {
		all.byName[name] = newService(name, nil, scenario.Service{})
	}
	return all.byName[name]
}

// Join has each service answer to its host names.
func (all *Services) Join(k *kernel.Kernel, n *network.Network) {
	all.kernel = k
	for _, name := range all.declared {
		for _, pattern := range all.plan.Services[name].Hosts {
			n.Register(pattern, all.Host(name))
		}
	}
}

// State returns a model's state, or nil for a service without one.
func (all *Services) State(name string) map[string]float64 {
	if s := all.byName[name]; s != nil && s.model != nil {
		return s.model.State()
	}
	return nil
}

// NextChange returns the next moment after now at which a model changes by itself.
func (all *Services) NextChange(now time.Time) (next time.Time, ok bool) {
	for _, name := range all.declared {
		if timed, is := all.byName[name].model.(interface{ NextChange() time.Time }); is {
			if at := timed.NextChange(); at.After(now) && (!ok || at.Before(next)) {
				next, ok = at, true
			}
		}
	}
	return next, ok
}

// CheckNames is for the end of a run. A service without a model exists only by
// being called, so not until then can a mistyped name be told from a right one.
func (all *Services) CheckNames() error {
	var called []string
	for name, s := range all.byName {
		if s.called {
			called = append(called, name)
		}
	}
	strangers := slices.DeleteFunc(slices.Clone(called), func(name string) bool { return slices.Contains(all.declared, name) })
	for _, name := range all.declared {
		s := all.byName[name]
		if _, slip := input.Nearest(name, strangers); slip && s.model == nil && !s.called {
			return s.spec.Pos.Errorf("%s", input.Unknown("service", name, strangers))
		}
	}
	for _, measure := range all.plan.Measures {
		name := measure.Calls.Service
		if _, undeclared := all.plan.Undeclared[name]; undeclared && !slices.Contains(called, name) {
			return measure.Pos.Errorf("%s: it was never called; if the name is right, list it under `services`", input.Unknown("service", name, called))
		}
	}
	return nil
}

// Operations returns the operations that a service is known to have without a
// call, and whether its model says that there are no others.
func (all *Services) Operations(name string) (known []string, complete bool) {
	if s := all.byName[name]; s != nil {
		return s.operations()
	}
	return nil, false
}
