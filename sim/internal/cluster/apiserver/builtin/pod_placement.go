package builtin

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var taintEffects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}

// placement checks what a pod says of where it may run.
func (f *fieldErrors) placement(p *field.Path, spec *corev1.PodSpec) {
	if a := spec.Affinity; a != nil {
		const required = "requiredDuringSchedulingIgnoredDuringExecution"
		if a.NodeAffinity != nil {
			f.nodeSelector(p.Child("affinity", "nodeAffinity", required), a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
		}
		if a.PodAffinity != nil {
			f.podAffinity(p.Child("affinity", "podAffinity"), corev1.PodAntiAffinity(*a.PodAffinity))
		}
		if a.PodAntiAffinity != nil {
			f.podAffinity(p.Child("affinity", "podAntiAffinity"), *a.PodAntiAffinity)
		}
	}
	for i, c := range spec.TopologySpreadConstraints {
		at := p.Child("topologySpreadConstraints").Index(i)
		f.invalidIf(c.MaxSkew <= 0, at.Child("maxSkew"), c.MaxSkew, "must be greater than zero")
		f.require(c.TopologyKey != "", at.Child("topologyKey"), "can not be empty")
		oneOf(f, at.Child("whenUnsatisfiable"), c.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
	}
	for i, t := range spec.Tolerations {
		f.toleration(p.Child("tolerations").Index(i), t)
	}
}

func (f *fieldErrors) nodeSelector(p *field.Path, s *corev1.NodeSelector) {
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

func (f *fieldErrors) podAffinity(p *field.Path, a corev1.PodAntiAffinity) {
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

func (f *fieldErrors) toleration(p *field.Path, t corev1.Toleration) {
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
