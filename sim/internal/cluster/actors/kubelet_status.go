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

	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
)

// termination describes a container that ends now.
func termination(since time.Time, exitCode int32) *corev1.ContainerStateTerminated {
	t := &corev1.ContainerStateTerminated{ExitCode: exitCode, Reason: "Completed", StartedAt: metav1.NewTime(since).Rfc3339Copy(), FinishedAt: now()}
	if exitCode != 0 {
		t.Reason = "Error"
	}
	return t
}

// showReadiness says whether the containers are ready, and so, given its gates, whether the pod is.
func showReadiness(pod *corev1.Pod, isReady bool, whyNot, message string) {
	setPodCondition(pod, corev1.ContainersReady, isReady, whyNot, message)
	if isReady && gated(pod) {
		isReady, whyNot, message = false, "ReadinessGatesNotReady", ""
	}
	setPodCondition(pod, corev1.PodReady, isReady, whyNot, message)
}

// imageID is empty until an image has been pulled. One that is not pinned gets a digest of its name.
func imageID(image string, pulled bool) string {
	if !pulled {
		return ""
	}
	_, digest, pinned := strings.Cut(image, "@")
	if !pinned {
		digest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(image)))
	}
	return cri.Repository(image) + "@" + digest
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
