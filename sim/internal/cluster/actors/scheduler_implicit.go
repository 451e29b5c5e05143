package actors

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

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
