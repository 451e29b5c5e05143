package main

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/sim"
)

// registrar registers widgets with a DNS provider, and returns any error.
//
// Flawed, it keeps the default backoff, which doubles up to 1000 s: after a
// long outage, the next attempt is a long way off. Mended, the cap is a minute.
type registrar struct {
	client.Client
	env *sim.Env
}

func setUpRegistrar(mgr ctrl.Manager, env *sim.Env, flawed bool) error {
	var options controller.Options
	if !flawed {
		options.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](5*time.Millisecond, time.Minute)
	}
	r := &registrar{mgr.GetClient(), env}
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).WithOptions(options).Complete(reconcile.AsReconciler(r, r))
}

func (r *registrar) Reconcile(ctx context.Context, w *Widget) (ctrl.Result, error) {
	if w.Status.Ready {
		return ctrl.Result{}, nil
	}
	if err := r.env.Call(ctx, "dns", "Register"); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, setStatus(ctx, r, w, WidgetStatus{Ready: true})
}
