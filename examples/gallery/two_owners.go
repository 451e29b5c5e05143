package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/sim"
)

// deployer keeps a Deployment for each widget.
//
// Flawed, it sets the replicas on every reconcile, and so undoes an autoscaler.
// Mended, it sets them only when it creates the Deployment.
type deployer struct {
	client.Client
	flawed bool
}

func setUpDeployer(mgr ctrl.Manager, _ *sim.Env, flawed bool) error {
	r := &deployer{mgr.GetClient(), flawed}
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Owns(&appsv1.Deployment{}).Complete(reconcile.AsReconciler(r, r))
}

func (r *deployer) Reconcile(ctx context.Context, w *Widget) (ctrl.Result, error) {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, r, d, func() error {
		isNew := d.CreationTimestamp.IsZero()
		if isNew {
			labels := map[string]string{"widget": w.Name}
			d.Spec.Selector = &metav1.LabelSelector{MatchLabels: labels}
			d.Spec.Template.Labels = labels
			d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "widget", Image: "widget:1"}}
		}
		if isNew || r.flawed {
			d.Spec.Replicas = &w.Spec.Replicas
		}
		return ctrl.SetControllerReference(w, d, r.Scheme())
	})
	return ctrl.Result{}, err
}
