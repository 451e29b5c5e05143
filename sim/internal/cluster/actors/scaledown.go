package actors

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// progress counts how many of scheduled, running and ready a pod is.
func progress(pod *corev1.Pod) int {
	return count([]bool{pod.Spec.NodeName != "", pod.Status.Phase == corev1.PodRunning, ready(pod)}, func(b bool) bool { return b })
}

// leastUsefulFirst puts the pods first that have come least far, and then the new ones.
func leastUsefulFirst(pods []*corev1.Pod) {
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(progress(a)-progress(b), b.CreationTimestamp.Compare(a.CreationTimestamp.Time))
	})
}

// scaleDownOrder sorts pods as a ReplicaSet deletes them: those that have come least far, the cheap ones,
// those on a node with many of the related pods, those ready last, those restarted most, and the new ones.
func scaleDownOrder(pods, related []*corev1.Pod) {
	crowd := map[string]int{}
	for _, pod := range filter(related, active) {
		crowd[pod.Spec.NodeName]++
	}
	cost := func(pod *corev1.Pod) int {
		n, _ := strconv.Atoi(pod.Annotations[corev1.PodDeletionCost])
		return n
	}
	restarts := func(pod *corev1.Pod) (most int32) {
		for _, c := range pod.Status.ContainerStatuses {
			most = max(most, c.RestartCount)
		}
		return most
	}
	// Ages within one power of two count as alike, and then the UID decides.
	younger := func(a, b *corev1.Pod, since func(*corev1.Pod) metav1.Time) int {
		if since(a).Time.Equal(since(b).Time) {
			return 0
		}
		magnitude := func(pod *corev1.Pod) int { return bits.Len64(uint64(max(0, time.Since(since(pod).Time)))) }
		return cmp.Or(magnitude(a)-magnitude(b), cmp.Compare(a.UID, b.UID))
	}
	readySince := func(pod *corev1.Pod) metav1.Time {
		if !ready(pod) {
			return metav1.Time{}
		}
		return podCondition(pod, corev1.PodReady).LastTransitionTime
	}
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(
			progress(a)-progress(b), cmp.Compare(cost(a), cost(b)), crowd[b.Spec.NodeName]-crowd[a.Spec.NodeName],
			younger(a, b, readySince), cmp.Compare(restarts(b), restarts(a)), younger(a, b, (*corev1.Pod).GetCreationTimestamp),
		)
	})
}
