package actors

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
)

var attributesClassKind = builtinKind("VolumeAttributesClass")

func startStorage(a *actor) {
	startVolumes(a)
	startAttributesClasses(a)
}

// startAttributesClasses lets a deleted VolumeAttributesClass go once no claim and no volume names it.
func startAttributesClasses(a *actor) {
	deleted := set[name]{}
	q := newQueue(a, func(n name) error {
		class := a.get(idOf(attributesClassKind, n))
		names := func(class *string) bool { return ptr.Deref(class, "") == n.name }
		if class == nil || class.GetDeletionTimestamp() == nil || slices.ContainsFunc(slices.Collect(maps.Values(a.claims.objects)), func(c *corev1.PersistentVolumeClaim) bool {
			modifying := c.Status.ModifyVolumeStatus
			return names(c.Spec.VolumeAttributesClassName) || names(c.Status.CurrentVolumeAttributesClassName) || modifying != nil && modifying.TargetVolumeAttributesClassName == n.name
		}) || slices.ContainsFunc(a.cluster.List(volumeKind.GroupResource(), ""), func(stored apiserver.Object) bool {
			return names(apiserver.Typed[corev1.PersistentVolume](stored).Spec.VolumeAttributesClassName)
		}) {
			return nil
		}
		return a.dropFinalizer(attributesClassKind, class, builtin.AttributesClassProtection)
	})
	a.on(attributesClassKind, func(change apiserver.Change) {
		if class := changed(change); change.New == nil {
			delete(deleted, nameOf(class))
		} else if class.GetDeletionTimestamp() != nil {
			deleted[nameOf(class)] = struct{}{}
			q.add(nameOf(class))
		}
	})
	lookAgain := func(apiserver.Change) { q.add(deleted.sorted()...) }
	a.on(claimKind, lookAgain)
	a.on(volumeKind, lookAgain)
}
