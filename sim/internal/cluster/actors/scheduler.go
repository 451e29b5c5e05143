package actors

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// podScheduler gives each pod a node. It filters as the real scheduler does, and then
// takes the nodes in turn instead of scoring them.
type podScheduler struct {
	*actor
	queue *queue[name]
	// order holds the nodes' names, sorted; the search starts at turn.
	order []string
	turn  int
	// used holds what the pods on each node request.
	used map[string]amounts
	// repelling holds the placed pods that have an anti-affinity, and priorities how many placed pods have each.
	repelling  antiAffinityIndex
	priorities map[int32]int
	// stuck holds the pods that wait for a change in the cluster, and retrying says that one has come.
	stuck    set[name]
	retrying bool
	// sociable says that one of the stuck pods has rules about its neighbors.
	sociable bool
	// explained holds why each pod was last found unschedulable, to tell that from a scenario's word.
	explained map[name]string
}

func startScheduler(a *actor) {
	p := &podScheduler{actor: a, used: map[string]amounts{}, repelling: antiAffinityIndex{index[label, name]{}}, priorities: map[int32]int{}, stuck: set[name]{}, explained: map[name]string{}}
	p.queue = newQueue(a, present(a.pods, p.sync))
	a.pods.watch(p.observePod)
	a.nodes.watch(func(old, node *corev1.Node) {
		if old == nil {
			i, _ := slices.BinarySearch(p.order, node.Name)
			p.order = slices.Insert(p.order, i, node.Name)
		} else if node == nil {
			i, _ := slices.BinarySearch(p.order, old.Name)
			p.order = slices.Delete(p.order, i, i+1)
		}
		if old == nil || node == nil || !same(old.Spec, node.Spec) || !same(old.Labels, node.Labels) || !same(old.Status.Allocatable, node.Status.Allocatable) {
			p.retryStuck()
		}
	})
	// A pod with a delayed claim may wait for a volume, or for the claim's class.
	for _, kind := range []*catalog.Kind{volumeKind, classKind} {
		a.on(kind, func(apiserver.Change) { p.retryStuck() })
	}
	a.claims.watch(func(_, c *corev1.PersistentVolumeClaim) {
		if c != nil {
			p.queue.add(filter(a.podsOfClaim[nameOf(c)].sorted(), func(n name) bool { return p.wantsNode(a.pods.objects[n]) })...)
		}
	})
}

func placed(pod *corev1.Pod) bool { return pod != nil && pod.Spec.NodeName != "" && !ended(pod) }

func (p *podScheduler) observePod(old, pod *corev1.Pod) {
	if pod == nil {
		delete(p.explained, nameOf(old))
	}
	if placed(old) != placed(pod) || placed(pod) && !same(old.Labels, pod.Labels) {
		if placed(old) {
			p.account(old, -1)
		}
		if placed(pod) {
			p.account(pod, 1)
		}
		// A newcomer makes no room, so it helps only those that wait for company.
		if placed(old) || p.sociable {
			p.retryStuck()
		}
	}
	if pod != nil && p.wantsNode(pod) && p.writing != idOf(podKind, nameOf(pod)) {
		p.queue.add(nameOf(pod))
	}
}

func (p *podScheduler) account(pod *corev1.Pod, sign int64) {
	if p.used[pod.Spec.NodeName] == nil {
		p.used[pod.Spec.NodeName] = amounts{}
	}
	for what, amount := range demands(pod) {
		p.used[pod.Spec.NodeName][what] += sign * amount
	}
	p.priorities[schedulinghelpers.PodPriority(pod)] += int(sign)
	if sign > 0 {
		p.repelling.file(pod, p.repelling.byLabel.add)
	} else {
		p.repelling.file(pod, p.repelling.byLabel.remove)
	}
}

// retryStuck looks at the waiting pods once for all the changes of one instant.
func (p *podScheduler) retryStuck() {
	if len(p.stuck) == 0 || p.retrying {
		return
	}
	p.retrying = true
	p.cluster.After(0, func() {
		p.retrying, p.sociable = false, false
		p.queue.add(p.stuck.sorted()...)
		clear(p.stuck)
	})
}

func (p *podScheduler) wantsNode(pod *corev1.Pod) bool {
	return pod.Spec.NodeName == "" && active(pod) && !p.scripted[nameOf(pod)] &&
		pod.Spec.SchedulerName == corev1.DefaultSchedulerName && len(pod.Spec.SchedulingGates) == 0
}

func (p *podScheduler) sync(pod *corev1.Pod) error {
	if !p.wantsNode(pod) {
		return nil
	}
	for _, n := range claimsOf(pod) {
		if c := p.claims.objects[n]; c == nil || c.DeletionTimestamp != nil || c.Status.Phase != corev1.ClaimBound && !p.delayed(c) {
			if c != nil && p.binder != nil && p.binder.classOf(c) == nil {
				p.stuck[nameOf(pod)] = struct{}{}
			}
			return p.explain(pod, fmt.Sprintf(unboundClaim, n.name))
		}
	}
	node, why := p.choose(pod)
	if node == "" {
		p.stuck[nameOf(pod)] = struct{}{}
		return p.explain(pod, why)
	}
	if err := p.bindVolumes(pod, node); err != nil {
		return err
	}
	_, err := p.send("create", podKind, nameOf(pod), "binding", &corev1.Binding{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Binding"},
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Target:     corev1.ObjectReference{Kind: nodeKind.Kind, Name: node},
	})
	return err
}

const unboundClaim = "persistentvolumeclaim %q is not bound"

