package builtin

import (
	"math"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// validateTemplate checks a pod template. claims names volumes that its owner will add.
func validateTemplate(f *fieldErrors, p *field.Path, t *corev1.PodTemplateSpec, claims []string) {
	validateLabelsAndAnnotations(f, p, t.ObjectMeta)
	validatePodSpec(f, p.Child("spec"), &t.Spec, claims)
	f.forbidIf(len(t.Spec.EphemeralContainers) > 0, p.Child("spec", "ephemeralContainers"), "ephemeral containers not allowed in pod template")
}

func validateLabelsAndAnnotations(f *fieldErrors, p *field.Path, meta metav1.ObjectMeta) {
	f.labels(p.Child("labels"), meta.Labels)
	for _, key := range sortedKeys(meta.Annotations) {
		f.invalid(p.Child("annotations"), key, content.IsLabelKey(strings.ToLower(key))...)
	}
	if validation.ValidateAnnotationsSize(meta.Annotations) != nil {
		f.add(field.TooLong(p.Child("annotations"), "", validation.TotalAnnotationSizeLimitB))
	}
}

// validateTemplateMetadata is for the template of a claim, which may have only labels and annotations.
func validateTemplateMetadata(f *fieldErrors, p *field.Path, meta metav1.ObjectMeta) {
	validateLabelsAndAnnotations(f, p, meta)
	meta.Labels, meta.Annotations = nil, nil
	for _, extra := range setMembers(meta) {
		f.forbidIf(true, p.Child(extra), "cannot be set")
	}
}

func validatePodSpec(f *fieldErrors, p *field.Path, spec *corev1.PodSpec, claims []string) {
	volumes := validateVolumes(f, p.Child("volumes"), spec.Volumes)
	for _, name := range claims {
		volumes[name] = true
	}
	f.require(len(spec.Containers) > 0, p.Child("containers"))
	names := map[string]bool{}
	for i := range spec.Containers {
		at := p.Child("containers").Index(i)
		validateContainer(f, at, &spec.Containers[i], volumes)
		unique(f, at.Child("name"), names, spec.Containers[i].Name)
	}
	for i := range spec.InitContainers {
		at := p.Child("initContainers").Index(i)
		validateContainer(f, at, &spec.InitContainers[i], volumes)
		unique(f, at.Child("name"), names, spec.InitContainers[i].Name)
		validateInitContainer(f, at, &spec.InitContainers[i])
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
	validatePodEnvironment(f, p, spec)
	validatePlacement(f, p, spec)
}

// validateVolumes returns the names of those that are valid, which alone can be mounted.
func validateVolumes(f *fieldErrors, p *field.Path, volumes []corev1.Volume) map[string]bool {
	valid := map[string]bool{}
	for i, v := range volumes {
		at, before := p.Index(i), len(f.ErrorList)
		for _, extra := range setMembers(v.VolumeSource)[1:] {
			f.add(field.Forbidden(at.Child(extra), "may not specify more than 1 volume type"))
		}
		switch {
		case v.Secret != nil:
			f.require(v.Secret.SecretName != "", at.Child("secret", "secretName"))
			validateFileMode(f, at.Child("secret", "defaultMode"), v.Secret.DefaultMode)
			validateKeyPaths(f, at.Child("secret", "items"), v.Secret.Items)
		case v.ConfigMap != nil:
			f.require(v.ConfigMap.Name != "", at.Child("configMap", "name"))
			validateFileMode(f, at.Child("configMap", "defaultMode"), v.ConfigMap.DefaultMode)
			validateKeyPaths(f, at.Child("configMap", "items"), v.ConfigMap.Items)
		case v.PersistentVolumeClaim != nil:
			f.require(v.PersistentVolumeClaim.ClaimName != "", at.Child("persistentVolumeClaim", "claimName"))
		case v.Ephemeral != nil:
			if template := at.Child("ephemeral", "volumeClaimTemplate"); f.require(v.Ephemeral.VolumeClaimTemplate != nil, template) {
				validateClaimSpec(f, template.Child("spec"), &v.Ephemeral.VolumeClaimTemplate.Spec)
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

func validateFileMode(f *fieldErrors, p *field.Path, mode *int32) {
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

var taintEffects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}

// validatePlacement checks what a pod says of where it may run.
func validatePlacement(f *fieldErrors, p *field.Path, spec *corev1.PodSpec) {
	if a := spec.Affinity; a != nil {
		const required = "requiredDuringSchedulingIgnoredDuringExecution"
		if a.NodeAffinity != nil {
			validateNodeSelector(f, p.Child("affinity", "nodeAffinity", required), a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
		}
		if a.PodAffinity != nil {
			validatePodAffinity(f, p.Child("affinity", "podAffinity"), corev1.PodAntiAffinity(*a.PodAffinity))
		}
		if a.PodAntiAffinity != nil {
			validatePodAffinity(f, p.Child("affinity", "podAntiAffinity"), *a.PodAntiAffinity)
		}
	}
	for i, c := range spec.TopologySpreadConstraints {
		at := p.Child("topologySpreadConstraints").Index(i)
		f.invalidIf(c.MaxSkew <= 0, at.Child("maxSkew"), c.MaxSkew, "must be greater than zero")
		f.require(c.TopologyKey != "", at.Child("topologyKey"), "can not be empty")
		oneOf(f, at.Child("whenUnsatisfiable"), c.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
	}
	for i, t := range spec.Tolerations {
		validateToleration(f, p.Child("tolerations").Index(i), t)
	}
}

func validateNodeSelector(f *fieldErrors, p *field.Path, s *corev1.NodeSelector) {
	p = p.Child("nodeSelectorTerms")
	if s == nil || !f.require(len(s.NodeSelectorTerms) > 0, p, "must have at least one node selector term") {
		return
	}
	for i, term := range s.NodeSelectorTerms {
		for j, r := range term.MatchExpressions {
			at := p.Index(i).Child("matchExpressions").Index(j)
			switch r.Operator {
			case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
				f.require(len(r.Values) > 0, at.Child("values"), "must be specified when `operator` is 'In' or 'NotIn'")
			case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
				f.forbidIf(len(r.Values) > 0, at.Child("values"), "may not be specified when `operator` is 'Exists' or 'DoesNotExist'")
			case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
				f.require(len(r.Values) == 1, at.Child("values"), "must be specified single value when `operator` is 'Lt' or 'Gt'")
			default:
				f.invalid(at.Child("operator"), r.Operator, "not a valid selector operator")
			}
			f.invalid(at.Child("key"), r.Key, content.IsLabelKey(r.Key)...)
		}
	}
}

func validatePodAffinity(f *fieldErrors, p *field.Path, a corev1.PodAntiAffinity) {
	term := func(at *field.Path, t corev1.PodAffinityTerm) {
		f.selector(at.Child("labelSelector"), t.LabelSelector)
		f.require(t.TopologyKey != "", at.Child("topologyKey"), "can not be empty")
		f.invalid(at.Child("topologyKey"), t.TopologyKey, content.IsLabelKey(t.TopologyKey)...)
	}
	for i, t := range a.RequiredDuringSchedulingIgnoredDuringExecution {
		term(p.Child("requiredDuringSchedulingIgnoredDuringExecution").Index(i), t)
	}
	for i, t := range a.PreferredDuringSchedulingIgnoredDuringExecution {
		at := p.Child("preferredDuringSchedulingIgnoredDuringExecution").Index(i)
		f.invalidIf(t.Weight < 1 || t.Weight > 100, at.Child("weight"), t.Weight, "must be in the range 1-100")
		term(at.Child("podAffinityTerm"), t.PodAffinityTerm)
	}
}

func validateToleration(f *fieldErrors, p *field.Path, t corev1.Toleration) {
	if t.Key != "" {
		f.invalid(p.Child("key"), t.Key, content.IsLabelKey(t.Key)...)
	}
	f.invalidIf(t.Key == "" && t.Operator != corev1.TolerationOpExists, p.Child("operator"), t.Operator,
		"operator must be Exists when `key` is empty, which means \"match all values and all keys\"")
	f.invalidIf(t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute, p.Child("effect"), t.Effect,
		"effect must be 'NoExecute' when `tolerationSeconds` is set")
	f.invalidIf(t.Operator == corev1.TolerationOpExists && t.Value != "", p.Child("operator"), t.Value, "value must be empty when `operator` is 'Exists'")
	if t.Operator != "" {
		oneOf(f, p.Child("operator"), t.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists)
	}
	if t.Effect != "" {
		oneOf(f, p.Child("effect"), t.Effect, taintEffects...)
	}
}
