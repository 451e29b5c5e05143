package scenario

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/actors"
)

var clusterShape = structOf(
	key{"latency", aDelay, "How long an API call takes. The default is {median: 3ms, p99: 15ms}."},
	key{"watchLag", aDelay, "The time from a change to its watch event. The default is {median: 2ms, p99: 20ms}."},
	key{"replicas", between(formInteger, 1, maxReplicas), "The number of managers."},
	key{"rbac", structOf(
		key{"deny", listOf(denyShape), "Takes verbs away from the manager."},
		key{"enforceOwnerReferences", aBool, "Turns on the OwnerReferencesPermissionEnforcement admission plugin."},
	), "What the manager may do."},
	key{"actors", actorsShape(), "The cluster's own controllers: false turns one off, and a map changes its delays."},
)

func actorsShape() *shape {
	defaults := actors.Defaults()
	all := structOf()
	all.noun = "actor"
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		delays := structOf()
		delays.noun = "delay"
		for _, delay := range slices.Sorted(maps.Keys(defaults[name])) {
			delays.keys = append(delays.keys, key{delay, aDelay, "The default is " + defaults[name][delay].Median.String() + "."})
		}
		all.keys = append(all.keys, key{name, either(aBool, delays), ""})
	}
	return all
}

func (r *reader) readCluster(n *node) {
	rbac := n.Get("rbac")
	c := Cluster{
		Latency:                *cmp.Or(r.delay(n.Get("latency")), &chance.Delay{Median: 3 * time.Millisecond, P99: 15 * time.Millisecond}),
		WatchLag:               *cmp.Or(r.delay(n.Get("watchLag")), &chance.Delay{Median: 2 * time.Millisecond, P99: 20 * time.Millisecond}),
		Replicas:               integer(n.Get("replicas"), 1),
		EnforceOwnerReferences: flag(rbac.Get("enforceOwnerReferences")),
		Actors:                 map[string]Actor{},
	}
	for _, rule := range items(rbac.Get("deny")) {
		c.Deny = append(c.Deny, r.deny(rule)...)
	}
	for _, e := range entries(n.Get("actors")) {
		actor := Actor{Off: e.Value.Scalar() && !flag(e.Value), Delays: map[string]chance.Delay{}}
		for _, delay := range e.Value.Entries {
			actor.Delays[delay.Key.Text] = *r.delay(delay.Value)
		}
		c.Actors[e.Key.Text] = actor
	}
	r.plan.Cluster = c
}
