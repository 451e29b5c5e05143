package actors

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	quotamath "k8s.io/apiserver/pkg/quota/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/quota"
)

// quotaResync is how often the real controller counts every quota anew.
const quotaResync = 5 * time.Minute

var quotaKind = builtinKind("ResourceQuota")

// quotaController keeps the status of ResourceQuotas. The API server adds each write to it,
// so what is left to do here is to give back what has gone.
type quotaController struct {
	*actor
	queue  *queue[name]
	quotas *store[*corev1.ResourceQuota]
}

func startQuotas(a *actor) {
	c := &quotaController{actor: a, quotas: newStore[corev1.ResourceQuota](a.informers, quotaKind)}
	c.queue = newQueue(a, present(c.quotas, c.sync))
	c.quotas.watch(func(old, q *corev1.ResourceQuota) {
		switch {
		case q == nil:
		case old == nil:
			// A quota without a status limits nothing, and a controller that starts with the run must not slip under it.
			a.cluster.After(0, func() { c.queue.run(nameOf(q)) })
		case !same(old.Spec.Hard, q.Spec.Hard):
			c.queue.add(nameOf(q))
		default:
			c.resync(q)
		}
	})
	a.everything = append(a.everything, c.observe)
}

// resync counts a quota at the real controller's next round. Rounds at which nothing can have changed are left out.
func (c *quotaController) resync(q *corev1.ResourceQuota) {
	c.queue.due(nameOf(q), time.Now().Truncate(quotaResync).Add(quotaResync))
}

func (c *quotaController) observe(change apiserver.Change) {
	if len(c.quotas.objects) == 0 {
		return
	}
	if change.Kind.GroupResource() == definitionKind.GroupResource() {
		c.queue.add(slices.SortedFunc(maps.Keys(c.quotas.objects), name.compare)...)
		return
	}
	for _, q := range c.quotas.in(changed(change).GetNamespace()) {
		switch {
		case !quota.Limits(q, change.Kind.GroupResource()):
		case replenishes(change):
			c.queue.add(nameOf(q))
		default:
			c.resync(q)
		}
	}
}

// replenishes says that the real controller counts again for a change, without waiting for its next round.
func replenishes(change apiserver.Change) bool {
	if change.Old == nil || change.New == nil {
		return change.New == nil
	}
	switch change.Kind.GroupResource() {
	case quota.Pods:
		old, pod := apiserver.Typed[corev1.Pod](change.Old), apiserver.Typed[corev1.Pod](change.New)
		return quota.Active(old) && !quota.Active(pod) || (old.Spec.ActiveDeadlineSeconds == nil) != (pod.Spec.ActiveDeadlineSeconds == nil)
	case quota.Services:
		return apiserver.Typed[corev1.Service](change.Old).Spec.Type != apiserver.Typed[corev1.Service](change.New).Spec.Type
	}
	return change.Kind.GroupResource() == quota.VolumeClaims
}

func (c *quotaController) sync(q *corev1.ResourceQuota) error {
	var resources []schema.GroupResource
	for _, kind := range c.cluster.Kinds() {
		resources = append(resources, kind.GroupResource())
	}
	used, err := quota.Used(q, resources, c.list)
	if err != nil {
		return err
	}
	// A pod that its kubelet never ends is let off in time, with no change to show for it.
	if slices.ContainsFunc(c.pods.in(q.Namespace), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil && quota.Active(pod) }) {
		c.resync(q)
	}
	next := q.DeepCopy()
	next.Status = corev1.ResourceQuotaStatus{Hard: q.Spec.Hard, Used: quotamath.Mask(q.Status.Used, quotamath.ResourceNames(q.Spec.Hard))}
	if maps.Copy(next.Status.Used, used); same(next.Status, q.Status) {
		return nil
	}
	return unlessGone(c.update(quotaKind, next, "status"))
}

func (c *quotaController) list(gr schema.GroupResource, namespace string) (objects []runtime.Object) {
	if gr == quota.Pods {
		for _, pod := range c.pods.in(namespace) {
			objects = append(objects, pod)
		}
		return objects
	}
	for _, stored := range c.cluster.List(gr, namespace) {
		var obj runtime.Object
		switch gr {
		case quota.Services:
			obj = apiserver.Typed[corev1.Service](stored)
		case quota.VolumeClaims:
			obj = apiserver.Typed[corev1.PersistentVolumeClaim](stored)
		case quota.DeviceClaims:
			obj = apiserver.Typed[resourcev1.ResourceClaim](stored)
		}
		objects = append(objects, obj)
	}
	return objects
}
