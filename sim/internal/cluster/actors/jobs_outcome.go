package actors

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// outcome is how one Job's pods have ended.
type outcome struct {
	// live holds the pods that have not ended, so that a long Job's past costs nothing.
	live              set[name]
	counted           map[types.UID]bool
	succeeded, failed int32
	indexes           map[int]bool
	// streak is the failures since the last success.
	streak      int
	lastFailure time.Time
	resumed     bool
}

// observe counts a pod once. One that is deleted before its end has failed.
func (o *outcome) observe(job *batchv1.Job, pod *corev1.Pod, gone bool) {
	if !gone && !ended(pod) && !shutDown(pod) {
		o.live[nameOf(pod)] = struct{}{}
	}
	lost := gone || shutDown(pod) || pod.DeletionTimestamp != nil && *job.Spec.PodReplacementPolicy != batchv1.Failed
	if o.counted[pod.UID] || !ended(pod) && !lost {
		return
	}
	o.counted[pod.UID] = true
	if pod.Status.Phase != corev1.PodSucceeded {
		o.failed, o.streak, o.lastFailure = o.failed+1, o.streak+1, failedAt(pod)
		return
	}
	o.succeeded, o.streak = o.succeeded+1, 0
	if index := completionIndex(pod); index >= 0 {
		o.indexes[index] = true
	}
}

// failedAt is when a pod's back-off begins. One that is lost while it runs has failed since it was last ready.
func failedAt(pod *corev1.Pod) time.Time {
	if c := podCondition(pod, corev1.PodReady); !ended(pod) && c.Status == corev1.ConditionFalse {
		return c.LastTransitionTime.Time
	}
	return time.Now()
}

// resume takes over what the status of a dumped Job has counted of pods that are gone.
func (o *outcome) resume(job *batchv1.Job) {
	o.succeeded, o.failed = max(o.succeeded, job.Status.Succeeded), max(o.failed, job.Status.Failed)
	if o.resumed {
		return
	}
	o.resumed = true
	for part := range strings.SplitSeq(job.Status.CompletedIndexes, ",") {
		from, to, _ := strings.Cut(part, "-")
		first, err := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		for index := first; err == nil && index <= min(max(first, last), maxPods); index++ {
			o.indexes[index] = true
		}
	}
}

// completionIndex is -1 for a pod that has none.
func completionIndex(pod *corev1.Pod) int {
	index, err := strconv.Atoi(pod.Annotations[batchv1.JobCompletionIndexAnnotation])
	if err != nil {
		return -1
	}
	return index
}

func (o *outcome) report(job *batchv1.Job, live []*corev1.Pod) {
	running, status := filter(live, active), &job.Status
	status.Active, status.Ready = int32(len(running)), new(int32(count(running, ready)))
	status.Terminating = new(int32(len(live) - len(running)))
	status.Succeeded, status.Failed = o.succeeded, o.failed
	status.CompletedIndexes = ranges(slices.Sorted(maps.Keys(o.indexes)))
	status.UncountedTerminatedPods = &batchv1.UncountedTerminatedPods{}
}

// ranges writes sorted numbers as "0,2-4,6,7".
func ranges(numbers []int) string {
	var parts []string
	for len(numbers) > 0 {
		run := 1
		for run < len(numbers) && numbers[run] == numbers[0]+run {
			run++
		}
		if run < 3 {
			parts, numbers = append(parts, strconv.Itoa(numbers[0])), numbers[1:]
		} else {
			parts, numbers = append(parts, fmt.Sprintf("%d-%d", numbers[0], numbers[run-1])), numbers[run:]
		}
	}
	return strings.Join(parts, ",")
}
