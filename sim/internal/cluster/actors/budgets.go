package actors

import (
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/component-helpers/apps/poddisruptionbudget"
)

// evictionTimeout is how long a budget counts an evicted pod as lost before it is deleted.
const evictionTimeout = 2 * time.Minute

// disruptionController keeps the status of each PodDisruptionBudget, which the Eviction API obeys.
type disruptionController struct {
	*actor
	queue *queue[name]
}

func startBudgets(a *actor) {
	b, all := &disruptionController{actor: a}, newStore[policyv1.PodDisruptionBudget](a.informers, budgetKind)
	b.queue = newQueue(a, present(all, b.sync))
	follow(b.queue, all)
	covering := selectorsOf(all, func(pdb *policyv1.PodDisruptionBudget) *metav1.LabelSelector { return pdb.Spec.Selector })
	a.pods.watch(func(old, current *corev1.Pod) {
		for _, pod := range []*corev1.Pod{old, current} {
			if pod != nil {
				b.queue.add(covering.picking(pod)...)
			}
		}
	})
}

func (b *disruptionController) sync(pdb *policyv1.PodDisruptionBudget) error {
	pods := b.pods.selected(pdb.Namespace, pdb.Spec.Selector)
	next := pdb.DeepCopy()
	status := &next.Status
	expected, desired, err := b.target(pdb, pods)
	if err != nil {
		status.DisruptionsAllowed = 0
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, ObservedGeneration: status.ObservedGeneration,
			Reason: policyv1.SyncFailedReason, Message: err.Error(),
		})
	} else {
		maps.DeleteFunc(status.DisruptedPods, func(podName string, evicted metav1.Time) bool {
			pod := b.pods.objects[name{pdb.Namespace, podName}]
			return pod == nil || pod.DeletionTimestamp != nil || time.Since(evicted.Time) >= evictionTimeout
		})
		status.CurrentHealthy = int32(count(pods, func(pod *corev1.Pod) bool {
			evicted, disrupted := status.DisruptedPods[pod.Name]
			return active(pod) && ready(pod) && (!disrupted || b.queue.due(nameOf(pdb), evicted.Add(evictionTimeout)))
		}))
		status.ExpectedPods, status.DesiredHealthy, status.ObservedGeneration = expected, desired, pdb.Generation
		if status.DisruptionsAllowed = max(0, status.CurrentHealthy-desired); expected == 0 {
			status.DisruptionsAllowed = 0
		}
		poddisruptionbudget.UpdateDisruptionAllowedCondition(next)
	}
	if same(next.Status, pdb.Status) {
		return nil
	}
	return b.update(budgetKind, next, "status")
}

// target returns how many pods there should be, and how many of them must stay healthy.
func (b *disruptionController) target(pdb *policyv1.PodDisruptionBudget, pods []*corev1.Pod) (expected, desired int32, err error) {
	switch least, most := pdb.Spec.MinAvailable, pdb.Spec.MaxUnavailable; {
	case most != nil:
		expected, err = b.replicasBehind(pods)
		return expected, max(0, expected-share(most, expected, true)), err
	case least == nil:
		return 0, 0, nil
	case least.Type == intstr.Int:
		return int32(len(pods)), least.IntVal, nil
	default:
		expected, err = b.replicasBehind(pods)
		return expected, share(least, expected, true), err
	}
}

// replicasBehind sums the replicas of the pods' controllers. A bare pod adds none.
func (b *disruptionController) replicasBehind(pods []*corev1.Pod) (total int32, err error) {
	seen := map[types.UID]bool{}
	for _, pod := range pods {
		ref := metav1.GetControllerOfNoCopy(pod)
		if set, ok := controllerOf(pod, replicaSetKind); ok && b.replicaSets.objects[set] != nil {
			if _, deployed := controllerOf(b.replicaSets.objects[set], deploymentKind); deployed {
				ref = metav1.GetControllerOfNoCopy(b.replicaSets.objects[set])
			}
		}
		if ref == nil || seen[ref.UID] {
			continue
		}
		seen[ref.UID] = true
		kind := b.kindOf(ref.APIVersion, ref.Kind)
		if kind == nil || !kind.Scale {
			return 0, errors.New(ref.Kind + " does not implement the scale subresource")
		}
		scale, err := b.scale(kind, name{pod.Namespace, ref.Name})
		if err != nil || scale.UID != ref.UID {
			return 0, fmt.Errorf("found no controllers for pod %q", pod.Name)
		}
		total += scale.Spec.Replicas
	}
	return total, nil
}
