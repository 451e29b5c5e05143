package actors

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelpers "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// amounts holds thousandths of resources. A host port counts as a resource of which a node has one.
type amounts map[corev1.ResourceName]int64

const hostPortPrefix = "host port "

// The real scheduler's words, for the reasons that hold with and without Nodes.
const (
	reasonSelector     = "node(s) didn't match Pod's node affinity/selector"
	reasonAffinity     = "node(s) didn't match pod affinity rules"
	reasonAntiAffinity = "node(s) didn't match pod anti-affinity rules"
	reasonSpread       = "node(s) didn't match pod topology spread constraints"
)

// thousandths stops at the largest amount, where MilliValue would overflow.
func thousandths(quantity resource.Quantity) int64 {
	if quantity.CmpInt64(math.MaxInt64/1000) >= 0 {
		return math.MaxInt64
	}
	return quantity.MilliValue()
}

func demands(pod *corev1.Pod) amounts {
	wants := amounts{corev1.ResourcePods: 1000}
	for what, quantity := range resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{}) {
		wants[what] = thousandths(quantity)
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
	*podScheduler
	pod      *corev1.Pod
	affinity nodeaffinity.RequiredNodeAffinity
	wants    amounts
	// volumes holds those of the pod's bound claims, and unbound its other claims.
	volumes   []*corev1.PersistentVolume
	unbound   []*corev1.PersistentVolumeClaim
	neighbors []neighborRule
	// crowded says that some node was rejected only for the pods that it has.
	crowded bool
}

func (p *podScheduler) refuseResourceClaims(pod *corev1.Pod) {
	if len(pod.Spec.ResourceClaims) > 0 {
		p.refuse("the resourceClaims of the pod %s", nameOf(pod))
	}
}

func (p *podScheduler) filtersFor(pod *corev1.Pod) *filters {
	p.refuseResourceClaims(pod)
	f := &filters{podScheduler: p, pod: pod, affinity: nodeaffinity.GetRequiredNodeAffinity(pod), wants: demands(pod), unbound: p.delayedClaims(pod)}
	for _, n := range claimsOf(pod) {
		pv := fetch[corev1.PersistentVolume](p.informers, volumeKind, name{name: p.claims.objects[n].Spec.VolumeName})
		if pv != nil {
			f.volumes = append(f.volumes, pv)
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
		return reasonSelector
	}
	if slices.ContainsFunc(f.volumes, func(pv *corev1.PersistentVolume) bool { return !reaches(node, pv) }) {
		return "node(s) didn't match PersistentVolume's node affinity"
	}
	if _, found := f.volumesOn(node, f.unbound); !found {
		return reasonNoVolume
	}
	reason := lacks(node, f.wants, f.used[node.Name])
	for _, rule := range f.neighbors {
		if reason == "" && !rule.allows(node) {
			reason = rule.reason
		}
	}
	f.crowded = f.crowded || reason != ""
	return reason
}

// lacks says what a node has too little of, or "". One that does not state a standard
// resource has room for any number of pods, each of up to machineSize.
func lacks(node *corev1.Node, wants, used amounts) string {
	for _, what := range slices.Sorted(maps.Keys(wants)) {
		has, stated := node.Status.Allocatable[what]
		switch {
		case strings.HasPrefix(string(what), hostPortPrefix):
			if used[what] > 0 {
				return "node(s) didn't have free ports for the requested pod ports"
			}
		case wants[what] == 0, !stated && wants[what] <= thousandths(machineSize[what]), stated && used[what] <= thousandths(has)-wants[what]:
		case what == corev1.ResourcePods:
			return "Too many pods"
		default:
			return "Insufficient " + string(what)
		}
	}
	return ""
}
