package main

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/sim"
)

const drainInterval = 10 * time.Second

// drainer moves the pods off a cordoned node, one at a time.
//
// Flawed, it always asks the Eviction API, which answers 500 for a pod under
// two budgets however much room they have. Mended, it reads such a pod's
// budgets itself, and deletes the pod if all of them allow it.
type drainer struct {
	client.Client
	live   client.Reader
	flawed bool
}

func setUpDrainer(mgr ctrl.Manager, _ *sim.Env, flawed bool) error {
	r := &drainer{mgr.GetClient(), mgr.GetAPIReader(), flawed}
	return ctrl.NewControllerManagedBy(mgr).For(&corev1.Node{}).Complete(reconcile.AsReconciler(r, r))
}

func (r *drainer) Reconcile(ctx context.Context, node *corev1.Node) (ctrl.Result, error) {
	if !node.Spec.Unschedulable {
		return ctrl.Result{}, nil
	}
	var pods corev1.PodList
	if err := r.live.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node.Name}); err != nil || len(pods.Items) == 0 {
		return ctrl.Result{}, err
	}
	if pod := &pods.Items[0]; pod.DeletionTimestamp.IsZero() {
		if err := r.remove(ctx, pod); err != nil {
			return ctrl.Result{}, err
		}
	}
	return ctrl.Result{RequeueAfter: drainInterval}, nil
}

func (r *drainer) remove(ctx context.Context, pod *corev1.Pod) error {
	var budgets policyv1.PodDisruptionBudgetList
	if err := r.live.List(ctx, &budgets, client.InNamespace(pod.Namespace)); err != nil {
		return err
	}
	covering, allowed := 0, true
	for _, budget := range budgets.Items {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil {
			return err
		}
		if selector.Matches(labels.Set(pod.Labels)) {
			covering++
			allowed = allowed && budget.Status.DisruptionsAllowed > 0
		}
	}
	switch {
	case r.flawed || covering < 2:
		return r.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{})
	case allowed:
		return r.Delete(ctx, pod)
	default:
		return nil
	}
}
