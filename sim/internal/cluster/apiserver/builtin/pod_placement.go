package builtin

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var taintEffects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}

// validatePlacement checks what a pod says of where it may run.
func validatePlacement(f *fieldErrors, p *field.Path, spec *corev1.PodSpec) {
	if a := spec.Affinity; a != nil {
		const required = "requiredDuringSchedulingIgnoredDuringExecution"
		if a.NodeAffinity != nil {
			validateNodeSelector(f, p.Child("affinity", "nodeAffinity", required), a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
			for i, t := range a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
				at := p.Child("affinity", "nodeAffinity", "preferredDuringSchedulingIgnoredDuringExecution").Index(i)
				between(f, at.Child("weight"), &t.Weight, 1, 100)
				validateNodeTerm(f, at.Child("preference"), t.Preference, false)
			}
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
		if slices.ContainsFunc(spec.TopologySpreadConstraints[i+1:], func(o corev1.TopologySpreadConstraint) bool {
			return o.TopologyKey == c.TopologyKey && o.WhenUnsatisfiable == c.WhenUnsatisfiable
		}) {
			f.add(field.Duplicate(at.Child("{topologyKey, whenUnsatisfiable}"), fmt.Sprintf("{%v, %v}", c.TopologyKey, c.WhenUnsatisfiable)))
		}
		positive(f, at.Child("minDomains"), c.MinDomains)
		f.invalidIf(c.MinDomains != nil && c.WhenUnsatisfiable != corev1.DoNotSchedule, at.Child("minDomains"), c.MinDomains, "can only use minDomains if whenUnsatisfiable=DoNotSchedule")
		oneOfIfGiven(f, at.Child("nodeAffinityPolicy"), c.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)
		oneOfIfGiven(f, at.Child("nodeTaintsPolicy"), c.NodeTaintsPolicy, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)
		validateLabelKeys(f, at, c.LabelSelector, c.MatchLabelKeys, nil)
	}
	for i, t := range spec.Tolerations {
		validateToleration(f, p.Child("tolerations").Index(i), t)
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
	if t.Operator == "" || t.Operator == corev1.TolerationOpEqual {
		f.given(p.Child("operator"), &t.Value, content.IsLabelValue)
	}
	if t.Operator != "" {
		oneOf(f, p.Child("operator"), t.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists)
	}
	if t.Effect != "" {
		oneOf(f, p.Child("effect"), t.Effect, taintEffects...)
	}
}

func validateNodeSelector(f *fieldErrors, p *field.Path, s *corev1.NodeSelector) {
	if p = p.Child("nodeSelectorTerms"); s != nil && f.require(len(s.NodeSelectorTerms) > 0, p, "must have at least one node selector term") {
		for i, term := range s.NodeSelectorTerms {
			validateNodeTerm(f, p.Index(i), term, true)
		}
	}
}

// validateNodeTerm looks at the values only of a term that is required.
func validateNodeTerm(f *fieldErrors, p *field.Path, term corev1.NodeSelectorTerm, required bool) {
	for i, r := range term.MatchExpressions {
		at := p.Child("matchExpressions").Index(i)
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
		f.given(at.Child("key"), &r.Key, content.IsLabelKey)
		for j := 0; required && j < len(r.Values); j++ {
			f.given(at.Child("values").Index(j), &r.Values[j], content.IsLabelValue)
		}
	}
	for i, r := range term.MatchFields {
		at := p.Child("matchFields").Index(i)
		f.invalidIf(r.Operator != corev1.NodeSelectorOpIn && r.Operator != corev1.NodeSelectorOpNotIn, at.Child("operator"), r.Operator, "not a valid selector operator")
		f.invalidIf(r.Key != metav1.ObjectNameField, at.Child("key"), r.Key, "not a valid field selector key")
		if f.require(len(r.Values) == 1, at.Child("values"), "must be only one value when `operator` is 'In' or 'NotIn' for node field selector") {
			f.given(at.Child("values").Index(0), &r.Values[0], utilvalidation.IsDNS1123Subdomain)
		}
	}
}

func validatePodAffinity(f *fieldErrors, p *field.Path, a corev1.PodAntiAffinity) {
	term := func(at *field.Path, t corev1.PodAffinityTerm) {
		validateLabelKeys(f, at, t.LabelSelector, t.MatchLabelKeys, t.MismatchLabelKeys)
		f.selector(at.Child("namespaceSelector"), t.NamespaceSelector)
		for _, namespace := range t.Namespaces {
			f.given(at.Child("namespace"), &namespace, utilvalidation.IsDNS1123Label)
		}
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

// validateLabelKeys checks a selector of pods, and the keys whose values it takes from the pod's own labels.
func validateLabelKeys(f *fieldErrors, p *field.Path, selector *metav1.LabelSelector, match, mismatch []string) {
	f.selector(p.Child("labelSelector"), selector)
	if selector == nil {
		f.forbidIf(len(match) > 0, p.Child("matchLabelKeys"), "must not be specified when labelSelector is not set")
		f.forbidIf(len(mismatch) > 0, p.Child("mismatchLabelKeys"), "must not be specified when labelSelector is not set")
		return
	}
	for i := range mismatch {
		f.given(p.Child("mismatchLabelKeys").Index(i), &mismatch[i], content.IsLabelKey)
	}
	for i, key := range match {
		at := p.Child("matchLabelKeys").Index(i)
		f.given(at, &key, content.IsLabelKey)
		f.invalidIf(slices.Contains(mismatch, key), at, key, "exists in both matchLabelKeys and mismatchLabelKeys")
		// One use of the key is that which mergeLabelKeys has added.
		_, used := selector.MatchLabels[key]
		for _, r := range selector.MatchExpressions {
			f.invalidIf(used && r.Key == key, at, key, "exists in both matchLabelKeys and labelSelector")
			used = used || r.Key == key
		}
	}
}

// mergeLabelKeys writes a new pod's own labels into the selectors that ask for them.
func mergeLabelKeys(pod *corev1.Pod) {
	merge := func(selector *metav1.LabelSelector, keys []string, operator metav1.LabelSelectorOperator) {
		if selector == nil {
			return
		}
		given := selector.MatchExpressions // a pod of a dump has been through this before
		for _, key := range keys {
			value, has := pod.Labels[key]
			r := metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}}
			if has && !slices.ContainsFunc(given, func(had metav1.LabelSelectorRequirement) bool { return same(had, r) }) {
				selector.MatchExpressions = append(selector.MatchExpressions, r)
			}
		}
	}
	for _, c := range pod.Spec.TopologySpreadConstraints {
		merge(c.LabelSelector, c.MatchLabelKeys, metav1.LabelSelectorOpIn)
	}
	affinity := ptr.Deref(pod.Spec.Affinity, corev1.Affinity{})
	for _, a := range []*corev1.PodAffinity{affinity.PodAffinity, (*corev1.PodAffinity)(affinity.PodAntiAffinity)} {
		if a == nil {
			continue
		}
		terms := slices.Clone(a.RequiredDuringSchedulingIgnoredDuringExecution)
		for _, t := range a.PreferredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, t.PodAffinityTerm)
		}
		for _, t := range terms {
			merge(t.LabelSelector, t.MatchLabelKeys, metav1.LabelSelectorOpIn)
			merge(t.LabelSelector, t.MismatchLabelKeys, metav1.LabelSelectorOpNotIn)
		}
	}
}
