package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// disruptedPodLimit is how many evictions a budget may have that its controller has not seen through.
const disruptedPodLimit = 2000

var budgets = policyv1.Resource("poddisruptionbudgets")

func (c *call) evict() (*Response, error) {
	obj, err := c.order()
	if err != nil {
		return nil, err
	}
	if obj.GetName() != c.Name {
		return nil, apierrors.NewBadRequest("name in URL does not match name in Eviction object")
	}
	if err := c.setDeleteOptions(cmp.Or(obj.(*policyv1.Eviction).DeleteOptions, &metav1.DeleteOptions{})); err != nil {
		return nil, err
	}
	stored := c.stored()
	if stored == nil {
		return nil, c.notFound()
	}
	pod := deepCopy(stored.object()).(*corev1.Pod)
	if err := c.spendBudget(pod); err != nil {
		return nil, err
	}
	if err := c.checkPreconditions(pod); err != nil {
		return nil, err
	}
	setPodCondition(pod, corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: "EvictionByEvictionAPI", Message: "Eviction API: evicting",
	})
	if _, err := c.save(pod, stored); err != nil {
		return nil, err
	}
	c.deletion.Preconditions = nil
	if _, _, err := c.deleteNamed(); err != nil {
		return nil, err
	}
	return obeyed(), nil
}

// spendBudget takes one disruption from the pod's budget, if it has one and is
// healthy enough to count.
func (c *call) spendBudget(pod *corev1.Pod) error {
	if phase := pod.Status.Phase; phase == corev1.PodSucceeded || phase == corev1.PodFailed || phase == corev1.PodPending || pod.DeletionTimestamp != nil {
		return nil
	}
	covering := slices.DeleteFunc(c.collections[budgets].list(c.Namespace), func(e *entry) bool {
		selector, err := metav1.LabelSelectorAsSelector(e.object().(*policyv1.PodDisruptionBudget).Spec.Selector)
		return err != nil || !selector.Matches(labels.Set(pod.Labels))
	})
	if len(covering) == 0 {
		return nil
	} else if len(covering) > 1 {
		return errors.New("This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.") //nolint:staticcheck // the real server's words
	}
	budget := deepCopy(covering[0].object()).(*policyv1.PodDisruptionBudget)
	status := &budget.Status
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	switch {
	case !ready && ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow:
		return nil
	case !ready && status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy:
		return nil
	case status.ObservedGeneration < budget.Generation:
		return overBudget(10, fmt.Sprintf("The disruption budget %s is still being processed by the server.", budget.Name))
	case len(status.DisruptedPods) > disruptedPodLimit:
		return apierrors.NewForbidden(policyv1.Resource("poddisruptionbudget"), budget.Name, errors.New("DisruptedPods map too big - too many evictions not confirmed by PDB controller"))
	case status.DisruptionsAllowed <= 0:
		return overBudget(0, fmt.Sprintf("The disruption budget %s needs %d healthy pods and has %d currently", budget.Name, status.DesiredHealthy, status.CurrentHealthy))
	}
	if status.DisruptionsAllowed--; status.DisruptionsAllowed == 0 {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: policyv1.InsufficientPodsReason, ObservedGeneration: status.ObservedGeneration,
		})
	}
	disrupted := map[string]metav1.Time{pod.Name: now()}
	maps.Insert(disrupted, maps.All(status.DisruptedPods))
	status.DisruptedPods = disrupted
	return c.writeStatus(covering[0], budget)
}

// writeStatus stores the status that the server itself has given an object.
func (c *call) writeStatus(stored *entry, obj object) error {
	own := c.on(stored.form, "update", obj.GetNamespace(), obj.GetName())
	own.Subresource = "status"
	if err := own.trackFields(obj, stored); err != nil {
		return err
	}
	_, err := own.save(obj, stored)
	return err
}

func overBudget(retryAfterSeconds int, cause string) error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", retryAfterSeconds)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: cause}}
	return err
}

func setPodCondition(pod *corev1.Pod, condition corev1.PodCondition) {
	condition.LastTransitionTime = now()
	for i, had := range pod.Status.Conditions {
		if had.Type == condition.Type {
			if had.Status == condition.Status {
				condition.LastTransitionTime = had.LastTransitionTime
			}
			pod.Status.Conditions[i] = condition
			return
		}
	}
	pod.Status.Conditions = append(pod.Status.Conditions, condition)
}

// obeyed is the answer to an order, such as an eviction or a binding.
func obeyed() *Response {
	return jsonResponse(http.StatusCreated, &metav1.Status{TypeMeta: statusType, Status: metav1.StatusSuccess, Code: http.StatusCreated})
}
