package builtin

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The names with no domain that a quota may limit, apart from huge pages.
var (
	computeQuotas = []corev1.ResourceName{"cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory"}
	countQuotas   = []corev1.ResourceName{
		"pods", "services", "services.nodeports", "services.loadbalancers", "replicationcontrollers", "resourcequotas", "secrets", "configmaps", "persistentvolumeclaims",
	}
	standardQuotas = slices.Concat(computeQuotas, countQuotas, []corev1.ResourceName{"ephemeral-storage", "requests.ephemeral-storage", "limits.ephemeral-storage", "requests.storage"})
)

func defaultQuota(quota *corev1.ResourceQuota) {
	roundResources(quota.Spec.Hard, quota.Status.Hard, quota.Status.Used)
}

func validateQuota(f *fieldErrors, quota, old *corev1.ResourceQuota) {
	spec := &quota.Spec
	validateQuotaLines(f, specPath.Child("hard"), spec.Hard)
	validateQuotaScopes(f, specPath.Child("scopes"), spec.Scopes, spec.Hard)
	if spec.ScopeSelector != nil {
		p := specPath.Child("scopeSelector", "matchExpressions")
		var scopes []corev1.ResourceQuotaScope
		for _, r := range spec.ScopeSelector.MatchExpressions {
			scopes = append(scopes, r.ScopeName)
			valued := r.ScopeName == corev1.ResourceQuotaScopePriorityClass || r.ScopeName == corev1.ResourceQuotaScopeVolumeAttributesClass
			f.invalidIf(!valued && r.Operator != corev1.ScopeSelectorOpExists, p.Child("operator"), r.Operator, "must be 'Exists' for this scope")
			switch r.Operator {
			case corev1.ScopeSelectorOpIn, corev1.ScopeSelectorOpNotIn:
				f.require(len(r.Values) > 0, p.Child("values"), "must be at least one value when `operator` is 'In' or 'NotIn' for scope selector")
			case corev1.ScopeSelectorOpExists, corev1.ScopeSelectorOpDoesNotExist:
				f.invalidIf(len(r.Values) > 0, p.Child("values"), r.Values, "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector")
			default:
				f.invalid(p.Child("operator"), r.Operator, "not a valid selector operator")
			}
		}
		validateQuotaScopes(f, p, scopes, spec.Hard)
	}
	if old != nil {
		f.immutable(specPath.Child("scopes"), slices.Compact(slices.Sorted(slices.Values(spec.Scopes))), slices.Compact(slices.Sorted(slices.Values(old.Spec.Scopes))))
	}
}

func validateQuotaLines(f *fieldErrors, p *field.Path, lines corev1.ResourceList) {
	for _, name := range sortedKeys(lines) {
		validateQuotaName(f, p.Key(string(name)), name)
		validateAmount(f, p.Key(string(name)), name, lines[name])
	}
}

func validateQuotaName(f *fieldErrors, p *field.Path, name corev1.ResourceName) {
	f.invalid(p, name, content.IsLabelKey(string(name))...)
	huge := strings.HasPrefix(strings.TrimPrefix(string(name), "requests."), corev1.ResourceHugePagesPrefix)
	f.invalidIf(!strings.Contains(string(name), "/") && !huge && !slices.Contains(standardQuotas, name), p, name, "must be a standard resource for quota")
}

func validateQuotaScopes(f *fieldErrors, p *field.Path, scopes []corev1.ResourceQuotaScope, hard corev1.ResourceList) {
	for _, scope := range scopes {
		applies := []corev1.ResourceName{corev1.ResourcePods}
		switch scope {
		case corev1.ResourceQuotaScopeBestEffort:
		case corev1.ResourceQuotaScopeVolumeAttributesClass:
			applies = []corev1.ResourceName{corev1.ResourcePersistentVolumeClaims, corev1.ResourceRequestsStorage}
		case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating, corev1.ResourceQuotaScopeNotBestEffort,
			corev1.ResourceQuotaScopePriorityClass, corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
			applies = append(applies, computeQuotas...)
		default:
			f.invalid(p, scopes, "unsupported scope")
			continue
		}
		for _, name := range sortedKeys(hard) {
			f.invalidIf(slices.Contains(standardQuotas, name) && !slices.Contains(applies, name), p, scopes, "unsupported scope applied to resource")
		}
		f.invalidIf(slices.Contains(scopes, "Not"+scope), p, scopes, "conflicting scopes")
	}
}

