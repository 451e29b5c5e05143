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
		Key{"latency", ADelay, "How long an API call takes. The default is `{median: 3ms, p99: 15ms}`."},
		Key{"watchLag", ADelay, "The time from a change to its watch event. The default is `{median: 2ms, p99: 20ms}`."},
		Key{"replicas", IntegerIn(0, maxReplicas), "The number of replicas of the System's manager, and of each program that runs outside the cluster. In a scenario with programs, 0 turns the System's manager off. The default is `1`."},
		Key{"rbac", StructOf(
			Key{"deny", listOf(denyShape), "Permissions to take away from the controller, whatever its roles grant."},
			Key{"enforceOwnerReferences", ABool, "Turns on the OwnerReferencesPermissionEnforcement admission plugin. The default is `false`."},
		), "Restricts what the controller may do."},
		Key{"controlPlane", OneOf("control plane", "actors", "real"), "`real` runs Kubernetes' own kube-controller-manager and kube-scheduler in place of the actors that model them. The default is `actors`."},
		Key{"actors", actorsShape(actors), "Settings of the actors, which are the models of Kubernetes' built-in controllers."},
		Key{"pods", listOf(podRuleShape), "Rules for how containers answer exec, HTTP and log requests, and for failed image pulls and crashes. The first matching rule applies."},
	)
}

// actorDelays describes each delay that an actor may have.
var actorDelays = map[string]string{
	"delay":   "The time from a change until the actor reacts to it.",
	"pace":    "The time between two of the actor's writes, after an initial burst. `0s` lifts the limit.",
	"sweep":   "The time until a pod whose Node does not exist is deleted.",
	"start":   "The time until a scheduled pod is running.",
	"ready":   "The time from the start of a pod until it is ready.",
	"run":     "How long a pod that runs to completion, such as a Job's, takes to finish.",
	"stop":    "The time that a deleted pod takes to stop.",
	"refresh": "The time until a changed ConfigMap or Secret reaches a pod's volumes.",
}

func actorsShape(defaults map[string]map[string]chance.Delay) *Shape {
	all := StructOf()
	all.noun = "actor"
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		delays := StructOf()
		delays.noun = "delay"
		for _, delay := range slices.Sorted(maps.Keys(defaults[name])) {
			delays.keys = append(delays.keys, Key{delay, ADelay, actorDelays[delay] + " The default is `" + defaults[name][delay].Median.String() + "`."})
		}
		all.keys = append(all.keys, Key{name, either(ABool, delays), "`false` turns this actor off, and a map changes its delays."})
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
