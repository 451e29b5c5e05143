package main

import (
	"context"
	"errors"
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/sim"
)

// reporter registers widgets with a DNS provider, and shows a failure in status.
//
// The error names the request, so its text is new each time. Flawed, the watch
// event of that status write retries at once, whatever the backoff says.
// Mended, only a change of spec wakes the controller.
type reporter struct {
	client.Client
	env      *sim.Env
	requests int
}

func setUpReporter(mgr ctrl.Manager, env *sim.Env, flawed bool) error {
	r := &reporter{Client: mgr.GetClient(), env: env}
	builder := ctrl.NewControllerManagedBy(mgr).For(&Widget{})
	if !flawed {
		builder = builder.WithEventFilter(predicate.GenerationChangedPredicate{})
	}
	return builder.Complete(reconcile.AsReconciler(r, r))
}

func (r *reporter) Reconcile(ctx context.Context, w *Widget) (ctrl.Result, error) {
	r.requests++
	if err := r.env.Call(ctx, "dns", "Register"); err != nil {
		err = fmt.Errorf("request %d: %w", r.requests, err)
		return ctrl.Result{}, errors.Join(err, setStatus(ctx, r, w, WidgetStatus{Message: err.Error()}))
	}
	return ctrl.Result{}, setStatus(ctx, r, w, WidgetStatus{Ready: true})
}
