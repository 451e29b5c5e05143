package builtin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	resourcehelper "k8s.io/component-helpers/resource"
)

// overcommitted says whether a request may be below its limit.
func overcommitted(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage ||
		strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

func hugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

// extendedResource says that a name is in a domain other than Kubernetes' own.
func extendedResource(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !overcommitted(name)
}

func nonNegativeAmounts(f *fieldErrors, p *field.Path, list corev1.ResourceList) {
	for _, name := range sortedKeys(list) {
		amount := list[name]
		f.invalidIf(amount.Sign() < 0, p.Key(string(name)), amount.String(), validation.IsNegativeErrorMsg)
	}
}

// validateAmount holds that what is counted comes in whole numbers.
func validateAmount(f *fieldErrors, p *field.Path, name corev1.ResourceName, amount resource.Quantity) {
	if amount.Sign() < 0 {
		f.invalid(p, amount.String(), validation.IsNegativeErrorMsg)
	}
	counted := slices.Contains(countQuotas, name) || extendedResource(name) && !strings.HasPrefix(string(name), corev1.DefaultResourceRequestsPrefix) && len(content.IsLabelKey(string(name))) == 0
	if counted && amount.MilliValue()%1000 != 0 {
		f.invalid(p, amount.String(), "must be an integer")
	}
}

func validateResourceName(f *fieldErrors, p *field.Path, name corev1.ResourceName) {
	if strings.Contains(string(name), "/") {
		f.invalid(p, name, content.IsLabelKey(string(name))...)
		f.invalidIf(extendedResource(name) && strings.HasPrefix(string(name), corev1.DefaultResourceRequestsPrefix), p, name, "doesn't follow extended resource name standard")
	} else if !overcommitted(name) && !hugePages(name) {
		f.invalid(p, name, "must be a standard resource type or fully qualified", "must be a standard resource for containers")
	}
}

func validateResources(f *fieldErrors, p *field.Path, r corev1.ResourceRequirements) {
	var pages, compute bool
	amounts := func(list *field.Path, all corev1.ResourceList) {
		for _, name := range sortedKeys(all) {
			at, amount := list.Key(string(name)), all[name]
			validateResourceName(f, at, name)
			validateAmount(f, at, name, amount)
			if compute = compute || name == corev1.ResourceCPU || name == corev1.ResourceMemory; hugePages(name) {
				size, err := resource.ParseQuantity(strings.TrimPrefix(string(name), corev1.ResourceHugePagesPrefix))
				f.invalidIf(err != nil || size.Sign() <= 0 || amount.Value()%size.Value() != 0, at, amount.String(), fmt.Sprintf("%s is not positive integer multiple of %s", &amount, name))
				pages = true
			}
		}
	}
	amounts(p.Child("limits"), r.Limits)
	amounts(p.Child("requests"), r.Requests)
	f.forbidIf(pages && !compute, p, "HugePages require cpu or memory")
	for _, name := range sortedKeys(r.Requests) {
		request := r.Requests[name]
		limit, limited := r.Limits[name]
		switch exact := extendedResource(name) || hugePages(name); {
		case exact && !limited:
			f.require(false, p.Child("limits"), "Limit must be set for non overcommitable resources")
		case exact && !request.Equal(limit):
			f.invalid(p.Child("requests"), request.String(), fmt.Sprintf("must be equal to %s limit of %s", name, limit.String()))
		case limited && request.Cmp(limit) > 0:
			f.invalid(p.Child("requests"), request.String(), fmt.Sprintf("must be less than or equal to %s limit of %s", name, limit.String()))
		}
	}
}

// validateContainerResources checks what a container asks for, and how that may change.
func validateContainerResources(f *fieldErrors, p *field.Path, c *corev1.Container, pod *corev1.PodSpec) {
	validateResources(f, p.Child("resources"), c.Resources)
	for i, claim := range c.Resources.Claims {
		at := p.Child("resources", "claims").Index(i)
		if f.require(claim.Name != "", at) && !hasDeviceClaim(pod, claim.Name) {
			f.add(field.NotFound(at, claim.Name))
		}
		f.optional(at.Child("request"), &claim.Request, utilvalidation.IsDNS1123Label)
		if slices.ContainsFunc(c.Resources.Claims[:i], func(o corev1.ResourceClaim) bool {
			return o.Name == claim.Name && (o.Request == claim.Request || o.Request == "" || claim.Request == "")
		}) {
			f.add(field.Duplicate(at, claim.Name))
		}
	}
	for i, resize := range c.ResizePolicy {
		at := p.Child("resizePolicy")
		if slices.ContainsFunc(c.ResizePolicy[:i], func(o corev1.ContainerResizePolicy) bool { return o.ResourceName == resize.ResourceName }) {
			f.add(field.Duplicate(at.Index(i), resize.ResourceName))
		}
		oneOf(f, at, resize.ResourceName, corev1.ResourceCPU, corev1.ResourceMemory)
		oneOf(f, at, resize.RestartPolicy, corev1.NotRequired, corev1.RestartContainer)
		f.invalidIf(pod.RestartPolicy == corev1.RestartPolicyNever && resize.RestartPolicy != corev1.NotRequired, at, resize.RestartPolicy, "must be 'NotRequired' when `restartPolicy` is 'Never'")
	}
}

func hasDeviceClaim(pod *corev1.PodSpec, name string) bool {
	return slices.ContainsFunc(pod.ResourceClaims, func(claim corev1.PodResourceClaim) bool { return claim.Name == name })
}

// validatePodResources checks what a pod asks for as a whole.
func validatePodResources(f *fieldErrors, p *field.Path, spec *corev1.PodSpec) {
	validateResources(f, p.Child("overhead"), corev1.ResourceRequirements{Limits: spec.Overhead})
	names := map[string]bool{}
	for i, claim := range spec.ResourceClaims {
		at := p.Child("resourceClaims").Index(i)
		f.label(at.Child("name"), claim.Name)
		unique(f, at.Child("name"), names, claim.Name)
		f.invalidIf((claim.ResourceClaimName == nil) == (claim.ResourceClaimTemplateName == nil), at, claim, "must specify one of: `resourceClaimName`, `resourceClaimTemplateName`")
		f.given(at.Child("resourceClaimName"), claim.ResourceClaimName, utilvalidation.IsDNS1123Subdomain)
		f.given(at.Child("resourceClaimTemplateName"), claim.ResourceClaimTemplateName, utilvalidation.IsDNS1123Subdomain)
	}
	whole := spec.Resources
	if whole == nil {
		return
	}
	p = p.Child("resources")
	validateResources(f, p, *whole)
	f.forbidIf(whole.Claims != nil, p.Child("claims"), "claims may not be set for Resources at pod-level")
	parts := resourcehelper.AggregateContainerRequests(&corev1.Pod{Spec: *spec}, resourcehelper.PodResourcesOptions{})
	for _, name := range slices.Concat(sortedKeys(whole.Requests), sortedKeys(whole.Limits)) {
		if !resourcehelper.IsSupportedPodLevelResource(name) {
			f.add(field.NotSupported(p.Key(string(name)), name, []string{"cpu", "hugepages-", "memory"}))
		}
	}
	for _, name := range sortedKeys(whole.Requests) {
		sum := parts[name]
		f.invalidIf(sum.Cmp(whole.Requests[name]) > 0, p.Child("requests").Key(string(name)), new(whole.Requests[name]).String(), "must be greater than or equal to aggregate container requests of "+sum.String())
	}
	for i, c := range spec.Containers {
		for _, name := range sortedKeys(whole.Limits) {
			own, most := c.Resources.Limits[name], whole.Limits[name]
			f.invalidIf(own.Cmp(most) > 0, p.Child("containers").Index(i).Key(string(name)).Child("limits"), own.String(), "must be less than or equal to pod limits of "+most.String())
		}
	}
}

// defaultPodResources completes what a pod asks for as a whole, from its containers and then from its own limits.
func defaultPodResources(pod *corev1.Pod) {
	whole := pod.Spec.Resources
	if whole == nil || len(whole.Limits)+len(whole.Requests) == 0 {
		return
	}
	only := func(list corev1.ResourceList, keep func(corev1.ResourceName) bool) corev1.ResourceList {
		maps.DeleteFunc(list, func(name corev1.ResourceName, _ resource.Quantity) bool {
			return !resourcehelper.IsSupportedPodLevelResource(name) || !keep(name)
		})
		return list
	}
	whole.Limits = fillResources(whole.Limits, only(resourcehelper.AggregateContainerLimits(pod, resourcehelper.PodResourcesOptions{}), func(name corev1.ResourceName) bool {
		_, asked := whole.Requests[name]
		return hugePages(name) && !asked
	}))
	if len(whole.Limits) > 0 {
		whole.Requests = fillResources(whole.Requests, only(resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{}), overcommitted))
		whole.Requests = fillResources(whole.Requests, only(maps.Clone(whole.Limits), resourcehelper.IsSupportedPodLevelResource))
	}
}

// validateResourceRef checks a reference to a container's request or limit.
func validateResourceRef(f *fieldErrors, p *field.Path, ref *corev1.ResourceFieldSelector) {
	list, name, _ := strings.Cut(ref.Resource, ".")
	if !f.require(ref.Resource != "", p.Child("resource")) {
		return
	}
	if list != "limits" && list != "requests" || !hugePages(corev1.ResourceName(name)) {
		oneOf(f, p.Child("resource"), ref.Resource, "limits.cpu", "limits.ephemeral-storage", "limits.memory", "requests.cpu", "requests.ephemeral-storage", "requests.memory")
	}
	divisors := "1, 1k, 1M, 1G, 1T, 1P, 1E, 1Ki, 1Mi, 1Gi, 1Ti, 1Pi, 1Ei"
	if name == "cpu" {
		divisors = "1m, 1"
	}
	f.invalidIf(!ref.Divisor.IsZero() && !slices.Contains(strings.Split(divisors, ", "), ref.Divisor.String()), p.Child("divisor"), ref.Resource,
		"only divisor's values "+divisors+" are supported with the "+name+" resource")
}
