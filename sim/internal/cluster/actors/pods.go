package actors

import (
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

func ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// active says whether a pod counts as one of its owner's replicas.
func active(pod *corev1.Pod) bool { return !ended(pod) && pod.DeletionTimestamp == nil }

// shutDown says whether a deleted pod is kept only by its finalizers.
func shutDown(pod *corev1.Pod) bool {
	return pod.DeletionGracePeriodSeconds != nil && *pod.DeletionGracePeriodSeconds == 0
}

func ready(pod *corev1.Pod) bool {
	return !ended(pod) && podCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// available says whether a pod has been ready for long enough. If it only needs
// more time, its owner is synced again then.
func available(q *queue[name], owner metav1.Object, pod *corev1.Pod, minReadySeconds int32) bool {
	return ready(pod) && q.due(nameOf(owner), podCondition(pod, corev1.PodReady).LastTransitionTime.Add(seconds(minReadySeconds)))
}

// conditionIndex is -1 for a condition that is absent.
func conditionIndex(pod *corev1.Pod, which corev1.PodConditionType) int {
	return slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == which })
}

// podCondition returns the zero condition for one that is absent.
func podCondition(pod *corev1.Pod, which corev1.PodConditionType) corev1.PodCondition {
	if i := conditionIndex(pod, which); i >= 0 {
		return pod.Status.Conditions[i]
	}
	return corev1.PodCondition{}
}

// setPodCondition gives a condition its reason and message only while it does not hold.
func setPodCondition(pod *corev1.Pod, which corev1.PodConditionType, holds bool, reason, message string) {
	next := corev1.PodCondition{Type: which, Status: conditionStatus(holds), LastTransitionTime: now()}
	if !holds {
		next.Reason, next.Message = reason, message
	}
	for i, c := range pod.Status.Conditions {
		if c.Type == which {
			if c.Status == next.Status {
				next.LastTransitionTime = c.LastTransitionTime
			}
			pod.Status.Conditions[i] = next
			return
		}
	}
	pod.Status.Conditions = append(pod.Status.Conditions, next)
}

// markDisrupted says in a pod's status why it is about to be deleted.
func markDisrupted(pod *corev1.Pod, reason, message string) {
	setPodCondition(pod, corev1.DisruptionTarget, true, "", "")
	c := &pod.Status.Conditions[conditionIndex(pod, corev1.DisruptionTarget)]
	c.Reason, c.Message = reason, message
	observeGeneration(pod, corev1.DisruptionTarget)
}

// observeGeneration has a condition that is there say which generation of its pod it is about.
func observeGeneration(pod *corev1.Pod, which corev1.PodConditionType) {
	pod.Status.Conditions[conditionIndex(pod, which)].ObservedGeneration = pod.Generation
}

func conditionStatus(holds bool) corev1.ConditionStatus {
	if holds {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

func claimsOf(pod *corev1.Pod) []name {
	var claims []name
	for _, v := range pod.Spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			claims = append(claims, name{pod.Namespace, v.PersistentVolumeClaim.ClaimName})
		} else if v.Ephemeral != nil {
			claims = append(claims, name{pod.Namespace, ephemeral.VolumeClaimName(pod, &v)})
		}
	}
	return claims
}

// newPod returns a pod for its owner to create. Its maps are not nil.
func newPod(kind *catalog.Kind, owner metav1.Object, template *corev1.PodTemplateSpec) *corev1.Pod {
	template = template.DeepCopy()
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: owner.GetNamespace(), GenerateName: owner.GetName() + "-",
			Labels: merged(template.Labels), Annotations: merged(template.Annotations), Finalizers: template.Finalizers,
			OwnerReferences: controlledBy(kind, owner),
		},
		Spec: template.Spec,
	}
}

// merged returns a new map, in which the later of all wins.
func merged(all ...map[string]string) map[string]string {
	out := map[string]string{}
	for _, m := range all {
		maps.Copy(out, m)
	}
	return out
}

// removePod deletes a pod, unless that is under way.
func (a *actor) removePod(pod *corev1.Pod) error {
	if pod.DeletionTimestamp != nil {
		return nil
	}
	return a.removeWith(podKind, pod, metav1.DeleteOptions{})
}

// removePods deletes some of an owner's pods, at its actor's pace.
func removePods(q *queue[name], owner metav1.Object, pods []*corev1.Pod) error {
	pods = filter(pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil })
	var errs []error // one pod that cannot be deleted does not keep the others
	_ = q.batch(nameOf(owner), len(pods), func(i int) error {
		errs = append(errs, q.actor.removePod(pods[i]))
		return nil
	})
	return errors.Join(errs...)
}

func count[T any](all []T, holds func(T) bool) int { return len(filter(all, holds)) }

// filter returns a new slice.
func filter[T any](all []T, keep func(T) bool) []T {
	var kept []T
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}
