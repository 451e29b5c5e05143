package builtin

import (
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// validateVolumes returns the names of those that are valid, which alone can be mounted.
func validateVolumes(f *fieldErrors, p *field.Path, volumes []corev1.Volume) map[string]bool {
	valid := map[string]bool{}
	for i, v := range volumes {
		at, before := p.Index(i), len(f.ErrorList)
		for _, extra := range setMembers(v.VolumeSource)[1:] {
			f.add(field.Forbidden(at.Child(extra), "may not specify more than 1 volume type"))
		}
		validateVolumeSource(f, at, v.VolumeSource)
		f.label(at.Child("name"), v.Name)
		if valid[v.Name] {
			f.add(field.Duplicate(at.Child("name"), v.Name))
		}
		valid[v.Name] = valid[v.Name] || len(f.ErrorList) == before
	}
	return valid
}

func validateFileMode(f *fieldErrors, p *field.Path, mode *int32) {
	f.invalidIf(mode != nil && (*mode < 0 || *mode > 0o777), p, mode, "must be a number between 0 and 0777 (octal), both inclusive")
}

// validateKeyPaths checks the files that keys of a ConfigMap or a Secret become.
func validateKeyPaths(f *fieldErrors, p *field.Path, items []corev1.KeyToPath) {
	for i, item := range items {
		at := p.Index(i)
		f.require(item.Key != "", at.Child("key"))
		validateFilePath(f, at.Child("path"), item.Path)
		validateFileMode(f, at.Child("mode"), item.Mode)
	}
}

func validateFilePath(f *fieldErrors, p *field.Path, name string) {
	f.require(name != "", p)
	f.descending(p, name)
	f.invalidIf(strings.HasPrefix(name, "..") && !strings.HasPrefix(name, "../"), p, name, "must not start with '..'")
}

// validateVolumeSource checks the first source that is set. The in-tree plugins of particular vendors pass as they are.
func validateVolumeSource(f *fieldErrors, p *field.Path, v corev1.VolumeSource) {
	switch {
	case v.EmptyDir != nil:
		f.forbidIf(v.EmptyDir.SizeLimit != nil && v.EmptyDir.SizeLimit.Sign() < 0, p.Child("emptyDir", "sizeLimit"), "SizeLimit field must be a valid resource quantity")
	case v.HostPath != nil:
		validateHostPath(f, p.Child("hostPath"), v.HostPath)
	case v.Secret != nil:
		f.require(v.Secret.SecretName != "", p.Child("secret", "secretName"))
		validateFileMode(f, p.Child("secret", "defaultMode"), v.Secret.DefaultMode)
		validateKeyPaths(f, p.Child("secret", "items"), v.Secret.Items)
	case v.NFS != nil:
		validateNFS(f, p.Child("nfs"), v.NFS)
	case v.ConfigMap != nil:
		f.require(v.ConfigMap.Name != "", p.Child("configMap", "name"))
		validateFileMode(f, p.Child("configMap", "defaultMode"), v.ConfigMap.DefaultMode)
		validateKeyPaths(f, p.Child("configMap", "items"), v.ConfigMap.Items)
	case v.PersistentVolumeClaim != nil:
		f.require(v.PersistentVolumeClaim.ClaimName != "", p.Child("persistentVolumeClaim", "claimName"))
	case v.DownwardAPI != nil:
		validateFileMode(f, p.Child("downwardAPI", "defaultMode"), v.DownwardAPI.DefaultMode)
		validateDownwardFiles(f, p.Child("downwardAPI"), v.DownwardAPI.Items)
	case v.Projected != nil:
		validateProjected(f, p.Child("projected"), v.Projected)
	case v.CSI != nil:
		validateDriverName(f, p.Child("csi", "driver"), v.CSI.Driver)
		if ref := v.CSI.NodePublishSecretRef; ref != nil {
			f.subdomain(p.Child("csi", "nodePublishSecretRef", "name"), ref.Name)
		}
	case v.Ephemeral != nil:
		if at, template := p.Child("ephemeral", "volumeClaimTemplate"), v.Ephemeral.VolumeClaimTemplate; f.require(template != nil, at) {
			validateTemplateMetadata(f, at.Child("metadata"), template.ObjectMeta)
			validateClaimSpec(f, at.Child("spec"), &template.Spec)
		}
	}
}

func validateHostPath(f *fieldErrors, p *field.Path, source *corev1.HostPathVolumeSource) {
	if f.require(source.Path != "", p.Child("path")) {
		f.noBacksteps(p.Child("path"), source.Path)
		oneOfIfGiven(f, p.Child("type"), source.Type, corev1.HostPathUnset, corev1.HostPathBlockDev, corev1.HostPathCharDev, corev1.HostPathDirectory,
			corev1.HostPathDirectoryOrCreate, corev1.HostPathFile, corev1.HostPathFileOrCreate, corev1.HostPathSocket)
	}
}

func validateNFS(f *fieldErrors, p *field.Path, source *corev1.NFSVolumeSource) {
	f.require(source.Server != "", p.Child("server"))
	f.require(source.Path != "", p.Child("path"))
	f.invalidIf(!path.IsAbs(source.Path), p.Child("path"), source.Path, "must be an absolute path")
}

// fileFields matches the fields of its pod that a file may have as its content.
var fileFields = regexp.MustCompile(`^metadata\.(name|namespace|uid|(labels|annotations)(\['.+'\])?)$`)

func validateDownwardFiles(f *fieldErrors, p *field.Path, files []corev1.DownwardAPIVolumeFile) {
	for _, file := range files {
		validateFilePath(f, p.Child("path"), file.Path)
		validateFileMode(f, p.Child("mode"), file.Mode)
		f.exactlyOne(p, "one of fieldRef and resourceFieldRef is required", file.FieldRef != nil, file.ResourceFieldRef != nil)
		validateFieldRef(f, p.Child("fieldRef"), file.FieldRef, fileFields)
		if ref := file.ResourceFieldRef; ref != nil && f.require(ref.ContainerName != "", p.Child("resourceFieldRef", "containerName")) {
			validateResourceRef(f, p.Child("resourceFieldRef"), ref)
		}
	}
}

func validateProjected(f *fieldErrors, p *field.Path, volume *corev1.ProjectedVolumeSource) {
	validateFileMode(f, p.Child("defaultMode"), volume.DefaultMode)
	paths := map[string]bool{}
	claim := func(name string) {
		f.invalidIf(paths[name] && name != "", p, name, "conflicting duplicate paths")
		paths[name] = true
	}
	keys := func(at *field.Path, name string, items []corev1.KeyToPath) {
		f.require(name != "", at.Child("name"))
		validateKeyPaths(f, at.Child("items"), items)
		for _, item := range items {
			claim(item.Path)
		}
	}
	for i, source := range volume.Sources {
		at := p.Child("sources").Index(i)
		f.forbidIf(len(setMembers(source)) > 1, at, "may not specify more than 1 volume type per source")
		if s := source.Secret; s != nil {
			keys(at.Child("secret"), s.Name, s.Items)
		}
		if s := source.ConfigMap; s != nil {
			keys(at.Child("configMap"), s.Name, s.Items)
		}
		if s := source.DownwardAPI; s != nil {
			validateDownwardFiles(f, at.Child("downwardAPI"), s.Items)
			for _, file := range s.Items {
				claim(file.Path)
			}
		}
		if s := source.ServiceAccountToken; s != nil {
			seconds := ptr.Deref(s.ExpirationSeconds, 3600)
			f.invalidIf(seconds < 600, at.Child("serviceAccountToken", "expirationSeconds"), seconds, "may not specify a duration less than 10 minutes")
			f.invalidIf(seconds > 1<<32, at.Child("serviceAccountToken", "expirationSeconds"), seconds, "may not specify a duration larger than 2^32 seconds")
			validateFilePath(f, p.Child("path"), s.Path)
		}
	}
}

func validateMounts(f *fieldErrors, p *field.Path, c *corev1.Container, volumes map[string]bool) {
	paths := map[string]bool{}
	for i, m := range c.VolumeMounts {
		at := p.Index(i)
		f.require(m.Name != "", at.Child("name"))
		if !volumes[m.Name] {
			f.add(field.NotFound(at.Child("name"), m.Name))
		}
		f.require(m.MountPath != "", at.Child("mountPath"))
		f.invalidIf(paths[m.MountPath], at.Child("mountPath"), m.MountPath, "must be unique")
		paths[m.MountPath] = true
		f.descending(p.Child("subPath"), m.SubPath)
		f.descending(p.Child("subPathExpr"), m.SubPathExpr)
		f.invalidIf(m.SubPath != "" && m.SubPathExpr != "", at.Child("subPathExpr"), m.SubPathExpr, "subPathExpr and subPath are mutually exclusive")
		propagation, recursion := ptr.Deref(m.MountPropagation, corev1.MountPropagationNone), ptr.Deref(m.RecursiveReadOnly, corev1.RecursiveReadOnlyDisabled)
		oneOf(f, p.Child("mountPropagation"), propagation, corev1.MountPropagationBidirectional, corev1.MountPropagationHostToContainer, corev1.MountPropagationNone)
		f.forbidIf(propagation == corev1.MountPropagationBidirectional && (c.SecurityContext == nil || !ptr.Deref(c.SecurityContext.Privileged, false)),
			p.Child("mountPropagation"), "Bidirectional mount propagation is available only to privileged containers")
		oneOf(f, p.Child("recursiveReadOnly"), recursion, corev1.RecursiveReadOnlyDisabled, corev1.RecursiveReadOnlyEnabled, corev1.RecursiveReadOnlyIfPossible)
		f.forbidIf(recursion != corev1.RecursiveReadOnlyDisabled && (!m.ReadOnly || propagation != corev1.MountPropagationNone),
			p.Child("recursiveReadOnly"), "may only be specified when readOnly is true, and mountPropagation is None or not specified")
	}
}

func validateBlockDevices(f *fieldErrors, p *field.Path, c *corev1.Container, pod podParts) {
	for i, d := range c.VolumeDevices {
		name, place := p.Index(i).Child("name"), p.Index(i).Child("devicePath")
		if f.require(d.Name != "", name); !pod.volumes[d.Name] {
			f.add(field.NotFound(name, d.Name))
		}
		f.invalidIf(slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool {
			return v.Name == d.Name && v.PersistentVolumeClaim == nil && v.Ephemeral == nil
		}),
			name, d.Name, "can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode")
		f.require(d.DevicePath != "", place)
		f.noBacksteps(place, d.DevicePath)
		for _, other := range c.VolumeDevices[:i] {
			f.invalidIf(other.Name == d.Name, name, d.Name, "must be unique")
			f.invalidIf(other.DevicePath == d.DevicePath, place, d.DevicePath, "must be unique")
		}
		for _, m := range c.VolumeMounts {
			f.invalidIf(m.Name == d.Name, name, d.Name, "must not already exist in volumeMounts")
			f.invalidIf(m.MountPath == d.DevicePath, place, d.DevicePath, "must not already exist as a path in volumeMounts")
		}
	}
}