func validateLimitRange(f *fieldErrors, r, _ *corev1.LimitRange) {
	types := map[corev1.LimitType]bool{}
	for i, item := range r.Spec.Limits {
		p := specPath.Child("limits").Index(i)
		standard := item.Type == corev1.LimitTypePod || item.Type == corev1.LimitTypeContainer || item.Type == corev1.LimitTypePersistentVolumeClaim
		f.invalidIf(!standard && !strings.Contains(string(item.Type), "/"), p.Child("type"), item.Type, "must be a standard limit type or fully qualified")
		f.given(p.Child("type"), new(string(item.Type)), content.IsLabelKey)
		unique(f, p.Child("type"), types, item.Type)
		switch item.Type {
		case corev1.LimitTypePod:
			f.forbidIf(len(item.Default) > 0, p.Child("default"), "may not be specified when `type` is 'Pod'")
			f.forbidIf(len(item.DefaultRequest) > 0, p.Child("defaultRequest"), "may not be specified when `type` is 'Pod'")
		case corev1.LimitTypePersistentVolumeClaim:
			_, least := item.Min[corev1.ResourceStorage]
			_, most := item.Max[corev1.ResourceStorage]
			f.require(least || most, p.Child("limits"), "either minimum or maximum storage value is required, but neither was provided")
		}
		validateLimitAmounts(f, p, item)
	}
}

func validateLimitAmounts(f *fieldErrors, p *field.Path, item corev1.LimitRangeItem) {
	lists := map[string]corev1.ResourceList{
		"min": item.Min, "defaultRequest": item.DefaultRequest, "default": item.Default, "max": item.Max, "maxLimitRequestRatio": item.MaxLimitRequestRatio,
	}
	for _, list := range sortedKeys(lists) {
		for _, name := range sortedKeys(lists[list]) {
			known := strings.Contains(string(name), "/") || overcommitted(name) || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) ||
				item.Type != corev1.LimitTypePod && item.Type != corev1.LimitTypeContainer && (name == corev1.ResourceStorage || slices.Contains(standardQuotas, name))
			f.invalid(p.Child(list).Key(string(name)), name, content.IsLabelKey(string(name))...)
			f.invalidIf(!known, p.Child(list).Key(string(name)), name, "must be a standard resource type or fully qualified")
		}
	}
	for _, order := range []struct{ low, high, blamed string }{
		{"min", "max", "min"}, {"min", "defaultRequest", "defaultRequest"}, {"defaultRequest", "max", "defaultRequest"},
		{"defaultRequest", "default", "defaultRequest"}, {"min", "default", "default"}, {"default", "max", "default"},
	} {
		for _, name := range sortedKeys(lists[order.low]) {
			low := lists[order.low][name]
			high, bounded := lists[order.high][name]
			f.invalidIf(bounded && low.Cmp(high) > 0, p.Child(order.blamed).Key(string(name)), low.String(),
				fmt.Sprintf("%s value %s is greater than %s value %s", order.low, &low, order.high, &high))
		}
	}
	for _, name := range sortedKeys(item.DefaultRequest) {
		limit, limited := item.Default[name]
		f.invalidIf(limited && (extendedResource(name) || hugePages(name)) && !limit.Equal(item.DefaultRequest[name]), p.Child("defaultRequest").Key(string(name)), name,
			"default value must equal to defaultRequest value in "+string(name))
	}
	for _, name := range sortedKeys(item.MaxLimitRequestRatio) {
		ratio, least, most := item.MaxLimitRequestRatio[name], item.Min[name], item.Max[name]
		at := p.Child("maxLimitRequestRatio").Key(string(name))
		f.invalidIf(ratio.CmpInt64(1) < 0, at, ratio.String(), fmt.Sprintf("ratio %s is less than 1", &ratio))
		f.invalidIf(least.Sign() != 0 && most.Sign() != 0 && ratio.AsApproximateFloat64() > most.AsApproximateFloat64()/least.AsApproximateFloat64(),
			at, ratio.String(), fmt.Sprintf("ratio %s is greater than max/min", &ratio))
	}
}
