package actors

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

const templateGeneration = "pod-template-generation"

// daemonSetController keeps one pod of each DaemonSet on each node that it fits.
type daemonSetController struct {
	*actor
	queue   *queue[name]
	history *history
	// dumpedOn holds, for each set that came with pods, the nodes that those were on.
	dumpedOn index[types.UID, name]
}

func startDaemonSets(a *actor) {
	d, all := &daemonSetController{actor: a, dumpedOn: index[types.UID, name]{}}, newStore[appsv1.DaemonSet](a.informers, daemonSetKind)
	d.history = newHistory(a, all, func(set *appsv1.DaemonSet) *corev1.PodTemplateSpec { return &set.Spec.Template })
	d.queue = newQueue(a, present(all, d.sync))
	followOwners(d.queue, all, a.pods, func(set *appsv1.DaemonSet) *metav1.LabelSelector { return set.Spec.Selector })
	a.nodes.watch(func(old, node *corev1.Node) {
		// The real controller does not notice that a node is deleted, until its pod is collected.
		if node != nil && (old == nil || !same(old.Labels, node.Labels) || !same(old.Spec.Taints, node.Spec.Taints)) {
			d.queue.add(slices.SortedFunc(maps.Keys(all.objects), name.compare)...)
		}
	})
}

func (d *daemonSetController) sync(set *appsv1.DaemonSet) error {
	if set.DeletionTimestamp != nil {
		return nil
	}
	d.history.meet(set, func() string { return d.readDump(set) })
	pods, err := claim(d.actor, daemonSetKind, set, set.Spec.Selector, d.pods)
	if err != nil {
		return err
	}
	hash, err := d.history.record(set, &set.Spec.Template)
	if err != nil {
		return err
	}
	model := daemonPod(set, hash)
	onNode := map[string][]*corev1.Pod{}
	for _, pod := range pods {
		node := cmp.Or(targetNode(pod), implicitNode)
		onNode[node] = append(onNode[node], pod)
	}
	status := appsv1.DaemonSetStatus{ObservedGeneration: set.Generation}
	var missing []string
	var surplus, outdated []*corev1.Pod
	for _, node := range d.placesFor(set, model) {
		here := onNode[node.name]
		delete(onNode, node.name)
		if node.admits {
			status.DesiredNumberScheduled++
		}
		switch {
		case len(here) == 0 && node.admits:
			missing = append(missing, node.name)
		case len(here) == 0:
		case !node.admits:
			status.NumberMisscheduled++
		default:
			leastUsefulFirst(here)
			pod := here[len(here)-1]
			surplus = append(surplus, here[:len(here)-1]...)
			// A pause before the next try keeps a pod that always fails from spinning.
			if ended(pod) && d.queue.due(nameOf(set), pod.CreationTimestamp.Add(10*time.Second)) {
				surplus = append(surplus, pod)
			}
			if !d.tally(&status, set, pod, model) && active(pod) {
				outdated = append(outdated, pod)
			}
		}
	}
	status.NumberUnavailable = status.DesiredNumberScheduled - status.NumberAvailable
	for _, node := range slices.Sorted(maps.Keys(onNode)) {
		exists := d.nodes.objects[name{name: node}] != nil
		if exists {
			status.NumberMisscheduled++
		}
		// A pod that runs on a deleted node is left to the pod collector.
		surplus = append(surplus, filter(onNode[node], func(pod *corev1.Pod) bool {
			return exists || node == implicitNode || d.dumpedNodes[node] || pod.Spec.NodeName == ""
		})...)
	}
	err = errors.Join(d.createPods(set, model, missing), removePods(d.queue, set, surplus), d.roll(set, status, outdated),
		d.history.prune(set, *set.Spec.RevisionHistoryLimit, hash))
	if same(status, set.Status) {
		return err
	}
	next := set.DeepCopy()
	next.Status = status
	return errors.Join(err, d.update(daemonSetKind, next, "status"))
}

// readDump notes the nodes of the pods that a new set came with, and returns the
// hash of those that have its template.
func (d *daemonSetController) readDump(set *appsv1.DaemonSet) (hash string) {
	for _, pod := range d.pods.controlledBy(set) {
		if node := targetNode(pod); node != "" && node != implicitNode {
			d.dumpedOn.add(set.UID, name{name: node})
			d.dumpedNodes[node] = true
		}
		made, _ := strconv.Atoi(pod.Labels[templateGeneration])
		if latest, _ := strconv.Atoi(set.Annotations[appsv1.DeprecatedTemplateGeneration]); made == 0 || made >= latest {
			hash = cmp.Or(hash, pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey])
		}
	}
	return hash
}

