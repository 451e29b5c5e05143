package actors

import (
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// termination describes a container that ends now.
func termination(since time.Time, exitCode int32) *corev1.ContainerStateTerminated {
	t := &corev1.ContainerStateTerminated{ExitCode: exitCode, Reason: "Completed", StartedAt: metav1.NewTime(since).Rfc3339Copy(), FinishedAt: now()}
	if exitCode != 0 {
		t.Reason = "Error"
	}
	return t
}

func showWaiting(pod *corev1.Pod, l *podWorker, reason, message string) {
	show(pod, l, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}, false, "ContainersNotReady")
}

func showRunning(pod *corev1.Pod, l *podWorker, isReady bool) {
	pod.Status.Phase = corev1.PodRunning
	show(pod, l, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(l.since).Rfc3339Copy()}}, isReady, "ContainersNotReady")
}

func showEnded(pod *corev1.Pod, l *podWorker, exitCode int32) {
	reason := "PodCompleted"
	if pod.Status.Phase = corev1.PodSucceeded; exitCode != 0 {
		pod.Status.Phase, reason = corev1.PodFailed, "PodFailed"
	}
	show(pod, l, corev1.ContainerState{Terminated: termination(l.since, exitCode)}, false, reason)
}

// show gives all containers one state, and the pod the conditions that follow.
func show(pod *corev1.Pod, l *podWorker, state corev1.ContainerState, isReady bool, whyNot string) {
	status := &pod.Status
	begun := status.Phase != corev1.PodPending
	statusOf := func(c corev1.Container) corev1.ContainerStatus {
		return corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, ImageID: imageID(c.Image, l.running || l.last != nil), State: state, LastTerminationState: corev1.ContainerState{Terminated: l.last},
			Ready: isReady, Started: new(state.Running != nil), RestartCount: l.restarts,
		}
	}
	status.ObservedGeneration, status.ContainerStatuses, status.InitContainerStatuses = pod.Generation, nil, nil
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, statusOf(c))
	}
	for _, c := range pod.Spec.InitContainers {
		s := statusOf(c)
		if sidecar := c.RestartPolicy != nil; begun && !sidecar {
			s = corev1.ContainerStatus{Name: c.Name, Image: c.Image, ImageID: imageID(c.Image, true), Ready: true, Started: new(false)}
			s.State.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed"}
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, s)
	}
	setPodCondition(pod, corev1.PodScheduled, true, "", "")
	setPodCondition(pod, corev1.PodReadyToStartContainers, begun && !ended(pod), "", "")
	setPodCondition(pod, corev1.PodInitialized, begun || len(pod.Spec.InitContainers) == 0, "ContainersNotInitialized", "")
	showReadiness(pod, isReady, whyNot, "")
}

// showReadiness says whether the containers are ready, and so, given its gates, whether the pod is.
func showReadiness(pod *corev1.Pod, isReady bool, whyNot, message string) {
	setPodCondition(pod, corev1.ContainersReady, isReady, whyNot, message)
	if isReady && gated(pod) {
		isReady, whyNot, message = false, "ReadinessGatesNotReady", ""
	}
	setPodCondition(pod, corev1.PodReady, isReady, whyNot, message)
}

func showOverdue(pod *corev1.Pod) {
	pod.Status.Reason, pod.Status.Message = "DeadlineExceeded", "Pod was active on the node longer than the specified deadline"
}

// imageID is empty until an image has been pulled. One that is not pinned gets a digest of its name.
func imageID(image string, pulled bool) string {
	if !pulled {
		return ""
	}
	repository, digest, pinned := strings.Cut(image, "@")
	if !pinned {
		digest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(image)))
	}
	if tag := strings.LastIndex(repository, ":"); tag > strings.LastIndex(repository, "/") {
		repository = repository[:tag]
	}
	return repository + "@" + digest
}

// gated says whether one of a pod's readiness gates is shut.
func gated(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return podCondition(pod, gate.ConditionType).Status != corev1.ConditionTrue
	})
}

// podAddress is the n-th address of 10.128.0.0/9.
func podAddress(n uint32) netip.Addr {
	return netip.AddrFrom4([4]byte{10, 128 | byte(n>>16), byte(n >> 8), byte(n)})
}

func showAddress(pod *corev1.Pod, n uint32) {
	ip := podAddress(n).String()
	pod.Status.PodIP, pod.Status.PodIPs = ip, []corev1.PodIP{{IP: ip}}
}
