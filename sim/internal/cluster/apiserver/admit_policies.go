package apiserver

import (
	"fmt"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/utils/ptr"
)

// checkPolicies stops the run at a write that an admission policy, a quota or a
// limit range could refuse or change. None of them is modelled,
// and to let the write pass might be a wrong pass.
func (a *admitter) checkPolicies(operation admission.Operation, obj, old object) error {
	if name := a.policyFor(operation, obj, old); name != "" {
		return unmodelled("the ValidatingAdmissionPolicy %s, which applies to %s %s", name, a.Verb, a.kind.GroupResource())
	}
	if obj == nil || a.Subresource != "" || a.Namespace == "" {
		return nil
	}
	for _, e := range a.store.list(corev1.Resource("resourcequotas"), a.Namespace) {
		quota := e.object().(*corev1.ResourceQuota)
		for name := range quota.Spec.Hard {
			if limitedBy(string(name)) == a.kind.GroupResource().String() && (old == nil || recharged(quota, name, obj, old)) {
				return unmodelled("the ResourceQuota %s, which limits %s", e.key(), a.kind.GroupResource())
			}
		}
	}
	for _, e := range a.store.list(corev1.Resource("limitranges"), a.Namespace) {
		for _, limit := range e.object().(*corev1.LimitRange).Spec.Limits {
			if ranged(limit, obj, old) {
				return unmodelled("the LimitRange %s, which limits %s", e.key(), a.kind.GroupResource())
			}
		}
	}
	return nil
}

// recharged says whether an update may change what one line of a quota charges
// for an object. A real quota lets every other update pass, however full it is.
func recharged(quota *corev1.ResourceQuota, line corev1.ResourceName, obj, old object) bool {
	switch is := obj.(type) {
	case *corev1.PersistentVolumeClaim:
		was := old.(*corev1.PersistentVolumeClaim)
		return resized(is, was) || !ptr.Equal(is.Spec.StorageClassName, was.Spec.StorageClassName) ||
			!ptr.Equal(is.Spec.VolumeAttributesClassName, was.Spec.VolumeAttributesClassName)
	case *corev1.Service:
		was := old.(*corev1.Service)
		return (line == corev1.ResourceServicesLoadBalancers || line == corev1.ResourceServicesNodePorts) &&
			(is.Spec.Type != was.Spec.Type || nodePorts(is) != nodePorts(was))
	case *corev1.Pod:
		// A deadline moves a pod into the scope Terminating.
		return (len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil) &&
			(is.Spec.ActiveDeadlineSeconds == nil) != (old.(*corev1.Pod).Spec.ActiveDeadlineSeconds == nil)
	}
	return false
}

func resized(is, was *corev1.PersistentVolumeClaim) bool {
	return !is.Spec.Resources.Requests.Storage().Equal(*was.Spec.Resources.Requests.Storage())
}

func nodePorts(service *corev1.Service) (n int) {
	for _, port := range service.Spec.Ports {
		if port.NodePort != 0 {
			n++
		}
	}
	return n
}

// ranged says whether one item of a LimitRange could refuse or change a write. A real
// one looks at a pod only when it is created, and at a claim until it is being deleted.
func ranged(limit corev1.LimitRangeItem, obj, old object) bool {
	forClaims := limit.Type == corev1.LimitTypePersistentVolumeClaim
	switch is := obj.(type) {
	case *corev1.Pod:
		return !forClaims && old == nil
	case *corev1.PersistentVolumeClaim:
		if !forClaims || old == nil {
			return forClaims
		}
		size := is.Spec.Resources.Requests.Storage()
		most, capped := limit.Max[corev1.ResourceStorage]
		outside := size.Cmp(*limit.Min.Storage()) < 0 || capped && size.Cmp(most) > 0
		return old.GetDeletionTimestamp() == nil && (outside || resized(is, old.(*corev1.PersistentVolumeClaim)))
	}
	return false
}

// limitedBy returns the resource whose creation one line of a quota counts.
func limitedBy(line string) string {
	if counted, ok := strings.CutPrefix(line, "count/"); ok {
		return counted
	}
	switch {
	case strings.HasPrefix(line, "services"):
		return "services"
	case strings.HasSuffix(line, "requests.storage") || strings.HasSuffix(line, "persistentvolumeclaims"):
		return "persistentvolumeclaims"
	case slices.Contains([]string{"configmaps", "secrets", "replicationcontrollers", "resourcequotas"}, line):
		return line
	default:
		return "pods"
	}
}

// policyFor names a bound policy that may refuse the request, or returns "".
func (a *admitter) policyFor(operation admission.Operation, obj, old object) string {
	if a.kind.Group == admissionregistrationv1.GroupName {
		return ""
	}
	for _, e := range a.store.list(admissionregistrationv1.Resource("validatingadmissionpolicybindings"), "") {
		binding := e.object().(*admissionregistrationv1.ValidatingAdmissionPolicyBinding).Spec
		policy := a.store.get(admissionregistrationv1.Resource("validatingadmissionpolicies"), "", binding.PolicyName)
		if policy == nil || !slices.Contains(binding.ValidationActions, admissionregistrationv1.Deny) {
			continue
		}
		spec := &policy.object().(*admissionregistrationv1.ValidatingAdmissionPolicy).Spec
		match := spec.MatchConstraints
		if match == nil {
			continue
		}
		h := hook{}
		if !strings.Contains(fmt.Sprint(spec.MatchConditions), "namespaceObject") {
			h.MatchConditions = spec.MatchConditions
		}
		h.NamespaceSelector, h.ObjectSelector = match.NamespaceSelector, match.ObjectSelector
		for _, rule := range match.ResourceRules {
			h.Rules = append(h.Rules, rule.RuleWithOperations)
		}
		if r, err := a.webhooks.review(&h, operation, obj, old); err != nil || r != nil && !a.passes(spec, r) {
			return binding.PolicyName
		}
	}
	return ""
}

// passes reports whether all validations of a policy hold. They are evaluated as a
// webhook's conditions are, so one that needs params, variables or the namespace does not.
func (a *admitter) passes(policy *admissionregistrationv1.ValidatingAdmissionPolicySpec, r *review) bool {
	h := hook{}
	for _, validation := range policy.Validations {
		if strings.Contains(validation.Expression, "namespaceObject") {
			return false
		}
		h.MatchConditions = append(h.MatchConditions, admissionregistrationv1.MatchCondition{Expression: validation.Expression})
	}
	holds, _ := a.webhooks.meetsConditions(&h, r)
	return holds
}
