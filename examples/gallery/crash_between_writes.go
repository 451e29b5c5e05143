package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/sim"
)

// resizer keeps an immutable ConfigMap of the widget's size, so a new size
// means deleting it and creating another.
//
// Flawed, it creates the child only for a new widget or when it remembers
// having deleted it. That survives any error, but not a crash. Mended, it
// creates the child whenever there is none.
type resizer struct {
	client.Client
	live      client.Reader
	flawed    bool
	replacing map[types.UID]bool
}

func setUpResizer(mgr ctrl.Manager, _ *sim.Env, flawed bool) error {
	r := &resizer{mgr.GetClient(), mgr.GetAPIReader(), flawed, map[types.UID]bool{}}
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Owns(&corev1.ConfigMap{}).Complete(reconcile.AsReconciler(r, r))
}

func (r *resizer) Reconcile(ctx context.Context, w *Widget) (ctrl.Result, error) {
	var child corev1.ConfigMap
	err := r.live.Get(ctx, client.ObjectKeyFromObject(w), &child)
	if client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	missing := err != nil
	if !missing && child.Data["size"] != w.Spec.Size {
		r.replacing[w.UID], missing = true, true
		if err := r.Delete(ctx, &child); err != nil {
			return ctrl.Result{}, err
		}
	}
	if missing && (!r.flawed || !w.Status.Ready || r.replacing[w.UID]) {
		if err := r.createChild(ctx, w); err != nil {
			return ctrl.Result{}, err
		}
		delete(r.replacing, w.UID)
	}
	return ctrl.Result{}, setStatus(ctx, r, w, WidgetStatus{Ready: true})
}

func (r *resizer) createChild(ctx context.Context, w *Widget) error {
	child := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name},
		Immutable:  new(true),
		Data:       map[string]string{"size": w.Spec.Size},
	}
	if err := ctrl.SetControllerReference(w, child, r.Scheme()); err != nil {
		return err
	}
	return r.Create(ctx, child)
}
