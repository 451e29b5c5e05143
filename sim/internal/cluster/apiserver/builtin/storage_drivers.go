package builtin

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func defaultStorageClass(class *storagev1.StorageClass) {
	fillPtr(&class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
	fillPtr(&class.VolumeBindingMode, storagev1.VolumeBindingImmediate)
}

func validateStorageClass(f *fieldErrors, class, old *storagev1.StorageClass) {
	validateProvisioner(f, field.NewPath("provisioner"), class.Provisioner)
	validateParameters(f, class.Parameters)
	oneOf(f, field.NewPath("reclaimPolicy"), cmp.Or(*class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete), corev1.PersistentVolumeReclaimDelete, corev1.PersistentVolumeReclaimRetain)
	oneOf(f, field.NewPath("volumeBindingMode"), *class.VolumeBindingMode, storagev1.VolumeBindingImmediate, storagev1.VolumeBindingWaitForFirstConsumer)
	for i, term := range class.AllowedTopologies {
		p, keys := field.NewPath("allowedTopologies").Index(i).Child("matchLabelExpressions"), map[string]bool{}
		if len(term.MatchLabelExpressions) == 0 || slices.ContainsFunc(class.AllowedTopologies[:i], func(other corev1.TopologySelectorTerm) bool { return same(other, term) }) {
			f.add(field.Duplicate(p, ""))
		}
		for j, r := range term.MatchLabelExpressions {
			f.given(p.Index(j).Child("key"), &r.Key, content.IsLabelKey)
			unique(f, p.Index(j).Child("key"), keys, r.Key)
			f.require(len(r.Values) > 0, p.Index(j).Child("values"))
			values := map[string]bool{}
			for k, value := range r.Values {
				unique(f, p.Index(j).Child("values").Index(k), values, value)
			}
		}
	}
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

// prepareCSIDriver counts the changes of a spec from nothing: a new driver has no generation.
func prepareCSIDriver(driver, old *storagev1.CSIDriver, _ Cluster) error {
	if old != nil && !same(driver.Spec, old.Spec) {
		driver.Generation = old.Generation + 1
	}
	return nil
}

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
	if old != nil {
		f.immutable(specPath.Child("attachedRequired"), spec.AttachRequired, old.Spec.AttachRequired)
		f.immutable(specPath.Child("volumeLifecycleModes"), spec.VolumeLifecycleModes, old.Spec.VolumeLifecycleModes)
	}
}

func validateAttachment(f *fieldErrors, a, old *storagev1.VolumeAttachment) {
	spec, source := &a.Spec, specPath.Child("source")
	validateDriverName(f, specPath.Child("attacher"), spec.Attacher)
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

func validateProvisioner(f *fieldErrors, p *field.Path, name string) {
	if f.require(name != "", p) {
		f.invalid(p, name, content.IsLabelKey(strings.ToLower(name))...)
	}
}

func validateParameters(f *fieldErrors, parameters map[string]string) {
	const mostKeys, mostBytes = 512, 256 << 10
	p, size := field.NewPath("parameters"), 0
	for key, value := range parameters {
		f.invalidIf(key == "", p, key, "field can not be empty.")
		size += len(key) + len(value)
	}
	if len(parameters) > mostKeys {
		f.add(field.TooLong(p, "", mostKeys))
	} else if size > mostBytes {
		f.add(field.TooLong(p, "", mostBytes))
	}
}

func prepareAttributesClass(class, old *storagev1.VolumeAttributesClass, _ Cluster) error {
	if old == nil {
		protect(&class.ObjectMeta, AttributesClassProtection)
	}
	return nil
}

func validateAttributesClass(f *fieldErrors, class, old *storagev1.VolumeAttributesClass) {
	validateProvisioner(f, field.NewPath("driverName"), class.DriverName)
	validateParameters(f, class.Parameters)
	f.require(len(class.Parameters) > 0, field.NewPath("parameters"), "must contain at least one key/value pair")
	if old != nil {
		f.forbidIf(class.DriverName != old.DriverName, field.NewPath("driverName"), "updates to driverName are forbidden.")
		f.forbidIf(!same(class.Parameters, old.Parameters), field.NewPath("parameters"), "updates to parameters are forbidden.")
	}
}

func validateCSINode(f *fieldErrors, node, old *storagev1.CSINode) {
	p, names := specPath.Child("drivers"), map[string]bool{}
	for i, driver := range node.Spec.Drivers {
		at := p.Index(i)
		validateDriverName(f, at.Child("name"), driver.Name)
		unique(f, at.Child("name"), names, driver.Name)
		f.require(driver.NodeID != "", at.Child("nodeID"))
		f.invalidIf(len(driver.NodeID) > 256, at.Child("nodeID"), driver.NodeID, "must be 256 characters or less")
		if driver.Allocatable != nil {
			nonNegative(f, at.Child("allocatable", "count"), driver.Allocatable.Count)
		}
		keys := map[string]bool{}
		for _, key := range driver.TopologyKeys {
			f.require(key != "", at)
			unique(f, at, keys, key)
			f.invalid(at, key, content.IsLabelKey(key)...)
		}
		for j := 0; old != nil && j < len(old.Spec.Drivers); j++ {
			if was := old.Spec.Drivers[j]; was.Name == driver.Name {
				f.immutable(p, driver, was)
			}
		}
	}
}
