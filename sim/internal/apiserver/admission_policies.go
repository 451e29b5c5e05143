package apiserver

import (
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/admission"
)

// checkPolicies stops the run at a write that an admission policy, a quota or a
// limit range could refuse or change. None of them is modelled,
// and to let the write pass might be a wrong pass.
func (c *call) checkPolicies(operation admission.Operation, obj, old object) error {
	if name := c.policyFor(operation, obj, old); name != "" {
		return unmodelled("the ValidatingAdmissionPolicy %s, which applies to %s %s", name, c.Verb, c.kind.GroupResource())
	}
	if operation != admission.Create || c.Subresource != "" || c.Namespace == "" {
		return nil
	}
	for _, e := range c.collections[corev1.Resource("resourcequotas")].list(c.Namespace) {
		for name := range e.object().(*corev1.ResourceQuota).Spec.Hard {
			if limitedBy(string(name)) == c.kind.GroupResource().String() {
				return unmodelled("the ResourceQuota %s, which limits %s", e.key(), c.kind.GroupResource())
			}
		}
	}
	_, pod := obj.(*corev1.Pod)
	_, claim := obj.(*corev1.PersistentVolumeClaim)
	if !pod && !claim {
		return nil
	}
	for _, e := range c.collections[corev1.Resource("limitranges")].list(c.Namespace) {
		for _, limit := range e.object().(*corev1.LimitRange).Spec.Limits {
			if claim == (limit.Type == corev1.LimitTypePersistentVolumeClaim) {
				return unmodelled("the LimitRange %s, which limits %s", e.key(), c.kind.GroupResource())
			}
		}
	}
	return nil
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

// policyFor names a bound policy whose rules match the request, or returns "".
func (c *call) policyFor(operation admission.Operation, obj, old object) string {
	if c.kind.Group == admissionregistrationv1.GroupName {
		return ""
	}
	for _, e := range c.collections[admissionregistrationv1.Resource("validatingadmissionpolicybindings")].list("") {
		binding := e.object().(*admissionregistrationv1.ValidatingAdmissionPolicyBinding).Spec
		policy := c.collections[admissionregistrationv1.Resource("validatingadmissionpolicies")].get("", binding.PolicyName)
		if policy == nil || !slices.Contains(binding.ValidationActions, admissionregistrationv1.Deny) {
			continue
		}
		match := policy.object().(*admissionregistrationv1.ValidatingAdmissionPolicy).Spec.MatchConstraints
		if match == nil {
			continue
		}
		h := hook{}
		h.NamespaceSelector, h.ObjectSelector = match.NamespaceSelector, match.ObjectSelector
		for _, rule := range match.ResourceRules {
			h.Rules = append(h.Rules, rule.RuleWithOperations)
		}
		if c.wantedForm(&h, operation, obj, old) != nil {
			return binding.PolicyName
		}
	}
	return ""
}

func (c *call) namespaceLabels() map[string]string {
	if ns := c.collections[namespaces].get("", c.Namespace); ns != nil {
		return ns.object().GetLabels()
	}
	return nil
}
