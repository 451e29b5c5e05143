package actors

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/podscript"
)

// kubeletController plays the kubelet of every node. Each pod has a sandbox, each of its containers a life
// of its own in that, and each run of a container a process, which is a program's or is pretended.
type kubeletController struct {
	*actor
	queue     *queue[name]
	sandboxes map[name]*sandbox
	// waiting holds the pods that lack a ConfigMap or a Secret.
	waiting   index[objectID, name]
	addresses uint32
	// programs is nil unless the scenario has some.
	programs *podRunner
	// rules is nil unless `cluster.pods` has some.
	rules *podscript.Script
}

func startKubelet(a *actor) {
	startOmissions(a)
	k := &kubeletController{actor: a, sandboxes: map[name]*sandbox{}, waiting: index[objectID, name]{}}
	a.kubelet = k
	k.queue = newQueue(a, present(a.pods, k.sync))
	a.pods.watch(func(old, pod *corev1.Pod) {
		if pod == nil {
			if s := k.sandboxes[nameOf(old)]; s != nil {
				delete(k.sandboxes, s.name)
				s.abandon()
			}
			return
		}
		if s := k.sandboxes[nameOf(pod)]; s != nil {
			s.follow(pod)
		}
		if pod.Spec.NodeName != "" && (a.writing != idOf(podKind, nameOf(pod)) || old == nil || old.Spec.NodeName == "" || pod.DeletionTimestamp != nil) {
			k.queue.add(nameOf(pod))
		}
	})
	a.nodes.watch(func(old, node *corev1.Node) {
		if node != nil && (old == nil || healthOf(old) != healthOf(node)) {
			k.queue.add(a.podsOnNode[node.Name].sorted()...)
		}
	})
	for _, kind := range []*catalog.Kind{configMapKind, secretKind} {
		a.on(kind, func(change apiserver.Change) {
			if len(k.waiting) > 0 {
				k.queue.add(k.waiting.take(idOf(kind, nameOf(changed(change))))...)
			}
		})
	}
}

// nodeHealth is what a node's Ready condition says of its kubelet.
type nodeHealth int

const (
	healthy nodeHealth = iota
	// noNetwork is a kubelet that goes on with the pods that it has, and can give no new one an address.
	noNetwork
	// noRuntime is a kubelet that starts and stops nothing, while its containers run on.
	noRuntime
	// noKubelet is a machine that is gone.
	noKubelet
)

// healthOf takes nil for a node that is no object. Ready=False is what a live kubelet posts, and
// Unknown what the node controller writes for a silent one.
func healthOf(node *corev1.Node) nodeHealth {
	if node == nil {
		return healthy
	}
	for _, c := range node.Status.Conditions {
		switch {
		case c.Type != corev1.NodeReady:
		case c.Status == corev1.ConditionUnknown:
			return noKubelet
		case c.Status == corev1.ConditionFalse && strings.Contains(c.Message, "NetworkReady=false"):
			return noNetwork
		case c.Status == corev1.ConditionFalse:
			return noRuntime
		}
	}
	return healthy
}

// kubeletAlive says whether a node has a kubelet, however unwell, and so would renew its Lease.
func kubeletAlive(node *corev1.Node) bool { return healthOf(node) != noKubelet }

func (k *kubeletController) sync(pod *corev1.Pod) error {
	if pod.Spec.NodeName == "" || pod.Status.StartTime == nil && k.astray(pod) {
		return nil
	}
	if !ended(pod) {
		s := k.sandboxOf(pod)
		if err := s.sync(); err != nil {
			return err
		}
		if pod = s.pod; k.sandboxes[s.name] != s {
			return nil
		}
	}
	if !ended(pod) {
		return nil
	}
	if s := k.sandboxes[nameOf(pod)]; s != nil {
		s.release()
	}
	if pod.DeletionTimestamp == nil || shutDown(pod) || healthOf(k.nodeOf(pod)) >= noRuntime {
		return nil
	}
	return k.removeWith(podKind, pod, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
}
