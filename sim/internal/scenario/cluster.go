package scenario

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

func clusterShape(actors map[string]map[string]chance.Delay) *Shape {
	return StructOf(
		Key{"latency", ADelay, "How long an API call takes. The default is {median: 3ms, p99: 15ms}."},
		Key{"watchLag", ADelay, "The time from a change to its watch event. The default is {median: 2ms, p99: 20ms}."},
		Key{"replicas", IntegerIn(0, maxReplicas), "The number of the System's managers. It may be 0 beside programs."},
		Key{"rbac", StructOf(
			Key{"deny", listOf(denyShape), "Takes verbs away from the manager."},
			Key{"enforceOwnerReferences", ABool, "Turns on the OwnerReferencesPermissionEnforcement admission plugin."},
		), "What the manager may do."},
		Key{"controlPlane", OneOf("control plane", "actors", "real"), "With real, Kubernetes' own kube-controller-manager and kube-scheduler take the place of the actors."},
		Key{"actors", actorsShape(actors), "The cluster's own controllers: false turns one off, and a map changes its delays."},
		Key{"pods", listOf(podRuleShape), "What pretended containers answer, and which cannot be pulled or crash; the first match wins."},
	)
}

func actorsShape(defaults map[string]map[string]chance.Delay) *Shape {
	all := StructOf()
	all.noun = "actor"
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		delays := StructOf()
		delays.noun = "delay"
		for _, delay := range slices.Sorted(maps.Keys(defaults[name])) {
			delays.keys = append(delays.keys, Key{delay, ADelay, "The default is " + defaults[name][delay].Median.String() + "."})
		}
		all.keys = append(all.keys, Key{name, either(ABool, delays), ""})
	}
	return all
}

func (r sectionReader) readCluster(n *Node) Cluster {
	rbac := n.Get("rbac")
	c := Cluster{
		Latency:                *cmp.Or(r.Delay(n.Get("latency")), &chance.Delay{Median: 3 * time.Millisecond, P99: 15 * time.Millisecond}),
		WatchLag:               *cmp.Or(r.Delay(n.Get("watchLag")), &chance.Delay{Median: 2 * time.Millisecond, P99: 20 * time.Millisecond}),
		Replicas:               Integer(n.Get("replicas"), 1),
		EnforceOwnerReferences: Flag(rbac.Get("enforceOwnerReferences")),
		Actors:                 map[string]Actor{},
	}
	if c.Replicas == 0 && len(r.plan.Programs) == 0 {
		r.Fail(n.Get("replicas"), "replicas: 0 is too small: the least is 1 in a scenario without programs")
	}
	if plane := n.Get("controlPlane"); plane != nil && plane.Text == "real" {
		c.RealControlPlane = &plane.Pos
	}
	c.Pods = r.readPods(n.Get("pods"))
	for _, rule := range items(rbac.Get("deny")) {
		c.Deny = append(c.Deny, r.deny(rule)...)
	}
	for _, e := range entries(n.Get("actors")) {
		actor := Actor{Pos: e.Key.Pos, Off: e.Value.Scalar() && !Flag(e.Value), Delays: map[string]chance.Delay{}}
		for _, delay := range e.Value.Entries {
			actor.Delays[delay.Key.Text] = *r.Delay(delay.Value)
		}
		c.Actors[e.Key.Text] = actor
	}
	return c
}
