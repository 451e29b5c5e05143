package builtin

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The finalizers that keep storage while it is in use.
const (
	ClaimProtection           = "kubernetes.io/pvc-protection"
	VolumeProtection          = "kubernetes.io/pv-protection"
	AttributesClassProtection = "kubernetes.io/vac-protection"
)

const storageClasses = "storageclasses.storage.k8s.io"

func defaultClaim(claim *corev1.PersistentVolumeClaim) {
	defaultClaimSpec(&claim.Spec)
	fill(&claim.Status.Phase, corev1.ClaimPending)
}

func defaultClaimSpec(spec *corev1.PersistentVolumeClaimSpec) {
	fillPtr(&spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	roundResources(spec.Resources.Limits, spec.Resources.Requests)
}

func prepareClaim(claim, old *corev1.PersistentVolumeClaim, cluster Cluster) error {
	spec := &claim.Spec
	if from := spec.DataSource; from != nil {
		fillPtr(&spec.DataSourceRef, corev1.TypedObjectReference{APIGroup: from.APIGroup, Kind: from.Kind, Name: from.Name})
	} else if from := spec.DataSourceRef; from != nil && from.Namespace == nil {
		spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: from.APIGroup, Kind: from.Kind, Name: from.Name}
	}
	if old != nil {
		return admitResize(claim, old, cluster)
	}
	claim.Status.Phase = corev1.ClaimPending
	protect(&claim.ObjectMeta, ClaimProtection)
	if class := newestDefault(listAll[storagev1.StorageClass](cluster, storageClasses), "storageclass.kubernetes.io/is-default-class"); class != "" {
		fillPtr(&spec.StorageClassName, class)
	}
	return nil
}

func protect(meta *metav1.ObjectMeta, finalizer string) {
	if !slices.Contains(meta.Finalizers, finalizer) {
		meta.Finalizers = append(meta.Finalizers, finalizer)
	}
}

// newestDefault names the newest class that has the annotation, or none.
func newestDefault[T metav1.Object](classes []T, annotation string) string {
	classes = slices.DeleteFunc(classes, func(c T) bool { return c.GetAnnotations()[annotation] != "true" })
	if len(classes) == 0 {
		return ""
	}
	return slices.MaxFunc(classes, func(a, b T) int { return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time) }).GetName()
}

func admitResize(claim, old *corev1.PersistentVolumeClaim, cluster Cluster) error {
	if claim.Spec.Resources.Requests.Storage().Cmp(*old.Spec.Resources.Requests.Storage()) <= 0 || old.Status.Phase != corev1.ClaimBound {
		return nil
	}
	if name := old.Spec.StorageClassName; name != nil {
		if class := lookUp[storagev1.StorageClass](cluster, storageClasses, "", *name); class != nil && class.AllowVolumeExpansion != nil && *class.AllowVolumeExpansion {
			return nil
		}
	}
	return apierrors.NewForbidden(corev1.Resource("persistentvolumeclaims"), claim.Name,
		errors.New("only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize"))
}

func validateClaim(f *fieldErrors, claim, old *corev1.PersistentVolumeClaim) {
	validateClaimSpec(f, specPath, &claim.Spec)
	if old == nil {
		return
	}
	is, was := claim.Spec.DeepCopy(), old.Spec.DeepCopy()
	fill(&was.VolumeName, is.VolumeName)
	fill(&was.StorageClassName, is.StorageClassName)
	size, before := is.Resources.Requests.Storage(), was.Resources.Requests.Storage()
	if old.Status.Phase == corev1.ClaimBound {
		is.Resources.Requests, is.VolumeAttributesClassName = was.Resources.Requests, was.VolumeAttributesClassName
	}
	f.forbidIf(!same(is, was), specPath, "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims")
	f.forbidIf(size.Cmp(*before) < 0 && size.Cmp(*old.Status.Capacity.Storage()) <= 0, specPath.Child("resources", "requests", "storage"), "field can not be less than status.capacity")
	f.immutable(field.NewPath("volumeMode"), is.VolumeMode, was.VolumeMode)
}

func validateClaimSpec(f *fieldErrors, p *field.Path, spec *corev1.PersistentVolumeClaimSpec) {
	f.require(len(spec.AccessModes) > 0, p.Child("accessModes"), "at least 1 access mode is required")
	f.selector(p.Child("selector"), spec.Selector)
	validateAccessModes(f, p.Child("accessModes"), spec.AccessModes)
	storage := p.Child("resources").Key("storage")
	if size, given := spec.Resources.Requests[corev1.ResourceStorage]; f.require(given, storage) {
		f.invalidIf(size.Sign() <= 0, storage, size.String(), "must be greater than zero")
	}
	if class := spec.StorageClassName; class != nil && *class != "" {
		f.invalid(p.Child("storageClassName"), *class, utilvalidation.IsDNS1123Subdomain(*class)...)
	}
	oneOf(f, p.Child("volumeMode"), *spec.VolumeMode, corev1.PersistentVolumeBlock, corev1.PersistentVolumeFilesystem)
}

func validateAccessModes(f *fieldErrors, p *field.Path, modes []corev1.PersistentVolumeAccessMode) {
	for _, mode := range modes {
		oneOf(f, p, mode, corev1.ReadOnlyMany, corev1.ReadWriteMany, corev1.ReadWriteOnce, corev1.ReadWriteOncePod)
	}
	f.forbidIf(len(modes) > 1 && slices.Contains(modes, corev1.ReadWriteOncePod), p, "may not use ReadWriteOncePod with other access modes")
}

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
	validateAccessModes(f, specPath.Child("accessModes"), spec.AccessModes)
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
