package builtin

import (
	"errors"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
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
	roundResources(claim.Status.Capacity, claim.Status.AllocatedResources)
}

func defaultClaimSpec(spec *corev1.PersistentVolumeClaimSpec) {
	fillPtr(&spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	roundResources(spec.Resources.Limits, spec.Resources.Requests)
}

func prepareClaim(claim, old *corev1.PersistentVolumeClaim, cluster Cluster) error {
	spec := &claim.Spec
	if from := spec.DataSourceRef; from != nil && ptr.Deref(from.Namespace, "") != "" && (old == nil || old.Spec.DataSourceRef == nil) {
		spec.DataSourceRef = nil // its feature gate is off
	}
	if from := spec.DataSource; from != nil && spec.DataSourceRef == nil && (old == nil || old.Spec.DataSource == nil && old.Spec.DataSourceRef == nil) && !knownSource(from) {
		spec.DataSource = nil // a real server drops it without an error
	}
	if from := spec.DataSource; from != nil {
		fillPtr(&spec.DataSourceRef, corev1.TypedObjectReference{APIGroup: from.APIGroup, Kind: from.Kind, Name: from.Name})
	} else if from := spec.DataSourceRef; from != nil && ptr.Deref(from.Namespace, "") == "" {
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

// knownSource says that a claim is filled from another claim, or from a snapshot.
func knownSource(from *corev1.TypedLocalObjectReference) bool {
	group := ptr.Deref(from.APIGroup, "")
	return from.Kind == "PersistentVolumeClaim" && group == "" || from.Kind == "VolumeSnapshot" && group == "snapshot.storage.k8s.io"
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
	if old.Status.Phase == corev1.ClaimBound && is.Resources.Requests != nil {
		is.Resources.Requests[corev1.ResourceStorage], is.VolumeAttributesClassName = *before, was.VolumeAttributesClassName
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
	f.optional(p.Child("volumeAttributesClassName"), spec.VolumeAttributesClassName, utilvalidation.IsDNS1123Subdomain)
	validateDataSource(f, p.Child("dataSource"), spec.DataSource)
	if ref := spec.DataSourceRef; ref != nil {
		local := &corev1.TypedLocalObjectReference{APIGroup: ref.APIGroup, Kind: ref.Kind, Name: ref.Name}
		validateDataSource(f, p.Child("dataSourceRef"), local)
		f.invalidIf(spec.DataSource != nil && !same(spec.DataSource, local), p, p.Child("dataSource").String(), "must match dataSourceRef")
	}
}

func validateDataSource(f *fieldErrors, p *field.Path, from *corev1.TypedLocalObjectReference) {
	if from != nil {
		f.require(from.Name != "", p.Child("name"))
		f.require(from.Kind != "", p.Child("kind"))
		f.optional(p.Child("apiGroup"), from.APIGroup, utilvalidation.IsDNS1123Subdomain)
		f.invalidIf(ptr.Deref(from.APIGroup, "") == "" && !knownSource(from), p, from.Kind, "must be 'PersistentVolumeClaim' when referencing the default apiGroup")
	}
}

func validateAccessModes(f *fieldErrors, p *field.Path, modes []corev1.PersistentVolumeAccessMode) {
	for _, mode := range modes {
		oneOf(f, p, mode, corev1.ReadOnlyMany, corev1.ReadWriteMany, corev1.ReadWriteOnce, corev1.ReadWriteOncePod)
	}
	f.forbidIf(slices.Contains(modes, corev1.ReadWriteOncePod) && len(slices.Compact(slices.Clone(modes))) > 1, p, "may not use ReadWriteOncePod with other access modes")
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
	validateVolumeOptions(f, spec)
	if old == nil {
		return
	}
	f.forbidIf(!same(spec.PersistentVolumeSource, old.Spec.PersistentVolumeSource), specPath.Child("persistentvolumesource"), "spec.persistentvolumesource is immutable after creation")
	f.immutable(field.NewPath("volumeMode"), spec.VolumeMode, old.Spec.VolumeMode)
	if old.Spec.NodeAffinity != nil {
		f.immutable(field.NewPath("nodeAffinity"), spec.NodeAffinity, old.Spec.NodeAffinity)
	}
}

func validateVolumeOptions(f *fieldErrors, spec *corev1.PersistentVolumeSpec) {
	for _, name := range sortedKeys(spec.Capacity) {
		size := spec.Capacity[name]
		f.invalidIf(size.Sign() <= 0, specPath.Child("capacity").Key(string(name)), size.String(), "must be greater than zero")
	}
	f.optional(specPath.Child("storageClassName"), &spec.StorageClassName, utilvalidation.IsDNS1123Subdomain)
	oneOfIfGiven(f, specPath.Child("volumeMode"), spec.VolumeMode, corev1.PersistentVolumeBlock, corev1.PersistentVolumeFilesystem)
	if class := spec.VolumeAttributesClassName; class != nil {
		f.subdomain(specPath.Child("volumeAttributesClassName"), *class)
		f.require(spec.CSI != nil, specPath.Child("csi"), "has to be specified when using volumeAttributesClassName")
	}
	if a, p := spec.NodeAffinity, specPath.Child("nodeAffinity", "required"); a != nil && f.require(a.Required != nil, p, "must specify required node constraints") {
		validateNodeSelector(f, p, a.Required)
	}
	switch {
	case spec.HostPath != nil:
		validateHostPath(f, specPath.Child("hostPath"), spec.HostPath)
		f.forbidIf(path.Clean(spec.HostPath.Path) == "/" && spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRecycle,
			specPath.Child("persistentVolumeReclaimPolicy"), "may not be 'recycle' for a hostPath mount of '/'")
	case spec.NFS != nil:
		validateNFS(f, specPath.Child("nfs"), spec.NFS)
	case spec.Local != nil:
		f.require(spec.Local.Path != "", specPath.Child("local", "path"))
		f.noBacksteps(specPath.Child("local", "path"), spec.Local.Path)
	case spec.CSI != nil:
		csi, p := spec.CSI, specPath.Child("csi")
		validateDriverName(f, p.Child("driver"), csi.Driver)
		f.require(csi.VolumeHandle != "", p.Child("volumeHandle"))
		secrets := map[string]*corev1.SecretReference{
			"controllerPublishSecretRef": csi.ControllerPublishSecretRef, "controllerExpandSecretRef": csi.ControllerExpandSecretRef,
			"nodePublishSecretRef": csi.NodePublishSecretRef, "nodeExpandSecretRef": csi.NodeExpandSecretRef,
		}
		for _, name := range sortedKeys(secrets) {
			if ref := secrets[name]; ref != nil {
				f.subdomain(p.Child(name, "name"), ref.Name)
				f.label(p.Child(name, "namespace"), ref.Namespace)
			}
		}
	}
}
