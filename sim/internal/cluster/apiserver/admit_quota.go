package apiserver

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/quota"
)

var resourceQuotas = corev1.Resource("resourcequotas")

// chargeQuotas is the ResourceQuota plugin. It adds a write to the status of each quota that it
// falls under, before the write is stored. So one that fails later stays charged until the
// quota's controller counts again, as on a real cluster.
func (a *admitter) chargeQuotas(operation admission.Operation, obj, old object) error {
	if obj == nil || a.Namespace == "" {
		return nil
	}
	stored := a.store.list(resourceQuotas, a.Namespace)
	if len(stored) == 0 {
		return nil
	}
	quotas := make([]corev1.ResourceQuota, len(stored))
	for i, e := range stored {
		quotas[i] = *e.object().(*corev1.ResourceQuota)
	}
	write := admission.NewAttributesRecord(obj, old, a.body.GroupVersionKind, a.Namespace, obj.GetName(), a.Resource, a.Subresource, operation, nil, a.dryRun, nil)
	charged, err := quota.Charge(quotas, write)
	if apierrors.IsForbidden(err) && a.FromScenario {
		// The status of a dumped quota already counts the dump's other objects.
		if err = a.recount(quotas); err == nil {
			charged, err = quota.Charge(quotas, write)
		}
	}
	for i := 0; err == nil && !a.dryRun && i < len(charged); i++ {
		if !equality.Semantic.DeepEqual(charged[i].Status.Used, stored[i].object().(*corev1.ResourceQuota).Status.Used) {
			err = a.saveUsage(stored[i], charged[i].DeepCopy())
		}
	}
	return err
}

// saveUsage writes a quota's status outside the request's context, so that the change is not put down to its sender.
func (p *pipeline) saveUsage(stored *entry, charged object) error {
	own := p.on(stored.kind, "update", stored.namespace, stored.name)
	own.ctx = context.Background()
	return own.writeStatus(stored, charged)
}

// recount sets what each quota has used to what its namespace holds.
func (a *admitter) recount(quotas []corev1.ResourceQuota) (err error) {
	var resources []schema.GroupResource
	for _, rt := range a.store.resourceTypes() {
		resources = append(resources, rt.resource)
	}
	list := func(gr schema.GroupResource, namespace string) (objects []runtime.Object) {
		for _, e := range a.store.list(gr, namespace) {
			objects = append(objects, e.object())
		}
		return objects
	}
	for i := 0; err == nil && i < len(quotas); i++ {
		quotas[i].Status.Used, err = quota.Used(&quotas[i], resources, list)
	}
	return err
}
