package actors

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// counterpart is what takes an actor's place under the real control plane.
type counterpart struct {
	// controllers are those of kube-controller-manager, or the scheduler.
	controllers []string
	// rest starts the part of the actor that no control plane plays, if there is one.
	rest func(*actor)
}

var counterparts = map[string]counterpart{
	garbageCollector: {controllers: []string{"garbage-collector-controller"}},
	namespaces:       {controllers: []string{"namespace-controller"}},
	budgets:          {controllers: []string{"disruption-controller"}},
	volumes: {rest: startProvisioner, controllers: []string{
		"persistentvolume-binder-controller", "persistentvolume-protection-controller", "persistentvolumeclaim-protection-controller",
		"ephemeral-volume-controller", "volumeattributesclass-protection-controller",
	}},
	nodes:          {rest: startRegistration, controllers: []string{"node-lifecycle-controller", "taint-eviction-controller", "pod-garbage-collector-controller"}},
	scheduler:      {controllers: []string{trace.Scheduler}},
	deployments:    {controllers: []string{"deployment-controller"}},
	replicaSets:    {controllers: []string{"replicaset-controller", "replicationcontroller-controller"}},
	statefulSets:   {controllers: []string{"statefulset-controller"}},
	daemonSets:     {controllers: []string{"daemonset-controller"}},
	jobs:           {controllers: []string{"job-controller", "ttl-after-finished-controller"}},
	cronJobs:       {controllers: []string{"cronjob-controller"}},
	endpoints:      {controllers: []string{"endpoints-controller", "endpointslice-controller", "endpointslice-mirroring-controller"}},
	resourceQuotas: {controllers: []string{"resourcequota-controller"}},
	clusterRoles:   {controllers: []string{"clusterrole-aggregation-controller"}},
	autoscalers:    {controllers: []string{"horizontal-pod-autoscaler-controller"}},
}

// Counterparts names the real controllers that do an actor's work. It is empty for one that no control plane replaces.
func Counterparts(actor string) []string { return counterparts[actor].controllers }

// ObserveReal is Observe for a change that the real control plane has made. That is no word of the scenario's.
func (a *Actors) ObserveReal(change apiserver.Change) {
	a.byControlPlane = true
	a.Observe(change)
	a.byControlPlane = false
}

// roomy is what a Node gets of each resource that it does not state, since the real scheduler takes that for none.
var roomy = corev1.ResourceList{
	corev1.ResourceCPU:              resource.MustParse("1M"),
	corev1.ResourceMemory:           resource.MustParse("1Pi"),
	corev1.ResourceEphemeralStorage: resource.MustParse("1Pi"),
	corev1.ResourcePods:             *resource.NewQuantity(maxPods, resource.DecimalSI),
}

// startRegistration does for Nodes what their kubelets would: it reports them ready, with their room.
// Where the scenario has no Node, it registers the implicit one, and cordons that when another comes.
func startRegistration(a *actor) {
	implicit := name{name: implicitNode}
	q := newQueue(a, func(n name) error {
		node := a.nodes.objects[n].DeepCopy()
		switch {
		case node == nil && !a.hadNode:
			return a.create(nodeKind, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: implicitNode, Labels: machines[0].Labels}})
		case node == nil:
			return nil
		case n == implicit && len(a.nodes.objects) > 1 && !node.Spec.Unschedulable:
			node.Spec.Unschedulable = true
			return a.update(nodeKind, node, "")
		}
		for _, list := range []*corev1.ResourceList{&node.Status.Capacity, &node.Status.Allocatable} {
			stated := *list
			*list = maps.Clone(roomy)
			maps.Copy(*list, stated)
		}
		if reportReady(node); same(node.Status, a.nodes.objects[n].Status) {
			return nil
		}
		return a.update(nodeKind, node, "status")
	})
	a.nodes.watch(func(old, node *corev1.Node) {
		if node != nil {
			q.add(nameOf(node))
		}
		if old == nil {
			q.add(implicit)
		}
	})
	for _, kind := range []*catalog.Kind{podKind, daemonSetKind} {
		a.on(kind, func(apiserver.Change) {
			if !a.hadNode {
				q.add(implicit)
			}
		})
	}
}
