package builtin

import (
	"strings"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func validateCSIDriver(f *fieldErrors, driver, old *storagev1.CSIDriver) {
	spec := &driver.Spec
	oneOf(f, specPath.Child("fsGroupPolicy"), *spec.FSGroupPolicy, storagev1.FileFSGroupPolicy, storagev1.NoneFSGroupPolicy, storagev1.ReadWriteOnceWithFSTypeFSGroupPolicy)
	for _, mode := range spec.VolumeLifecycleModes {
		oneOf(f, specPath.Child("volumeLifecycleModes"), mode, storagev1.VolumeLifecyclePersistent, storagev1.VolumeLifecycleEphemeral)
	}
	audiences := map[string]bool{}
	for i, request := range spec.TokenRequests {
		at := specPath.Child("tokenRequests").Index(i)
		unique(f, at.Child("audience"), audiences, request.Audience)
		seconds := request.ExpirationSeconds
		f.invalidIf(seconds != nil && (*seconds < 600 || *seconds > 1<<32), at.Child("expirationSeconds"), seconds, "must be between 10 minutes and 2^32 seconds")
	}
	period := spec.NodeAllocatableUpdatePeriodSeconds
	f.invalidIf(period != nil && *period < 10, specPath.Child("nodeAllocatableUpdatePeriodSeconds"), period, "must be greater than or equal to 10 seconds")
	if old != nil {
		f.immutable(specPath.Child("attachedRequired"), spec.AttachRequired, old.Spec.AttachRequired)
		f.immutable(specPath.Child("volumeLifecycleModes"), spec.VolumeLifecycleModes, old.Spec.VolumeLifecycleModes)
	}
}

func validateAttachment(f *fieldErrors, a, old *storagev1.VolumeAttachment) {
	spec, source := &a.Spec, specPath.Child("source")
	attacher := specPath.Child("attacher")
	f.require(spec.Attacher != "", attacher)
	f.invalid(attacher, spec.Attacher, utilvalidation.IsDNS1123Subdomain(strings.ToLower(spec.Attacher))...)
	f.given(specPath.Child("nodeName"), &spec.NodeName, utilvalidation.IsDNS1123Subdomain)
	switch volume, inline := spec.Source.PersistentVolumeName, spec.Source.InlineVolumeSpec; {
	case volume == nil && inline == nil:
		f.require(false, source, "must specify exactly one of inlineVolumeSpec and persistentVolumeName")
	case volume != nil && inline != nil:
		f.forbidIf(true, source, "must specify exactly one of inlineVolumeSpec and persistentVolumeName")
	case volume != nil:
		f.given(source.Child("persistentVolumeName"), volume, utilvalidation.IsDNS1123Subdomain)
	default:
		f.require(len(inline.AccessModes) > 0, source.Child("inlineVolumeSpec", "accessModes"))
		f.require(inline.CSI != nil, source.Child("inlineVolumeSpec", "csi"), "has to be specified in the context of inline volumes")
	}
	if old != nil {
		f.immutable(specPath, spec, &old.Spec)
	}
}

func validateStorageCapacity(f *fieldErrors, c, old *storagev1.CSIStorageCapacity) {
	f.selector(field.NewPath("nodeTopology"), c.NodeTopology)
	f.given(field.NewPath("storageClassName"), &c.StorageClassName, utilvalidation.IsDNS1123Subdomain)
	f.invalidIf(c.Capacity != nil && c.Capacity.Sign() < 0, field.NewPath("capacity"), c.Capacity, validation.IsNegativeErrorMsg)
	if old != nil {
		f.immutable(field.NewPath("nodeTopology"), c.NodeTopology, old.NodeTopology)
		f.immutable(field.NewPath("storageClassName"), c.StorageClassName, old.StorageClassName)
	}
}
