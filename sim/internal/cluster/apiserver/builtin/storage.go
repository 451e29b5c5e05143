package builtin

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func defaultVolume(pv *corev1.PersistentVolume) {
	fill(&pv.Status.Phase, corev1.VolumePending)
	fill(&pv.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
	fillPtr(&pv.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	roundResources(pv.Spec.Capacity)
	if pv.Spec.HostPath != nil {
		fillPtr(&pv.Spec.HostPath.Type, corev1.HostPathUnset)
	}
}

func prepareVolume(pv, old *corev1.PersistentVolume, _ Cluster) error {
	if old == nil {
		pv.Status = corev1.PersistentVolumeStatus{Phase: corev1.VolumePending, LastPhaseTransitionTime: new(metav1.Now().Rfc3339Copy())}
		protect(&pv.ObjectMeta, VolumeProtection)
	}
	return nil
}

func prepareVolumeStatus(pv, old *corev1.PersistentVolume) {
	fill(&pv.Status.LastPhaseTransitionTime, old.Status.LastPhaseTransitionTime)
	if pv.Status.Phase != old.Status.Phase && pv.Status.LastPhaseTransitionTime.Equal(old.Status.LastPhaseTransitionTime) {
		pv.Status.LastPhaseTransitionTime = new(metav1.Now().Rfc3339Copy())
	}
}

func validateVolume(f *fieldErrors, pv, old *corev1.PersistentVolume) {
	spec := &pv.Spec
	f.require(len(spec.AccessModes) > 0, specPath.Child("accessModes"))
	f.accessModes(specPath.Child("accessModes"), spec.AccessModes)
	f.require(len(spec.Capacity) > 0, specPath.Child("capacity"))
	if _, sized := spec.Capacity[corev1.ResourceStorage]; !sized || len(spec.Capacity) > 1 {
		f.add(field.NotSupported(specPath.Child("capacity"), spec.Capacity, []string{"storage"}))
	}
	oneOf(f, specPath.Child("persistentVolumeReclaimPolicy"), spec.PersistentVolumeReclaimPolicy,
		corev1.PersistentVolumeReclaimDelete, corev1.PersistentVolumeReclaimRecycle, corev1.PersistentVolumeReclaimRetain)
	f.require(spec.Local == nil || spec.NodeAffinity != nil, specPath.Child("nodeAffinity"), "Local volume requires node affinity")
	if sources := setMembers(spec.PersistentVolumeSource); f.require(len(sources) > 0, specPath, "must specify a volume type") {
		for _, extra := range sources[1:] {
			f.add(field.Forbidden(specPath.Child(extra), "may not specify more than 1 volume type"))
		}
	}
	if old == nil {
		return
	}
	f.forbidIf(!same(spec.PersistentVolumeSource, old.Spec.PersistentVolumeSource), specPath.Child("persistentvolumesource"), "spec.persistentvolumesource is immutable after creation")
	f.immutable(field.NewPath("volumeMode"), spec.VolumeMode, old.Spec.VolumeMode)
	if old.Spec.NodeAffinity != nil {
		f.immutable(field.NewPath("nodeAffinity"), spec.NodeAffinity, old.Spec.NodeAffinity)
	}
}

func defaultStorageClass(class *storagev1.StorageClass) {
	fillPtr(&class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
	fillPtr(&class.VolumeBindingMode, storagev1.VolumeBindingImmediate)
}

func validateStorageClass(f *fieldErrors, class, old *storagev1.StorageClass) {
	f.require(class.Provisioner != "", field.NewPath("provisioner"))
	oneOf(f, field.NewPath("reclaimPolicy"), *class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete, corev1.PersistentVolumeReclaimRetain)
	if old != nil {
		f.forbidIf(!same(class.Parameters, old.Parameters), field.NewPath("parameters"), "updates to parameters are forbidden.")
		f.forbidIf(class.Provisioner != old.Provisioner, field.NewPath("provisioner"), "updates to provisioner are forbidden.")
		f.forbidIf(*class.ReclaimPolicy != *old.ReclaimPolicy, field.NewPath("reclaimPolicy"), "updates to reclaimPolicy are forbidden.")
		f.immutable(field.NewPath("volumeBindingMode"), class.VolumeBindingMode, old.VolumeBindingMode)
	}
}

func defaultCSIDriver(driver *storagev1.CSIDriver) {
	spec := &driver.Spec
	fillPtr(&spec.AttachRequired, true)
	fillPtr(&spec.PodInfoOnMount, false)
	fillPtr(&spec.StorageCapacity, false)
	fillPtr(&spec.RequiresRepublish, false)
	fillPtr(&spec.SELinuxMount, false)
	fillPtr(&spec.FSGroupPolicy, storagev1.ReadWriteOnceWithFSTypeFSGroupPolicy)
	if len(spec.VolumeLifecycleModes) == 0 {
		spec.VolumeLifecycleModes = []storagev1.VolumeLifecycleMode{storagev1.VolumeLifecyclePersistent}
	}
}
