// Package quota owns what an object costs under a ResourceQuota. The API server charges by
// it, and the actor that keeps a quota's status counts by it. Kubernetes' library does the
// arithmetic and the refusals; its evaluators of the built-in kinds cannot be imported.
package quota

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
)

// The resources that cost more than their number. Their objects must come in their Go types.
var (
	Pods         = corev1.Resource("pods")
	Services     = corev1.Resource("services")
	VolumeClaims = corev1.Resource("persistentvolumeclaims")
	DeviceClaims = resourcev1.Resource("resourceclaims")
)

// Lister returns the objects of a resource in a namespace. Of any but the resources above, only their number is read.
type Lister func(gr schema.GroupResource, namespace string) []runtime.Object

// Charge returns the quotas with a write added to what they have used, or the refusal.
func Charge(quotas []corev1.ResourceQuota, write admission.Attributes) ([]corev1.ResourceQuota, error) {
	gr := write.GetResource().GroupResource()
	if free(gr) {
		return quotas, nil
	}
	return resourcequota.CheckRequest(quotas, write, evaluatorOf(gr, nil), nil)
}

// Used counts what a quota's namespace holds of the given resources. A line that none of them answers for is left out.
func Used(q *corev1.ResourceQuota, resources []schema.GroupResource, list Lister) (corev1.ResourceList, error) {
	var evaluators []quota.Evaluator
	for _, gr := range resources {
		if !free(gr) {
			evaluators = append(evaluators, evaluatorOf(gr, func(namespace string) ([]runtime.Object, error) { return list(gr, namespace), nil }))
		}
	}
	return quota.CalculateUsage(q.Namespace, q.Spec.Scopes, q.Spec.Hard, generic.NewRegistry(evaluators), q.Spec.ScopeSelector)
}

// Limits reports whether a quota has a line for a resource.
func Limits(q *corev1.ResourceQuota, gr schema.GroupResource) bool {
	return !free(gr) && len(evaluatorOf(gr, nil).MatchingResources(quota.ResourceNames(q.Spec.Hard))) > 0
}

// free says that no quota counts a resource.
func free(gr schema.GroupResource) bool {
	return gr.Resource == "events" && (gr.Group == "" || gr.Group == "events.k8s.io") || gr == corev1.Resource("bindings") || gr.Group == "authorization.k8s.io"
}

func evaluatorOf(gr schema.GroupResource, list generic.ListFuncByNamespace) quota.Evaluator {
	var alias corev1.ResourceName
	if gr.Group == "" && slices.Contains([]string{"configmaps", "persistentvolumeclaims", "replicationcontrollers", "resourcequotas", "secrets", "services"}, gr.Resource) {
		alias = corev1.ResourceName(gr.Resource)
	}
	counter := generic.NewObjectCountEvaluator(gr, list, alias)
	switch gr {
	case Pods:
		return evaluator[*corev1.Pod]{counter, list, podTariff}
	case Services:
		return evaluator[*corev1.Service]{counter, list, serviceTariff}
	case VolumeClaims:
		return evaluator[*corev1.PersistentVolumeClaim]{counter, list, volumeTariff}
	case DeviceClaims:
		return evaluator[*resourcev1.ResourceClaim]{counter, list, deviceTariff}
	}
	return counter
}

// tariff is what the objects of a kind cost, beyond their number.
type tariff[T runtime.Object] struct {
	// has reports whether a line of a quota is about this kind.
	has  func(line string) bool
	cost func(T) corev1.ResourceList
	// recharged reports whether an update, of a subresource or of none, is charged for what it adds.
	recharged func(subresource string, obj, old T) bool
	// inScope is nil for a kind that lies in no scope, and lacks for one that may leave any line unsaid.
	inScope func(T, corev1.ScopedResourceSelectorRequirement) bool
	lacks   func(T, []corev1.ResourceName) error
}

// evaluator adds a tariff to the library's evaluator, which counts.
type evaluator[T runtime.Object] struct {
	quota.Evaluator
	list   generic.ListFuncByNamespace
	tariff tariff[T]
}

func (e evaluator[T]) Handles(write admission.Attributes) bool {
	obj, whole := write.GetObject().(T)
	if old, update := write.GetOldObject().(T); whole && update {
		return e.tariff.recharged(write.GetSubresource(), obj, old)
	}
	return whole && e.Evaluator.Handles(write)
}

func (e evaluator[T]) MatchingResources(lines []corev1.ResourceName) []corev1.ResourceName {
	own := slices.DeleteFunc(slices.Clone(lines), func(line corev1.ResourceName) bool { return !e.tariff.has(string(line)) })
	return append(own, e.Evaluator.MatchingResources(lines)...)
}

func (e evaluator[T]) Matches(q *corev1.ResourceQuota, obj runtime.Object) (bool, error) {
	return generic.Matches(q, obj, e.MatchingResources, e.inScope)
}

func (e evaluator[T]) inScope(scope corev1.ScopedResourceSelectorRequirement, obj runtime.Object) (bool, error) {
	return e.tariff.inScope != nil && e.tariff.inScope(obj.(T), scope), nil
}

func (e evaluator[T]) Constraints(lines []corev1.ResourceName, obj runtime.Object) error {
	if e.tariff.lacks == nil {
		return nil
	}
	return e.tariff.lacks(obj.(T), lines)
}

func (e evaluator[T]) Usage(obj runtime.Object) (corev1.ResourceList, error) {
	counted, err := e.Evaluator.Usage(obj)
	return quota.Add(counted, e.tariff.cost(obj.(T))), err
}

func (e evaluator[T]) UsageStats(options quota.UsageStatsOptions) (quota.UsageStats, error) {
	return generic.CalculateUsageStats(options, e.list, e.inScope, e.Usage)
}

func number[N int | int64](n N) resource.Quantity {
	return *resource.NewQuantity(int64(n), resource.DecimalSI)
}

// selectsClass applies a scope that is about classes to those that an object names, which may be "".
func selectsClass(scope corev1.ScopedResourceSelectorRequirement, classes ...string) bool {
	classes = slices.DeleteFunc(classes, func(class string) bool { return class == "" })
	listed := func(class string) bool { return slices.Contains(scope.Values, class) }
	switch scope.Operator {
	case corev1.ScopeSelectorOpIn:
		return slices.ContainsFunc(classes, listed)
	case corev1.ScopeSelectorOpNotIn:
		return len(classes) == 0 || len(slices.DeleteFunc(classes, listed)) > 0
	default:
		return len(classes) > 0 == (scope.Operator == corev1.ScopeSelectorOpExists)
	}
}
