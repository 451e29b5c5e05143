package main

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/sim"
)

const pollInterval = 5 * time.Second

// waiter marks a widget ready once the ConfigMap that it needs exists.
//
// Flawed, it polls inside Reconcile, and holds the only worker meanwhile.
// Mended, it returns and asks to be called again.
type waiter struct {
	client.Client
	flawed bool
}

func setUpWaiter(mgr ctrl.Manager, _ *sim.Env, flawed bool) error {
	r := &waiter{mgr.GetClient(), flawed}
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Complete(reconcile.AsReconciler(r, r))
}

func (r *waiter) Reconcile(ctx context.Context, w *Widget) (ctrl.Result, error) {
	for w.Spec.Needs != "" {
		err := r.Get(ctx, client.ObjectKey{Namespace: w.Namespace, Name: w.Spec.Needs}, &corev1.ConfigMap{})
		if err == nil {
			break
		}
		if !apierrors.IsNotFound(err) {
			return ctrl.Result{}, err
		}
		if !r.flawed {
			return ctrl.Result{RequeueAfter: pollInterval}, nil
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return ctrl.Result{}, ctx.Err()
		}
	}
	return ctrl.Result{}, setStatus(ctx, r, w, WidgetStatus{Ready: true})
}
