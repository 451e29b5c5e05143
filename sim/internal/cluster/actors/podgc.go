package actors

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// podGCPeriod is how often the real pod garbage collector looks.
const podGCPeriod = 20 * time.Second

// podCollector deletes, with no grace, the pods that no kubelet will end.
type podCollector struct {
	*actor
	// queue holds nodes, and missed since when each has been found absent.
	queue  *queue[name]
	missed map[name]time.Time
	// deleted holds the absent nodes that once were objects.
	deleted set[name]
	// rounds holds when the collector next looks at a node that is out of service.
	rounds map[name]time.Time
}

func startPodCollector(a *actor) {
	c := &podCollector{actor: a, missed: map[name]time.Time{}, deleted: set[name]{}, rounds: map[name]time.Time{}}
	c.queue = newQueue(a, c.sync)
	a.nodes.watch(func(old, node *corev1.Node) {
		if node == nil {
			c.deleted[nameOf(old)] = struct{}{}
			c.miss(nameOf(old))
			return
		}
		delete(c.deleted, nameOf(node))
		if delete(c.missed, nameOf(node)); outOfService(node) {
			c.queue.add(nameOf(node))
		}
	})
	a.pods.watch(func(_, pod *corev1.Pod) {
		switch {
		case pod == nil:
		case pod.Status.StartTime == nil && !shutDown(pod) && a.astray(pod):
			c.miss(name{name: pod.Spec.NodeName})
		case pod.DeletionTimestamp != nil && outOfService(a.nodeOf(pod)):
			c.queue.add(name{name: pod.Spec.NodeName})
		}
	})
}

// astray says whether a pod is bound to a node that does not exist, in a cluster whose nodes are
// objects. A pod whose status was given, as a dumped one's is, may stay on a node that is only a name.
func (w *informers) astray(pod *corev1.Pod) bool {
	node := pod.Spec.NodeName
	return w.hadNode && node != "" && node != implicitNode && w.nodeOf(pod) == nil && !w.scripted[nameOf(pod)]
}

func outOfService(node *corev1.Node) bool {
	return down(node) && slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
}

func (c *podCollector) miss(node name) {
	if _, noted := c.missed[node]; !noted {
		c.missed[node] = time.Now()
	}
	c.queue.add(node)
}

func (c *podCollector) sync(n name) error {
	node := c.nodes.objects[n]
	_, deleted := c.deleted[n]
	pods := filter(c.pods.named(c.podsOnNode[n.name]), func(pod *corev1.Pod) bool {
		switch {
		case shutDown(pod) && ended(pod):
			return false
		case node == nil:
			return deleted || c.astray(pod)
		}
		return outOfService(node) && pod.DeletionTimestamp != nil
	})
	if len(pods) == 0 {
		delete(c.missed, n)
		delete(c.rounds, n)
		return nil
	}
	if !c.queue.due(n, c.moment(n)) {
		return nil
	}
	delete(c.rounds, n)
	var errs []error
	for _, pod := range pods {
		errs = append(errs, c.collect(pod, node == nil))
	}
	return errors.Join(errs...)
}

// moment is when the pods of a node are collected.
func (c *podCollector) moment(node name) time.Time {
	if since, absent := c.missed[node]; absent {
		return since.Add(c.delay(delaySweep, node, 0))
	}
	if c.rounds[node].IsZero() {
		c.rounds[node] = time.Now().Truncate(podGCPeriod).Add(podGCPeriod)
	}
	return c.rounds[node]
}

func (c *podCollector) collect(pod *corev1.Pod, orphan bool) error {
	if !ended(pod) {
		next := pod.DeepCopy()
		if next.Status.Phase = corev1.PodFailed; orphan {
			markDisrupted(next, "DeletionByPodGC", "PodGC: node no longer exists")
		}
		if err := c.update(podKind, next, "status"); err != nil {
			return err
		}
	}
	return c.removeWith(podKind, pod, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
}
