package builtin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func defaultNode(node *corev1.Node) {
	roundResources(node.Status.Capacity, node.Status.Allocatable)
	if node.Status.Allocatable == nil {
		node.Status.Allocatable = node.Status.Capacity.DeepCopy()
	}
	if spec := &node.Spec; spec.PodCIDR == "" && len(spec.PodCIDRs) > 0 {
		spec.PodCIDR = spec.PodCIDRs[0]
	} else if spec.PodCIDR != "" && (len(spec.PodCIDRs) == 0 || spec.PodCIDRs[0] != spec.PodCIDR) {
		spec.PodCIDRs = []string{spec.PodCIDR}
	}
}

// prepareNode keeps pods off a new node until it is seen to be ready.
func prepareNode(node, old *corev1.Node, _ Cluster) error {
	notReady := corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
	if old == nil && !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&notReady) }) {
		node.Spec.Taints = append(node.Spec.Taints, notReady)
	}
	return nil
}

func validateNode(f *fieldErrors, node, old *corev1.Node) {
	for i, taint := range node.Spec.Taints {
		at := field.NewPath("metadata", "taints").Index(i)
		f.invalid(at.Child("key"), taint.Key, content.IsLabelKey(taint.Key)...)
		if wrong := content.IsLabelValue(taint.Value); len(wrong) > 0 {
			f.invalid(at.Child("value"), taint.Value, strings.Join(wrong, ";"))
		}
		if f.require(taint.Effect != "", at.Child("effect")) {
			oneOf(f, at.Child("effect"), taint.Effect, taintEffects...)
		}
		if slices.ContainsFunc(node.Spec.Taints[:i], func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
			twice := field.Duplicate(at, taint)
			twice.Detail = "taints must be unique by key and effect pair"
			f.add(twice)
		}
	}
	if old != nil {
		f.forbidIf(old.Spec.PodCIDR != "" && !slices.Equal(node.Spec.PodCIDRs, old.Spec.PodCIDRs), specPath.Child("podCIDRs"), `node updates may not change podCIDR except from "" to valid`)
		f.forbidIf(old.Spec.ProviderID != "" && node.Spec.ProviderID != old.Spec.ProviderID, specPath.Child("providerID"), `node updates may not change providerID except from "" to valid`)
	}
}

func defaultPriorityClass(class *schedulingv1.PriorityClass) {
	fillPtr(&class.PreemptionPolicy, corev1.PreemptLowerPriority)
}

// priorityClassChanged is never true: a class has a generation, which stays 1.
func priorityClassChanged(_, _ *schedulingv1.PriorityClass) bool { return false }

func validatePriorityClass(f *fieldErrors, class, old *schedulingv1.PriorityClass) {
	value := field.NewPath("value")
	f.forbidIf(class.Value > 1_000_000_000 && systemPriorities[class.Name] != class.Value, value, "maximum allowed value of a user defined priority is 1000000000")
	if old != nil {
		f.forbidIf(class.Value != old.Value, value, "may not be changed in an update.")
		f.immutable(field.NewPath("preemptionPolicy"), class.PreemptionPolicy, old.PreemptionPolicy)
	}
}

func validateRuntimeClass(f *fieldErrors, class, old *nodev1.RuntimeClass) {
	f.given(field.NewPath("handler"), &class.Handler, utilvalidation.IsDNS1123Label)
	if class.Overhead != nil {
		f.resources(field.NewPath("overhead"), corev1.ResourceRequirements{Limits: class.Overhead.PodFixed})
	}
	if s := class.Scheduling; s != nil {
		f.labels(field.NewPath("scheduling", "nodeSelector"), s.NodeSelector)
		for i, t := range s.Tolerations {
			f.toleration(field.NewPath("scheduling", "tolerations").Index(i), t)
		}
	}
	if old != nil {
		f.immutable(field.NewPath("handler"), class.Handler, old.Handler)
	}
}
