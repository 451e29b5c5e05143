//go:build patched

package controlplane

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/sim"
)

// The labels that ask the system to do something to a node, which no step of a scenario can.
const (
	drainLabel = "drain"
	fenceLabel = "fence"
)

// maintenance drains nodes through the Eviction API, and takes failed ones out of service.
var maintenance = sim.System{Name: "maintenance", Setup: func(_ context.Context, mgr ctrl.Manager, _ *sim.Env) error {
	return ctrl.NewControllerManagedBy(mgr).For(&corev1.Node{}).Complete(reconcile.AsReconciler(mgr.GetClient(), maintainer{mgr.GetClient()}))
}}

type maintainer struct{ client.Client }

func (m maintainer) Reconcile(ctx context.Context, node *corev1.Node) (ctrl.Result, error) {
	fence := corev1.Taint{Key: corev1.TaintNodeOutOfService, Effect: corev1.TaintEffectNoExecute}
	if node.Labels[fenceLabel] != "" && !slices.Contains(node.Spec.Taints, fence) {
		node.Spec.Taints = append(node.Spec.Taints, fence)
		return ctrl.Result{}, m.Update(ctx, node)
	}
	var pods corev1.PodList
	if node.Labels[drainLabel] == "" {
		return ctrl.Result{}, nil
	} else if err := m.List(ctx, &pods); err != nil {
		return ctrl.Result{}, err
	}
	slices.SortFunc(pods.Items, func(a, b corev1.Pod) int { return strings.Compare(a.Namespace+"/"+a.Name, b.Namespace+"/"+b.Name) })
	var result ctrl.Result
	var errs []error
	for _, pod := range pods.Items {
		if owner := metav1.GetControllerOf(&pod); pod.Spec.NodeName != node.Name || pod.DeletionTimestamp != nil || owner != nil && owner.Kind == "DaemonSet" {
			continue
		}
		if err := m.SubResource("eviction").Create(ctx, &pod, &policyv1.Eviction{}); apierrors.IsTooManyRequests(err) {
			result.RequeueAfter = 2 * time.Second
		} else {
			errs = append(errs, client.IgnoreNotFound(err))
		}
	}
	return result, errors.Join(errs...)
}
