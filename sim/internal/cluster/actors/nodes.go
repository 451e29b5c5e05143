package actors

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// nodeController keeps each node's taints in step with its conditions, and deletes the pods that may not stay on a node.
type nodeController struct {
	*actor
	nodeQueue, podQueue *queue[name]
	zones               *zones
	// unwelcome holds since when each pod has been under a NoExecute taint.
	unwelcome map[name]time.Time
}

// derivedTaints are the taints that follow from a node's conditions.
var derivedTaints = []struct {
	key       string
	condition corev1.NodeConditionType
	status    corev1.ConditionStatus
	evicts    bool
}{
	{corev1.TaintNodeNotReady, corev1.NodeReady, corev1.ConditionFalse, true},
	{corev1.TaintNodeUnreachable, corev1.NodeReady, corev1.ConditionUnknown, true},
	{corev1.TaintNodeMemoryPressure, corev1.NodeMemoryPressure, corev1.ConditionTrue, false},
	{corev1.TaintNodeDiskPressure, corev1.NodeDiskPressure, corev1.ConditionTrue, false},
	{corev1.TaintNodePIDPressure, corev1.NodePIDPressure, corev1.ConditionTrue, false},
	{corev1.TaintNodeNetworkUnavailable, corev1.NodeNetworkUnavailable, corev1.ConditionTrue, false},
}

func startNodes(a *actor) {
	startPodCollector(a)
	w := &nodeController{actor: a, unwelcome: map[name]time.Time{}}
	w.nodeQueue, w.podQueue = newQueue(a, present(a.nodes, w.syncNode)), newQueue(a, present(a.pods, w.syncPod))
	w.zones = newZones(a, w.nodeQueue)
	a.nodes.watch(func(old, node *corev1.Node) {
		if node == nil {
			return
		}
		w.nodeQueue.add(nameOf(node))
		if old != nil && !same(taints(old, corev1.TaintEffectNoExecute), taints(node, corev1.TaintEffectNoExecute)) || len(taints(node, corev1.TaintEffectNoExecute)) > 0 && old == nil {
			w.podQueue.add(a.podsOnNode[node.Name].sorted()...)
		}
	})
	a.pods.watch(func(old, pod *corev1.Pod) {
		if pod == nil {
			delete(w.unwelcome, nameOf(old))
		} else if node := a.nodeOf(pod); node != nil && len(taints(node, corev1.TaintEffectNoExecute)) > 0 {
			w.podQueue.add(nameOf(pod))
		}
	})
}

// nodeOf returns nil for a pod whose node is no object.
func (w *informers) nodeOf(pod *corev1.Pod) *corev1.Node {
	return w.nodes.objects[name{name: pod.Spec.NodeName}]
}

// nodeCondition is empty for a condition that is absent.
func nodeCondition(node *corev1.Node, which corev1.NodeConditionType) corev1.ConditionStatus {
	for _, c := range node.Status.Conditions {
		if c.Type == which {
			return c.Status
		}
	}
	return ""
}

// down says whether a node's kubelet has stopped working. A nil node's has not.
func down(node *corev1.Node) bool {
	return node != nil && slices.Contains([]corev1.ConditionStatus{corev1.ConditionFalse, corev1.ConditionUnknown}, nodeCondition(node, corev1.NodeReady))
}

func taints(node *corev1.Node, effect corev1.TaintEffect) []corev1.Taint {
	return filter(node.Spec.Taints, func(t corev1.Taint) bool { return t.Effect == effect })
}

// tolerationFor returns the first of a pod's tolerations that covers a taint, or nil.
func tolerationFor(pod *corev1.Pod, taint corev1.Taint) *corev1.Toleration {
	for i := range pod.Spec.Tolerations {
		if t := &pod.Spec.Tolerations[i]; t.ToleratesTaint(klog.Logger{}, &taint, false) {
			return t
		}
	}
	return nil
}

func tolerates(pod *corev1.Pod, node *corev1.Node, effect corev1.TaintEffect) bool {
	return !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Effect == effect && tolerationFor(pod, t) == nil })
}

func (w *nodeController) syncNode(current *corev1.Node) error {
	n, node, had := nameOf(current), current.DeepCopy(), current.Spec.Taints
	evicting := w.zones.evicts(current)
	setTaint(node, corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule, node.Spec.Unschedulable)
	for _, t := range derivedTaints {
		holds := nodeCondition(node, t.condition) == t.status
		setTaint(node, t.key, corev1.TaintEffectNoSchedule, holds)
		// One that a scenario or a controller put on a healthy node is theirs, and has no time.
		if t.evicts && (holds && evicting || slices.ContainsFunc(had, func(h corev1.Taint) bool { return h.Key == t.key && h.TimeAdded != nil })) {
			setTaint(node, t.key, corev1.TaintEffectNoExecute, holds && evicting)
		}
	}
	if !same(had, node.Spec.Taints) {
		stored, err := w.send("update", nodeKind, n, "", node)
		if err != nil {
			return err
		}
		node = apiserver.Typed[corev1.Node](stored)
	}
	if !reportReady(node) {
		return nil
	}
	return w.update(nodeKind, node, "status")
}

// reportReady gives a node that has no Ready condition its kubelet's first, and says whether it did.
func reportReady(node *corev1.Node) bool {
	if nodeCondition(node, corev1.NodeReady) != "" {
		return false
	}
	node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
		Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastHeartbeatTime: now(), LastTransitionTime: now(),
	})
	return true
}

func setTaint(node *corev1.Node, key string, effect corev1.TaintEffect, wanted bool) {
	taint := corev1.Taint{Key: key, Effect: effect, TimeAdded: new(now())}
	switch i := slices.IndexFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }); {
	case wanted && i < 0:
		node.Spec.Taints = append(node.Spec.Taints, taint)
	case !wanted && i >= 0:
		node.Spec.Taints = slices.Delete(node.Spec.Taints, i, i+1)
	}
}

// syncPod deletes a pod once it has outstayed its tolerations. This is no eviction, and asks no budget.
func (w *nodeController) syncPod(pod *corev1.Pod) error {
	n, node := nameOf(pod), w.nodeOf(pod)
	if node == nil || pod.DeletionTimestamp != nil || len(taints(node, corev1.TaintEffectNoExecute)) == 0 {
		delete(w.unwelcome, n)
		return nil
	}
	if _, noted := w.unwelcome[n]; !noted {
		w.unwelcome[n] = time.Now()
	}
	for _, taint := range taints(node, corev1.TaintEffectNoExecute) {
		if t := tolerationFor(pod, taint); t == nil || t.TolerationSeconds != nil && w.podQueue.due(n, w.unwelcome[n].Add(seconds(*t.TolerationSeconds))) {
			// The real controller also reads the pod and records an Event, under the same rate limit.
			w.spend()
			w.spend()
			next := pod.DeepCopy()
			markDisrupted(next, "DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint")
			if err := w.update(podKind, next, "status"); err != nil {
				return err
			}
			return w.removePod(pod)
		}
	}
	return nil
}