// choose returns a node, or why there is none.
func (p *podScheduler) choose(pod *corev1.Pod) (node, why string) {
	if !p.hadNode {
		return p.chooseImplicit(pod)
	}
	if len(p.order) == 0 {
		return "", "no nodes available to schedule pods"
	}
	candidates := p.order
	if pinned := targetNode(pod); p.nodes.objects[name{name: pinned}] != nil {
		candidates = []string{pinned}
	}
	filters, reasons := p.filtersFor(pod), map[string]int{}
	for i := range candidates {
		at := (p.turn + i) % len(candidates)
		reason := filters.reject(p.nodes.objects[name{name: candidates[at]}])
		if reason == "" {
			if len(candidates) > 1 {
				p.turn = at + 1
			}
			return candidates[at], ""
		}
		reasons[reason]++
	}
	p.sociable = p.sociable || len(filters.neighbors) > 0
	if filters.crowded && p.outranksAny(pod) {
		p.refuse("preemption for the pod %s, which has a higher priority than others and no room", nameOf(pod))
	}
	return "", fmt.Sprintf("0/%d nodes are available: %s.", len(p.order), tally("%[2]d %[1]s", reasons))
}

func (p *podScheduler) outranksAny(pod *corev1.Pod) bool {
	for priority, pods := range p.priorities {
		if pods > 0 && priority < schedulinghelpers.PodPriority(pod) {
			return *pod.Spec.PreemptionPolicy != corev1.PreemptNever
		}
	}
	return false
}

func (p *podScheduler) explain(pod *corev1.Pod, why string) error {
	if c := podCondition(pod, corev1.PodScheduled); c.Reason == corev1.PodReasonUnschedulable && c.Message == why {
		return nil
	}
	p.explained[nameOf(pod)] = why
	pod = pod.DeepCopy()
	setPodCondition(pod, corev1.PodScheduled, false, corev1.PodReasonUnschedulable, why)
	observeGeneration(pod, corev1.PodScheduled)
	return p.update(podKind, pod, "status")
}

// implicitNode takes pods for as long as a cluster has had no Node. It is no
// object, and stands for as many ordinary Linux machines as the pods need. So
// pods never compete for it, but each must fit one such machine by itself.
const implicitNode = "ctrlsim-node"

// machineSize is what one pod may ask of a node that does not state its size.
var machineSize = corev1.ResourceList{
	corev1.ResourceCPU:              resource.MustParse("128"),
	corev1.ResourceMemory:           resource.MustParse("1Ti"),
	corev1.ResourceEphemeralStorage: resource.MustParse("4Ti"),
	corev1.ResourcePods:             resource.MustParse("1"),
}

// machines are the sorts of node that implicitNode stands for. All have the same topology labels.
var machines = func() (all []*corev1.Node) {
	for _, role := range []string{"worker", "control-plane"} {
		for _, arch := range []string{"amd64", "arm64"} {
			all = append(all, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: implicitNode, Labels: map[string]string{
				corev1.LabelOSStable: "linux", "beta.kubernetes.io/os": "linux",
				corev1.LabelArchStable: arch, "beta.kubernetes.io/arch": arch,
				corev1.LabelHostname: implicitNode, corev1.LabelTopologyZone: "ctrlsim", corev1.LabelTopologyRegion: "ctrlsim",
				corev1.LabelInstanceTypeStable: "ctrlsim", "node-role.kubernetes.io/" + role: "",
			}}})
		}
	}
	return all
}()

func selectsAMachine(pod *corev1.Pod) bool {
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	return slices.ContainsFunc(machines, func(machine *corev1.Node) bool {
		matches, _ := affinity.Match(machine)
		return matches
	})
}

// chooseImplicit is choose for a cluster that has had no Node.
func (p *podScheduler) chooseImplicit(pod *corev1.Pod) (node, why string) {
	// A scenario that calls a pod unschedulable waits for its controller to add a node.
	if c := podCondition(pod, corev1.PodScheduled); c.Reason == corev1.PodReasonUnschedulable &&
		!strings.HasPrefix(c.Message, "persistentvolumeclaim") && (c.Message == "" || c.Message != p.explained[nameOf(pod)]) {
		return "", c.Message
	}
	if pinned := targetNode(pod); p.dumpedNodes[pinned] {
		return pinned, ""
	}
	p.refuseResourceClaims(pod)
	f := &filters{podScheduler: p, pod: pod}
	reason := reasonSelector
	if selectsAMachine(pod) {
		if reason = lacks(machines[0], demands(pod), nil); reason == "" {
			reason = f.lacksTopology()
		}
	}
	if _, found := p.volumesOn(nil, p.delayedClaims(pod)); reason == "" && !found {
		reason = reasonNoVolume
	}
	if reason == "" {
		return implicitNode, ""
	}
	return "", "0/1 nodes are available: 1 " + reason + "."
}

// lacksTopology says why no number of machines would meet a pod's demands of its neighbors, or "".
func (f *filters) lacksTopology() string {
	labeled := func(key string) bool { _, has := machines[0].Labels[key]; return has }
	for _, term := range podAffinity(f.pod) {
		company := filter(f.picked(f.pod, term), placed)
		if !labeled(term.TopologyKey) || len(company) == 0 && !f.picks(f.pod, term, f.pod) {
			f.sociable = true
			return reasonAffinity
		}
		for _, apart := range antiAffinity(f.pod) {
			shunned := count(company, func(other *corev1.Pod) bool { return f.picks(f.pod, apart, other) })
			if apart.TopologyKey == term.TopologyKey && shunned > 0 && shunned == len(company) {
				f.sociable = true
				return reasonAntiAffinity
			}
		}
	}
	for _, c := range f.pod.Spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable == corev1.DoNotSchedule && !labeled(c.TopologyKey) {
			return reasonSpread + " (missing required label)"
		}
	}
	return ""
}