// tally counts a node's pod, and says whether it has the current template.
func (d *daemonSetController) tally(status *appsv1.DaemonSetStatus, set *appsv1.DaemonSet, pod, model *corev1.Pod) (updated bool) {
	status.CurrentNumberScheduled++
	if active(pod) && ready(pod) {
		status.NumberReady++
		if available(d.queue, set, pod, set.Spec.MinReadySeconds) {
			status.NumberAvailable++
		}
	}
	if updated = pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] == model.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]; updated {
		status.UpdatedNumberScheduled++
	}
	return updated
}

// roll deletes the outdated pods that are down anyway, and as many others as may be unavailable.
func (d *daemonSetController) roll(set *appsv1.DaemonSet, status appsv1.DaemonSetStatus, outdated []*corev1.Pod) error {
	strategy := set.Spec.UpdateStrategy
	if strategy.Type != appsv1.RollingUpdateDaemonSetStrategyType || len(outdated) == 0 {
		return nil
	}
	if share(strategy.RollingUpdate.MaxSurge, status.DesiredNumberScheduled, true) > 0 {
		d.refuse("updating the DaemonSet %s with maxSurge", nameOf(set))
		return nil
	}
	allowed := share(strategy.RollingUpdate.MaxUnavailable, status.DesiredNumberScheduled, true) - status.NumberUnavailable
	return removePods(d.queue, set, filter(outdated, func(pod *corev1.Pod) bool {
		if !available(d.queue, set, pod, set.Spec.MinReadySeconds) {
			return true
		}
		allowed--
		return allowed >= 0
	}))
}

// place is a node on which a daemon may stay. A new one may start only where it admits.
type place struct {
	name   string
	admits bool
}

func (d *daemonSetController) placesFor(set *appsv1.DaemonSet, model *corev1.Pod) []place {
	var places []place
	if !d.hadNode {
		for _, node := range d.dumpedOn[set.UID].sorted() {
			places = append(places, place{node.name, true})
		}
		if len(places) == 0 && selectsAMachine(model) {
			places = append(places, place{cmp.Or(model.Spec.NodeName, implicitNode), true})
		}
		return places
	}
	affinity := nodeaffinity.GetRequiredNodeAffinity(model)
	for _, node := range d.nodes.in("") {
		if model.Spec.NodeName != "" && model.Spec.NodeName != node.Name {
			continue
		}
		if matches, _ := affinity.Match(node); matches && tolerates(model, node, corev1.TaintEffectNoExecute) {
			places = append(places, place{node.Name, tolerates(model, node, corev1.TaintEffectNoSchedule)})
		}
	}
	return places
}

// daemonPod returns a set's pod, but for its node. It stays through the taints of a failing node.
func daemonPod(set *appsv1.DaemonSet, hash string) *corev1.Pod {
	pod := newPod(daemonSetKind, set, &set.Spec.Template)
	pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] = hash
	if generation := set.Annotations[appsv1.DeprecatedTemplateGeneration]; generation != "" {
		pod.Labels[templateGeneration] = generation
	}
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect})
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if pod.Spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	return pod
}

func (d *daemonSetController) createPods(set *appsv1.DaemonSet, model *corev1.Pod, nodes []string) error {
	return d.queue.batch(nameOf(set), len(nodes), func(i int) error {
		pod := model.DeepCopy()
		if pod.Spec.Affinity == nil {
			pod.Spec.Affinity = &corev1.Affinity{}
		}
		pod.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{
				{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{nodes[i]}},
			}}},
		}}
		return d.create(podKind, pod)
	})
}

// targetNode returns the node that a pod is on or is pinned to, or "".
func targetNode(pod *corev1.Pod) string {
	a := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || a == nil || a.NodeAffinity == nil || a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return pod.Spec.NodeName
	}
	if terms := a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms; len(terms) == 1 {
		for _, r := range terms[0].MatchFields {
			if r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 {
				return r.Values[0]
			}
		}
	}
	return ""
}
