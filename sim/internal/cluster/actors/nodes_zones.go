package actors

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// The node lifecycle controller's default limits on evictions.
const (
	evictionInterval     = 10 * time.Second
	slowEvictionInterval = 100 * time.Second
	largeZone            = 50
	unhealthyShare       = 0.55
	excludeDisruption    = "node.kubernetes.io/exclude-disruption"
)

// zones decides when a failed node gets its NoExecute taint. Where many
// fail, the fault may be the network's, so evictions slow down or stop.
type zones struct {
	*actor
	// queue has one key, which stands for all zones.
	queue, nodeQueue *queue[name]
	byName           map[name]*zone
	total            health
	// evicting holds the failed nodes whose turn has come.
	evicting set[name]
}

type health struct{ ready, failed int }

type zone struct {
	health
	waiting      set[name]
	lastEviction time.Time
}

func newZones(a *actor, nodeQueue *queue[name]) *zones {
	z := &zones{actor: a, nodeQueue: nodeQueue, byName: map[name]*zone{}, evicting: set[name]{}}
	z.queue = newQueue(a, z.sync)
	a.nodes.watch(func(old, node *corev1.Node) {
		if old != nil {
			delete(z.count(old, -1).waiting, nameOf(old))
			if !down(node) {
				delete(z.evicting, nameOf(old))
			}
		}
		if node != nil {
			switch in := z.count(node, 1); {
			case !down(node) || z.evicts(node):
			case slices.ContainsFunc(taints(node, corev1.TaintEffectNoExecute), failureTaint):
				z.admit(in, nameOf(node)) // it has had its turn, as a dumped node may have
			default:
				in.waiting[nameOf(node)] = struct{}{}
			}
		}
		if down(node) || z.total.failed > 0 {
			z.queue.add(name{})
		}
	})
	return z
}

func failureTaint(t corev1.Taint) bool {
	return t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable
}

// count adds a node to the figures of its zone, which it returns.
func (z *zones) count(node *corev1.Node, by int) *zone {
	key := name{node.Labels[corev1.LabelTopologyRegion], node.Labels[corev1.LabelTopologyZone]}
	if z.byName[key] == nil {
		z.byName[key] = &zone{waiting: set[name]{}}
	}
	in := z.byName[key]
	switch _, excluded := node.Labels[excludeDisruption]; {
	case excluded:
	case down(node):
		in.failed, z.total.failed = in.failed+by, z.total.failed+by
	default:
		in.ready, z.total.ready = in.ready+by, z.total.ready+by
	}
	return in
}

func (z *zones) evicts(node *corev1.Node) bool {
	_, evicts := z.evicting[nameOf(node)]
	return evicts
}

func (z *zones) admit(in *zone, node name) {
	delete(in.waiting, node)
	z.evicting[node] = struct{}{}
	z.nodeQueue.add(node)
}

func (z *zones) sync(all name) error {
	if z.total.ready == 0 && z.total.failed > 0 {
		for _, node := range z.nodes.named(z.evicting) {
			z.count(node, 0).waiting[nameOf(node)] = struct{}{}
			z.nodeQueue.add(nameOf(node))
		}
		clear(z.evicting)
		return nil
	}
	for _, key := range slices.SortedFunc(maps.Keys(z.byName), name.compare) {
		in := z.byName[key]
		for len(in.waiting) > 0 && in.interval() != never && z.queue.due(all, in.lastEviction.Add(in.interval())) {
			in.lastEviction = time.Now()
			z.admit(in, slices.MinFunc(slices.Collect(maps.Keys(in.waiting)), name.compare))
		}
	}
	return nil
}

// interval is the time between the taints of two nodes of a zone. A zone that is wholly down has the usual one.
func (h health) interval() time.Duration {
	switch size := h.ready + h.failed; {
	case h.ready == 0 || h.failed < 3 || float64(h.failed)/float64(size) < unhealthyShare:
		return evictionInterval
	case size > largeZone:
		return slowEvictionInterval
	}
	return never
}
