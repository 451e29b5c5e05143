package actors

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// show writes where the sandbox stands into a pod's status.
func (s *sandbox) show(pod *corev1.Pod, stopped bool) {
	status := &pod.Status
	uninitialized := s.names(func(c *container) bool { return !c.main() && !c.passed })
	// A deletion raises the generation, which alone is not worth a write.
	if status.Phase = s.phase(stopped); pod.DeletionTimestamp == nil || stopped {
		status.ObservedGeneration = pod.Generation
	}
	if s.overdue && ended(pod) {
		status.Reason, status.Message = "DeadlineExceeded", "Pod was active on the node longer than the specified deadline"
	}
	if s.address != 0 {
		showAddress(pod, s.address)
	}
	if ip := s.hostIP(); ip != "" {
		status.HostIP, status.HostIPs = ip, []corev1.HostIP{{IP: ip}}
	}
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, c := range s.containers {
		if c.main() {
			status.ContainerStatuses = append(status.ContainerStatuses, c.status(ended(pod)))
		} else {
			status.InitContainerStatuses = append(status.InitContainerStatuses, c.status(ended(pod)))
		}
	}
	unready := s.names(func(c *container) bool { return !c.init && !c.ready() })
	isReady, whyNot, message := len(unready) == 0, "ContainersNotReady", "containers with unready status: ["+strings.Join(unready, " ")+"]"
	switch status.Phase {
	case corev1.PodSucceeded:
		whyNot, message = "PodCompleted", ""
	case corev1.PodFailed:
		whyNot, message = "PodFailed", ""
	}
	setPodCondition(pod, corev1.PodScheduled, true, "", "")
	setPodCondition(pod, corev1.PodReadyToStartContainers, s.address != 0 && !ended(pod), "", "")
	setPodCondition(pod, corev1.PodInitialized, len(uninitialized) == 0, "ContainersNotInitialized", "containers with incomplete status: ["+strings.Join(uninitialized, " ")+"]")
	showReadiness(pod, isReady, whyNot, message)
}

func (s *sandbox) names(of func(*container) bool) (names []string) {
	for _, c := range filter(s.containers, of) {
		names = append(names, c.spec.Name)
	}
	return names
}

func (s *sandbox) phase(stopped bool) corev1.PodPhase {
	has := func(holds func(*container) bool) bool { return slices.ContainsFunc(s.containers, holds) }
	switch {
	case !stopped:
		if has(func(c *container) bool { return c.main() && c.starts == 0 }) {
			return corev1.PodPending
		}
		return corev1.PodRunning
	case s.overdue || has(func(c *container) bool { return c.main() && (c.last == nil || c.last.ExitCode != 0) }):
		return corev1.PodFailed
	}
	return corev1.PodSucceeded
}

// hostIP is empty for a pretended pod on a node that states none.
func (s *sandbox) hostIP() string {
	if node := s.kubelet.nodeOf(s.pod); node != nil {
		for _, address := range node.Status.Addresses {
			if address.Type == corev1.NodeInternalIP {
				return address.Address
			}
		}
	}
	if s.podRunner == nil {
		return ""
	}
	return s.host.Address.String()
}

func (c *container) ready() bool {
	if c.init {
		return c.passed
	}
	return c.process != nil && c.process.ready && c.process.warm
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
		if status.State.Waiting = c.waiting; c.failed != nil {
			status.Image, status.ImageID = c.spec.Image, ""
		}
	case len(c.sandbox.pod.Spec.InitContainers) > 0:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "PodInitializing"}
	default:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	}
	return status
}
