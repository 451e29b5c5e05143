package actors

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// show writes where the sandbox stands into a pod's status.
func (s *sandbox) show(pod *corev1.Pod) {
	status := &pod.Status
	uninitialized := s.names(func(c *container) bool { return !c.main() && !c.passed })
	status.Phase, status.ObservedGeneration = s.phase(), pod.Generation
	if s.overdue && ended(pod) {
		showOverdue(pod)
	}
	if s.address != 0 {
		showAddress(pod, s.address)
	}
	status.HostIP = s.hostIP()
	status.HostIPs = []corev1.HostIP{{IP: status.HostIP}}
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, c := range s.containers {
		if c.main() {
			status.ContainerStatuses = append(status.ContainerStatuses, c.status(ended(pod)))
		} else {
			status.InitContainerStatuses = append(status.InitContainerStatuses, c.status(ended(pod)))
		}
	}
	unready := s.names(func(c *container) bool { return !c.init && !c.ready() })
	isReady, whyNot, message := len(unready) == 0, "ContainersNotReady", fmt.Sprint("containers with unready status: ", unready)
	switch status.Phase {
	case corev1.PodSucceeded:
		whyNot, message = "PodCompleted", ""
	case corev1.PodFailed:
		whyNot, message = "PodFailed", ""
	}
	setPodCondition(pod, corev1.PodScheduled, true, "", "")
	setPodCondition(pod, corev1.PodReadyToStartContainers, s.address != 0 && !ended(pod), "", "")
	setPodCondition(pod, corev1.PodInitialized, len(uninitialized) == 0, "ContainersNotInitialized", fmt.Sprint("containers with incomplete status: ", uninitialized))
	showReadiness(pod, isReady, whyNot, message)
}

func (s *sandbox) names(of func(*container) bool) (names []string) {
	for _, c := range filter(s.containers, of) {
		names = append(names, c.spec.Name)
	}
	return names
}

func (s *sandbox) phase() corev1.PodPhase {
	has := func(holds func(*container) bool) bool { return slices.ContainsFunc(s.containers, holds) }
	switch {
	case s.stopBy.IsZero() || has(func(c *container) bool { return c.process != nil }):
		if has(func(c *container) bool { return c.main() && c.starts == 0 }) {
			return corev1.PodPending
		}
		return corev1.PodRunning
	case s.overdue || has(func(c *container) bool { return c.main() && (c.last == nil || c.last.ExitCode != 0) }):
		return corev1.PodFailed
	}
	return corev1.PodSucceeded
}

func (s *sandbox) hostIP() string {
	if node := s.kubelet.nodeOf(s.pod); node != nil {
		for _, address := range node.Status.Addresses {
			if address.Type == corev1.NodeInternalIP {
				return address.Address
			}
		}
	}
	return s.host.Address.String()
}

func (c *container) ready() bool {
	if c.init {
		return c.passed
	}
	return c.process != nil && c.process.ready
}

func (c *container) status(podEnded bool) corev1.ContainerStatus {
	status := corev1.ContainerStatus{
		Name: c.spec.Name, Image: cmp.Or(c.image, c.spec.Image), ImageID: imageID(c.image, c.starts > 0), Ready: c.ready(),
		Started: new(c.process != nil && c.process.started), RestartCount: max(c.starts-1, 0),
		LastTerminationState: corev1.ContainerState{Terminated: c.last},
	}
	switch {
	case c.process != nil:
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(c.process.since).Rfc3339Copy()}
	case c.last != nil && (c.waiting == nil || c.finished() || !c.sandbox.stopBy.IsZero()):
		status.State.Terminated, status.LastTerminationState.Terminated = c.last, c.earlier
	case podEnded && c.sandbox.pod.DeletionTimestamp != nil:
		status.State.Terminated = &corev1.ContainerStateTerminated{
			ExitCode: exitKilled, Reason: "ContainerStatusUnknown", Message: "The container could not be located when the pod was terminated",
		}
	case c.waiting != nil:
		status.State.Waiting = c.waiting
	case c.sandbox.pulling != "" && c == c.sandbox.containers[0]:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: c.sandbox.pulling}
	case len(c.sandbox.pod.Spec.InitContainers) > 0:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "PodInitializing"}
	default:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	}
	return status
}
