//go:build slow

package mutation

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/recorder"

	"github.com/ctrlsim/ctrlsim/sim"
)

// A mutation breaks a system.
type mutation func(*sim.System)

// withOptions changes the manager's options after the system has set them.
func withOptions(change func(*manager.Options)) mutation {
	return func(s *sim.System) {
		own := s.Options
		s.Options = func(o *manager.Options, cfg *rest.Config, env *sim.Env) error {
			err := own(o, cfg, env)
			change(o)
			return err
		}
	}
}

func withManager(wrap func(manager.Manager) manager.Manager) mutation {
	return func(s *sim.System) {
		own := s.Setup
		s.Setup = func(ctx context.Context, mgr manager.Manager, env *sim.Env) error { return own(ctx, wrap(mgr), env) }
	}
}

type otherClient struct {
	manager.Manager
	client client.Client
}

func (m otherClient) GetClient() client.Client { return m.client }

// readOnly turns every write into a dry run, and drops the Events.
type readOnly struct{ manager.Manager }

func neverWriting(mgr manager.Manager) manager.Manager { return readOnly{mgr} }

func (m readOnly) GetClient() client.Client { return client.NewDryRunClient(m.Manager.GetClient()) }

func (readOnly) GetEventRecorder(string) recorder.EventRecorder { return &events.FakeRecorder{} }

func intercepting(funcs interceptor.Funcs) mutation {
	return withManager(func(mgr manager.Manager) manager.Manager {
		return otherClient{mgr, interceptor.NewClient(watchless{mgr.GetClient()}, funcs)}
	})
}

// watchless lets the interceptor take a manager's client.
type watchless struct{ client.Client }

func (watchless) Watch(context.Context, client.ObjectList, ...client.ListOption) (watch.Interface, error) {
	panic("the reference controller watches only through its cache")
}

// editing changes each object that the controller is about to create, update or patch.
func editing(edit func(client.Object)) mutation {
	return intercepting(interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, opts ...client.CreateOption) error {
			edit(o)
			return c.Create(ctx, o, opts...)
		},
		Update: func(ctx context.Context, c client.WithWatch, o client.Object, opts ...client.UpdateOption) error {
			edit(o)
			return c.Update(ctx, o, opts...)
		},
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, opts ...client.PatchOption) error {
			edit(o)
			return c.Patch(ctx, o, patch, opts...)
		},
	})
}

// reconcileFunc stands in for a reconciler, and is given the real one and the manager's client.
type reconcileFunc func(ctx context.Context, req reconcile.Request, own reconcile.Reconciler, c client.Client) (reconcile.Result, error)

// reconciling replaces the reconcilers of the named controllers.
func reconciling(with reconcileFunc, controllers ...string) mutation {
	return withManager(func(mgr manager.Manager) manager.Manager { return otherReconciler{mgr, with, controllers} })
}

type otherReconciler struct {
	manager.Manager
	with        reconcileFunc
	controllers []string
}

// Add goes by reflection, since the type of a controller is internal to controller-runtime.
func (m otherReconciler) Add(added manager.Runnable) error {
	if _, isController := added.(reconcile.Reconciler); isController {
		fields := reflect.ValueOf(added).Elem()
		if do := fields.FieldByName("Do"); slices.Contains(m.controllers, fields.FieldByName("Name").String()) {
			own := do.Interface().(reconcile.Reconciler)
			do.Set(reflect.ValueOf(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
				return m.with(ctx, req, own, m.GetClient())
			})))
		}
	}
	return m.Manager.Add(added)
}
