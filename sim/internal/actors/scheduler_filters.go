package actors

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// amounts holds thousandths of resources. A host port counts as a resource of which a node has one.
type amounts map[corev1.ResourceName]int64

const hostPortPrefix = "host port "

func demands(pod *corev1.Pod) amounts {
	wants := amounts{corev1.ResourcePods: 1000}
	for what, quantity := range resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{}) {
		wants[what] = quantity.MilliValue()
	}
	for _, c := range pod.Spec.Containers {
		for _, port := range c.Ports {
			if port.HostPort != 0 {
				wants[corev1.ResourceName(fmt.Sprintf("%s%d/%s", hostPortPrefix, port.HostPort, port.Protocol))] = 1000
			}
		}
	}
	return wants
}

// filters decides which nodes one pod may go to.
type filters struct {
	*placer
	pod      *corev1.Pod
	affinity nodeaffinity.RequiredNodeAffinity
	wants    amounts
	// volumes holds where each of the pod's volumes can be reached from.
	volumes   []*corev1.NodeSelector
	neighbors []neighborRule
	// crowded says that some node was rejected only for the pods that it has.
	crowded bool
}

func (p *placer) filtersFor(pod *corev1.Pod) *filters {
	if len(pod.Spec.ResourceClaims) > 0 {
		p.refuse("the resourceClaims of the pod %s", nameOf(pod))
	}
	f := &filters{placer: p, pod: pod, affinity: nodeaffinity.GetRequiredNodeAffinity(pod), wants: demands(pod)}
	for _, n := range claimsOf(pod) {
		pv := fetch[corev1.PersistentVolume](p.world, volumeKind, name{name: p.claims.objects[n].Spec.VolumeName})
		if pv != nil && pv.Spec.NodeAffinity != nil {
			f.volumes = append(f.volumes, pv.Spec.NodeAffinity.Required)
		}
	}
	f.neighbors = slices.Concat(f.affinityRules(), f.spreadRules())
	return f
}

func (f *filters) selects(node *corev1.Node) bool {
	matches, _ := f.affinity.Match(node)
	return matches
}

// reject returns the real scheduler's words for why the pod may not go to a node, or "".
func (f *filters) reject(node *corev1.Node) string {
	switch {
	case node.Spec.Unschedulable && tolerationFor(f.pod, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}) == nil:
		return "node(s) were unschedulable"
	case !tolerates(f.pod, node, corev1.TaintEffectNoSchedule) || !tolerates(f.pod, node, corev1.TaintEffectNoExecute):
		return "node(s) had untolerated taint(s)"
	case !f.selects(node):
		return "node(s) didn't match Pod's node affinity/selector"
	}
	for _, reach := range f.volumes {
		if matches, _ := schedulinghelpers.MatchNodeSelectorTerms(node, reach); !matches {
			return "node(s) had volume node affinity conflict"
		}
	}
	reason := f.lacks(node)
	for _, rule := range f.neighbors {
		if reason == "" && !rule.allows(node) {
			reason = rule.reason
		}
	}
	f.crowded = f.crowded || reason != ""
	return reason
}

// lacks takes a node that does not say how much it has of a standard resource to have plenty.
func (f *filters) lacks(node *corev1.Node) string {
	for _, what := range slices.Sorted(maps.Keys(f.wants)) {
		has, stated := node.Status.Allocatable[what]
		used := f.used[node.Name][what]
		switch {
		case strings.HasPrefix(string(what), hostPortPrefix):
			if used > 0 {
				return "node(s) didn't have free ports for the requested pod ports"
			}
		case !stated && !strings.Contains(string(what), "/"), f.wants[what] == 0, used+f.wants[what] <= has.MilliValue():
		case what == corev1.ResourcePods:
			return "Too many pods"
		default:
			return "Insufficient " + string(what)
		}
	}
	return ""
}
