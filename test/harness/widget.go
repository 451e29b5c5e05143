package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// DNS is what the controller needs of the outside world.
type DNS interface {
	Register(ctx context.Context, name string) error
}

// WidgetReconciler registers the name of each ConfigMap in DNS, and then records that in
// its data. It knows nothing of ctrlsim.
type WidgetReconciler struct {
	client.Client
	DNS DNS
}

// SetupWithManager adds the controller to a manager.
func (r *WidgetReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(r)
}

// Reconcile registers one ConfigMap, unless that has been done.
func (r *WidgetReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	widget := &corev1.ConfigMap{}
	if err := r.Get(ctx, request.NamespacedName, widget); err != nil || widget.Data != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.DNS.Register(ctx, widget.Name); err != nil {
		return ctrl.Result{}, err
	}
	widget.Data = map[string]string{"registered": "true"}
	return ctrl.Result{}, r.Update(ctx, widget)
}
