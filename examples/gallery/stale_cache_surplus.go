package main

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/sim"
)

// expectationTimeout is how long a creation may stay out of the cache before it counts as failed.
const expectationTimeout = 2 * time.Minute

// replicator keeps spec.replicas ConfigMaps with generated names.
//
// Flawed, it trusts the cache to hold the children that it has just made.
// Mended, it makes no more until it has seen those.
type replicator struct {
	client.Client
	flawed   bool
	expected map[types.UID]expectation
}

type expectation struct {
	children int
	until    time.Time
}

func setUpReplicator(mgr ctrl.Manager, _ *sim.Env, flawed bool) error {
	r := &replicator{mgr.GetClient(), flawed, map[types.UID]expectation{}}
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Owns(&corev1.ConfigMap{}).Complete(reconcile.AsReconciler(r, r))
}

func (r *replicator) Reconcile(ctx context.Context, w *Widget) (ctrl.Result, error) {
	labels := map[string]string{"widget": w.Name}
	var children corev1.ConfigMapList
	if err := r.List(ctx, &children, client.InNamespace(w.Namespace), client.MatchingLabels(labels)); err != nil {
		return ctrl.Result{}, err
	}
	have, want := len(children.Items), int(w.Spec.Replicas)
	if e := r.expected[w.UID]; !r.flawed && have < e.children && time.Now().Before(e.until) {
		return ctrl.Result{RequeueAfter: time.Until(e.until)}, nil
	}
	delete(r.expected, w.UID)

	for ; have < want; have++ {
		child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, GenerateName: w.Name + "-", Labels: labels}}
		if err := ctrl.SetControllerReference(w, child, r.Scheme()); err != nil {
			return ctrl.Result{}, err
		}
		// Before the call, because a creation may take effect and still return an error.
		r.expected[w.UID] = expectation{have + 1, time.Now().Add(expectationTimeout)}
		if err := r.Create(ctx, child); err != nil {
			return ctrl.Result{}, err
		}
	}
	slices.SortFunc(children.Items, func(a, b corev1.ConfigMap) int { return cmp.Compare(a.Name, b.Name) })
	for ; have > want; have-- {
		if err := r.Delete(ctx, &children.Items[have-1]); client.IgnoreNotFound(err) != nil {
			return ctrl.Result{}, err
		}
	}
	return ctrl.Result{}, nil
}
