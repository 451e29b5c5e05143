package actors

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	volumehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
)

// driver is the CSI driver of the volumes that are provisioned here.
const driver = "ctrlsim.dev"

// startProvisioner does only what a CSI driver does: it makes, grows and deletes volumes.
// The real control plane binds them.
func startProvisioner(a *actor) {
	newVolumeController(a, func(b *volumeController, c *corev1.PersistentVolumeClaim) error {
		switch {
		case c.DeletionTimestamp != nil:
			return nil
		case c.Status.Phase == corev1.ClaimBound:
			return b.grow(c)
		case b.reservedFor(c) != nil || !b.provisions(c):
			return nil
		case c.Annotations[volumehelpers.AnnStorageProvisioner] == "" && (b.classOf(c) != nil || b.smallestFree(c, nil, nil) != nil):
			return nil // the binder has not asked, and has the means to
		}
		_, err := b.provision(c)
		return err
	}, (*volumeController).reclaim)
}

func provisionedName(c *corev1.PersistentVolumeClaim) string { return "pvc-" + string(c.UID) }

// provisions says whether a volume can be made for a claim. While there are
// no classes, any class is taken to exist; only "" asks for none.
func (b *volumeController) provisions(c *corev1.PersistentVolumeClaim) bool {
	class := b.classOf(c)
	imaginary := len(b.classes.objects) == 0 && ptr.Deref(c.Spec.StorageClassName, "any") != ""
	return c.Spec.VolumeName == "" && c.Spec.Selector == nil && (imaginary || class != nil && class.Provisioner != volumehelpers.NotSupportedProvisioner)
}

// provisionsOn says whether the volume that is made for a claim can be in reach of a node.
func (b *volumeController) provisionsOn(c *corev1.PersistentVolumeClaim, node *corev1.Node) bool {
	reach := b.allowedTopology(c)
	if reach == nil || node == nil {
		return b.provisions(c)
	}
	allowed, _ := schedulinghelpers.MatchNodeSelectorTerms(node, reach)
	return allowed && b.provisions(c)
}

// allowedTopology is nil if the claim's class has volumes anywhere.
func (b *volumeController) allowedTopology(c *corev1.PersistentVolumeClaim) *corev1.NodeSelector {
	class := b.classOf(c)
	if class == nil || len(class.AllowedTopologies) == 0 {
		return nil
	}
	reach := &corev1.NodeSelector{}
	for _, allowed := range class.AllowedTopologies {
		var term corev1.NodeSelectorTerm
		for _, e := range allowed.MatchLabelExpressions {
			term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: e.Key, Operator: corev1.NodeSelectorOpIn, Values: slices.Clone(e.Values)})
		}
		reach.NodeSelectorTerms = append(reach.NodeSelectorTerms, term)
	}
	return reach
}

func (b *volumeController) provision(c *corev1.PersistentVolumeClaim) (*corev1.PersistentVolume, error) {
	pv := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: provisionedName(c), Annotations: map[string]string{volumehelpers.AnnDynamicallyProvisioned: driver}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:    corev1.ResourceList{corev1.ResourceStorage: *c.Spec.Resources.Requests.Storage()},
			AccessModes: c.Spec.AccessModes, VolumeMode: c.Spec.VolumeMode, ClaimRef: claimRef(c),
			StorageClassName: ptr.Deref(c.Spec.StorageClassName, ""), PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: provisionedName(c)}},
		},
	}
	if class := b.classOf(c); class != nil {
		pv.Spec.PersistentVolumeReclaimPolicy, pv.Annotations[volumehelpers.AnnDynamicallyProvisioned] = *class.ReclaimPolicy, class.Provisioner
	}
	if reach := b.allowedTopology(c); reach != nil {
		pv.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: reach}
	}
	return pv, b.create(volumeKind, pv)
}

// grow gives a claim the room that it asks for, at once. The server has seen to it that its class allows that.
func (b *volumeController) grow(c *corev1.PersistentVolumeClaim) error {
	pv := b.volumes.objects[name{name: c.Spec.VolumeName}].DeepCopy()
	if pv == nil || c.Spec.Resources.Requests.Storage().Cmp(*c.Status.Capacity.Storage()) <= 0 {
		return nil
	}
	pv.Spec.Capacity[corev1.ResourceStorage] = *c.Spec.Resources.Requests.Storage()
	if err := b.update(volumeKind, pv, ""); err != nil {
		return err
	}
	return b.markBound(c, pv)
}

func (b *volumeController) reclaim(pv *corev1.PersistentVolume) error {
	if pv.Status.Phase != corev1.VolumeReleased || pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete || pv.DeletionTimestamp != nil {
		return nil
	}
	return b.remove(volumeKind, pv)
}
