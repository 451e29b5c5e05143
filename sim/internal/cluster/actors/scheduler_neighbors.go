package actors

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// neighborRule is a demand that a pod makes of the pods in a node's domain, or they of it.
type neighborRule struct {
	reason string
	allows func(*corev1.Node) bool
}

func podAffinity(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if a := pod.Spec.Affinity; a != nil && a.PodAffinity != nil {
		return a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

func antiAffinity(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		return a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

func (f *filters) affinityRules() []neighborRule {
	var rules []neighborRule
	for _, term := range podAffinity(f.pod) {
		domains := f.podsByDomain(term.TopologyKey, f.picked(f.pod, term))
		// The first of a group that wants to be together may go anywhere.
		first := len(domains) == 0 && f.picks(f.pod, term, f.pod)
		rules = append(rules, neighborRule{reasonAffinity, func(node *corev1.Node) bool {
			domain, in := node.Labels[term.TopologyKey]
			return in && (first || domains[domain] > 0)
		}})
	}
	apart := func(reason, key string, pods ...*corev1.Pod) {
		domains := f.podsByDomain(key, pods)
		rules = append(rules, neighborRule{reason, func(node *corev1.Node) bool {
			domain, in := node.Labels[key]
			return !in || domains[domain] == 0
		}})
	}
	for _, term := range antiAffinity(f.pod) {
		apart(reasonAntiAffinity, term.TopologyKey, f.picked(f.pod, term)...)
	}
	for _, other := range f.repelling.picking(f.pod) {
		for _, term := range antiAffinity(f.pods.objects[other]) {
			if f.picks(f.pods.objects[other], term, f.pod) {
				apart("node(s) didn't satisfy existing pods anti-affinity rules", term.TopologyKey, f.pods.objects[other])
			}
		}
	}
	return rules
}

// antiAffinityIndex finds the placed pods whose anti-affinity may pick a given pod.
type antiAffinityIndex struct{ byLabel index[label, name] }

// file adds or removes a pod under one label of each term, in each namespace that the term covers.
func (r antiAffinityIndex) file(pod *corev1.Pod, apply func(label, name)) {
	for _, term := range antiAffinity(pod) {
		if term.LabelSelector != nil {
			for _, namespace := range namespacesOf(pod, term) {
				apply(rarest(nil, namespace, term.LabelSelector), nameOf(pod))
			}
		}
	}
}

func (r antiAffinityIndex) picking(pod *corev1.Pod) []name {
	found := set[name]{}
	maps.Copy(found, r.byLabel[label{namespace: pod.Namespace}])
	for key, value := range pod.Labels {
		maps.Copy(found, r.byLabel[label{pod.Namespace, key, value}])
	}
	return found.sorted()
}

func namespacesOf(owner *corev1.Pod, term corev1.PodAffinityTerm) []string {
	if len(term.Namespaces) == 0 {
		return []string{owner.Namespace}
	}
	return term.Namespaces
}

// narrowed adds to a selector the values that owner has for keys.
func narrowed(selector *metav1.LabelSelector, owner *corev1.Pod, keys []string) *metav1.LabelSelector {
	for _, key := range keys {
		if value, has := owner.Labels[key]; has && selector != nil {
			selector = metav1.CloneSelectorAndAddLabel(selector, key, value)
		}
	}
	return selector
}

// picks says whether a term of owner speaks of pod.
func (f *filters) picks(owner *corev1.Pod, term corev1.PodAffinityTerm, pod *corev1.Pod) bool {
	return slices.Contains(namespacesOf(owner, term), pod.Namespace) &&
		compile(narrowed(term.LabelSelector, owner, term.MatchLabelKeys)).Matches(labels.Set(pod.Labels))
}

func (f *filters) picked(owner *corev1.Pod, term corev1.PodAffinityTerm) []*corev1.Pod {
	if term.NamespaceSelector != nil || len(term.MismatchLabelKeys) > 0 {
		f.refuse("namespaceSelector or mismatchLabelKeys in the affinity of the pod %s", nameOf(owner))
	}
	var pods []*corev1.Pod
	for _, namespace := range namespacesOf(owner, term) {
		pods = append(pods, f.pods.selected(namespace, narrowed(term.LabelSelector, owner, term.MatchLabelKeys))...)
	}
	return pods
}

// podsByDomain counts placed pods by the value that their nodes have for a label.
func (f *filters) podsByDomain(key string, pods []*corev1.Pod) map[string]int {
	domains := map[string]int{}
	for _, pod := range pods {
		if node := f.nodeOf(pod); node != nil && placed(pod) {
			if domain, in := node.Labels[key]; in {
				domains[domain]++
			}
		}
	}
	return domains
}

func (f *filters) spreadRules() []neighborRule {
	var rules []neighborRule
	for _, c := range f.pod.Spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable != corev1.DoNotSchedule {
			continue
		}
		counts := func(node *corev1.Node) bool {
			return node != nil && (ptr.Deref(c.NodeAffinityPolicy, "") == corev1.NodeInclusionPolicyIgnore || f.selects(node)) &&
				(ptr.Deref(c.NodeTaintsPolicy, "") != corev1.NodeInclusionPolicyHonor ||
					tolerates(f.pod, node, corev1.TaintEffectNoSchedule) && tolerates(f.pod, node, corev1.TaintEffectNoExecute))
		}
		selector := narrowed(c.LabelSelector, f.pod, c.MatchLabelKeys)
		domains := f.podsByDomain(c.TopologyKey, filter(f.pods.selected(f.pod.Namespace, selector), func(pod *corev1.Pod) bool { return active(pod) && counts(f.nodeOf(pod)) }))
		for _, node := range f.nodes.objects {
			if domain, in := node.Labels[c.TopologyKey]; in && counts(node) {
				domains[domain] += 0
			}
		}
		fewest, self := 0, 0
		if len(domains) >= int(max(1, ptr.Deref(c.MinDomains, 1))) {
			fewest = slices.Min(slices.Collect(maps.Values(domains)))
		}
		if compile(selector).Matches(labels.Set(f.pod.Labels)) {
			self = 1
		}
		rules = append(rules, neighborRule{reasonSpread, func(node *corev1.Node) bool {
			domain, in := node.Labels[c.TopologyKey]
			return in && domains[domain]+self-fewest <= int(c.MaxSkew)
		}})
	}
	return rules
}
