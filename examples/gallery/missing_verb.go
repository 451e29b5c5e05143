package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/sim"
)

// secretReader marks a widget ready once it has read the Secret of its name.
// The role allows get on Secrets, and neither list nor watch.
//
// Flawed, it reads through the cache, which fills itself by list and watch, so
// the read never returns. Mended, it asks the API server.
type secretReader struct {
	client.Client
	secrets client.Reader
}

func setUpSecretReader(mgr ctrl.Manager, _ *sim.Env, flawed bool) error {
	r := &secretReader{mgr.GetClient(), mgr.GetAPIReader()}
	if flawed {
		r.secrets = mgr.GetClient()
	}
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Complete(reconcile.AsReconciler(r, r))
}

func (r *secretReader) Reconcile(ctx context.Context, w *Widget) (ctrl.Result, error) {
	if err := r.secrets.Get(ctx, client.ObjectKeyFromObject(w), &corev1.Secret{}); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, setStatus(ctx, r, w, WidgetStatus{Ready: true})
}
