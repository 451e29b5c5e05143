package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/sim"
)

const cleanUpFinalizer = "gallery.ctrlsim.dev/clean-up"

// cleaner removes a deleted widget's queue from a broker, with the credentials
// in the Secret of the widget's name.
//
// Flawed, it expects the Secret to outlive the widget, but deleting a namespace
// deletes both at once. Mended, it holds the Secret with the same finalizer.
type cleaner struct {
	client.Client
	live   client.Reader
	env    *sim.Env
	flawed bool
}

func setUpCleaner(mgr ctrl.Manager, env *sim.Env, flawed bool) error {
	r := &cleaner{mgr.GetClient(), mgr.GetAPIReader(), env, flawed}
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Complete(reconcile.AsReconciler(r, r))
}

func (r *cleaner) Reconcile(ctx context.Context, w *Widget) (ctrl.Result, error) {
	var secret corev1.Secret
	err := r.live.Get(ctx, client.ObjectKeyFromObject(w), &secret)
	deleted := !w.DeletionTimestamp.IsZero()
	if deleted && !r.flawed && apierrors.IsNotFound(err) {
		// The Secret is let go only after the clean-up, so that is done.
		return ctrl.Result{}, r.hold(ctx, w, false)
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	if deleted {
		err = r.env.Call(ctx, "broker", "DeleteQueue")
	} else {
		err = r.hold(ctx, w, true)
	}
	if err == nil && !r.flawed {
		err = r.hold(ctx, &secret, !deleted)
	}
	switch {
	case err != nil:
		return ctrl.Result{}, err
	case deleted:
		return ctrl.Result{}, r.hold(ctx, w, false)
	default:
		return ctrl.Result{}, setStatus(ctx, r, w, WidgetStatus{Ready: true})
	}
}

// hold adds or removes the finalizer.
func (r *cleaner) hold(ctx context.Context, object client.Object, held bool) error {
	change := controllerutil.RemoveFinalizer
	if held {
		change = controllerutil.AddFinalizer
	}
	if !change(object, cleanUpFinalizer) {
		return nil
	}
	return client.IgnoreNotFound(r.Update(ctx, object))
}
