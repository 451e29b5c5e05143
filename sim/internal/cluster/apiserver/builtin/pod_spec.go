package builtin

import (
	"math"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// template checks a pod template. claims names volumes that its owner will add.
func (f *fieldErrors) template(p *field.Path, t *corev1.PodTemplateSpec, claims []string) {
	f.labels(p.Child("labels"), t.Labels)
	for _, key := range sortedKeys(t.Annotations) {
		f.invalid(p.Child("annotations"), key, content.IsLabelKey(strings.ToLower(key))...)
	}
	if validation.ValidateAnnotationsSize(t.Annotations) != nil {
		f.add(field.TooLong(p.Child("annotations"), "", validation.TotalAnnotationSizeLimitB))
	}
	f.podSpec(p.Child("spec"), &t.Spec, claims)
	f.forbidIf(len(t.Spec.EphemeralContainers) > 0, p.Child("spec", "ephemeralContainers"), "ephemeral containers not allowed in pod template")
}

func (f *fieldErrors) podSpec(p *field.Path, spec *corev1.PodSpec, claims []string) {
	volumes := f.volumes(p.Child("volumes"), spec.Volumes)
	for _, name := range claims {
		volumes[name] = true
	}
	f.require(len(spec.Containers) > 0, p.Child("containers"))
	names := map[string]bool{}
	for i := range spec.Containers {
		at := p.Child("containers").Index(i)
		f.container(at, &spec.Containers[i], volumes)
		unique(f, at.Child("name"), names, spec.Containers[i].Name)
	}
	for i := range spec.InitContainers {
		at := p.Child("initContainers").Index(i)
		f.container(at, &spec.InitContainers[i], volumes)
		unique(f, at.Child("name"), names, spec.InitContainers[i].Name)
		f.initContainer(at, &spec.InitContainers[i])
	}
	oneOf(f, p.Child("restartPolicy"), spec.RestartPolicy, corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	oneOf(f, p.Child("dnsPolicy"), spec.DNSPolicy, corev1.DNSClusterFirstWithHostNet, corev1.DNSClusterFirst, corev1.DNSDefault, corev1.DNSNone)
	f.require(spec.DNSPolicy != corev1.DNSNone || spec.DNSConfig != nil, p.Child("dnsConfig"), "must provide `dnsConfig` when `dnsPolicy` is None")
	f.labels(p.Child("nodeSelector"), spec.NodeSelector)
	for _, name := range []struct {
		field, value string
		check        func(string) []string
	}{
		{"serviceAccountName", spec.ServiceAccountName, utilvalidation.IsDNS1123Subdomain},
		{"nodeName", spec.NodeName, utilvalidation.IsDNS1123Subdomain},
		{"hostname", spec.Hostname, utilvalidation.IsDNS1123Label},
		{"subdomain", spec.Subdomain, utilvalidation.IsDNS1123Label},
		{"priorityClassName", spec.PriorityClassName, utilvalidation.IsDNS1123Subdomain},
	} {
		if name.value != "" {
			f.invalid(p.Child(name.field), name.value, name.check(name.value)...)
		}
	}
	if d := spec.ActiveDeadlineSeconds; d != nil {
		f.invalidIf(*d < 1 || *d > math.MaxInt32, p.Child("activeDeadlineSeconds"), *d, utilvalidation.InclusiveRangeError(1, math.MaxInt32))
	}
	f.podEnvironment(p, spec)
	f.placement(p, spec)
}

// volumes returns the names of those that are valid, which alone can be mounted.
func (f *fieldErrors) volumes(p *field.Path, volumes []corev1.Volume) map[string]bool {
	valid := map[string]bool{}
	for i, v := range volumes {
		at, before := p.Index(i), len(f.ErrorList)
		for _, extra := range setMembers(v.VolumeSource)[1:] {
			f.add(field.Forbidden(at.Child(extra), "may not specify more than 1 volume type"))
		}
		switch {
		case v.Secret != nil:
			f.require(v.Secret.SecretName != "", at.Child("secret", "secretName"))
			f.fileMode(at.Child("secret", "defaultMode"), v.Secret.DefaultMode)
			f.items(at.Child("secret", "items"), v.Secret.Items)
		case v.ConfigMap != nil:
			f.require(v.ConfigMap.Name != "", at.Child("configMap", "name"))
			f.fileMode(at.Child("configMap", "defaultMode"), v.ConfigMap.DefaultMode)
			f.items(at.Child("configMap", "items"), v.ConfigMap.Items)
		case v.PersistentVolumeClaim != nil:
			f.require(v.PersistentVolumeClaim.ClaimName != "", at.Child("persistentVolumeClaim", "claimName"))
		case v.Ephemeral != nil:
			if template := at.Child("ephemeral", "volumeClaimTemplate"); f.require(v.Ephemeral.VolumeClaimTemplate != nil, template) {
				f.claimSpec(template.Child("spec"), &v.Ephemeral.VolumeClaimTemplate.Spec)
			}
		case v.HostPath != nil:
			f.require(v.HostPath.Path != "", at.Child("hostPath", "path"))
		}
		f.label(at.Child("name"), v.Name)
		if valid[v.Name] {
			f.add(field.Duplicate(at.Child("name"), v.Name))
		}
		valid[v.Name] = valid[v.Name] || len(f.ErrorList) == before
	}
	return valid
}

func (f *fieldErrors) fileMode(p *field.Path, mode *int32) {
	f.invalidIf(mode != nil && (*mode < 0 || *mode > 0o777), p, mode, "must be a number between 0 and 0777 (octal), both inclusive")
}

// setMembers returns the JSON names of the members of a union that are set.
func setMembers(union any) []string {
	var names []string
	for member, value := range reflect.ValueOf(union).Fields() {
		if !value.IsZero() {
			name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
			names = append(names, name)
		}
	}
	return names
}
