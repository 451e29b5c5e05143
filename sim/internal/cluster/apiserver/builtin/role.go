package builtin

import (
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func validateRole(f *fieldErrors, role, _ *rbacv1.Role) { validatePolicyRules(f, role.Rules, true) }

func validateClusterRole(f *fieldErrors, role, _ *rbacv1.ClusterRole) {
	validatePolicyRules(f, role.Rules, false)
	if rule := role.AggregationRule; rule != nil {
		p := field.NewPath("aggregationRule", "clusterRoleSelectors")
		f.require(len(rule.ClusterRoleSelectors) > 0, p, "at least one clusterRoleSelector required if aggregationRule is non-nil")
		for i := range rule.ClusterRoleSelectors {
			f.selector(p.Index(i), &rule.ClusterRoleSelectors[i])
		}
	}
}

func validatePolicyRules(f *fieldErrors, rules []rbacv1.PolicyRule, namespaced bool) {
	for i, rule := range rules {
		at := field.NewPath("rules").Index(i)
		f.require(len(rule.Verbs) > 0, at.Child("verbs"), "verbs must contain at least one value")
		if urls := rule.NonResourceURLs; len(urls) > 0 {
			f.invalidIf(namespaced, at.Child("nonResourceURLs"), urls, "namespaced rules cannot apply to non-resource URLs")
			f.invalidIf(len(rule.APIGroups)+len(rule.Resources)+len(rule.ResourceNames) > 0, at.Child("nonResourceURLs"), urls,
				"rules cannot apply to both regular resources and non-resource URLs")
			continue
		}
		f.require(len(rule.APIGroups) > 0, at.Child("apiGroups"), "resource rules must supply at least one api group")
		f.require(len(rule.Resources) > 0, at.Child("resources"), "resource rules must supply at least one resource")
	}
}

func defaultRoleBinding(b *rbacv1.RoleBinding) {
	fill(&b.RoleRef.APIGroup, rbacv1.GroupName)
	for i, subject := range b.Subjects {
		if subject.Kind == rbacv1.UserKind || subject.Kind == rbacv1.GroupKind {
			fill(&b.Subjects[i].APIGroup, rbacv1.GroupName)
		}
	}
}

func defaultClusterRoleBinding(b *rbacv1.ClusterRoleBinding) {
	defaultRoleBinding((*rbacv1.RoleBinding)(b))
}

func validateRoleBinding(f *fieldErrors, b, old *rbacv1.RoleBinding) {
	validateBindingOf(f, b, old, "Role", "ClusterRole")
}

func validateClusterRoleBinding(f *fieldErrors, b, old *rbacv1.ClusterRoleBinding) {
	validateBindingOf(f, (*rbacv1.RoleBinding)(b), (*rbacv1.RoleBinding)(old), "ClusterRole")
}

func validateBindingOf(f *fieldErrors, b, old *rbacv1.RoleBinding, roleKinds ...string) {
	ref := field.NewPath("roleRef")
	oneOf(f, ref.Child("apiGroup"), b.RoleRef.APIGroup, rbacv1.GroupName)
	oneOf(f, ref.Child("kind"), b.RoleRef.Kind, roleKinds...)
	f.segment(ref.Child("name"), b.RoleRef.Name)
	for i, subject := range b.Subjects {
		at := field.NewPath("subjects").Index(i)
		named := f.require(subject.Name != "", at.Child("name"))
		oneOf(f, at.Child("kind"), subject.Kind, rbacv1.ServiceAccountKind, rbacv1.UserKind, rbacv1.GroupKind)
		switch subject.Kind {
		case rbacv1.ServiceAccountKind:
			if named {
				f.invalid(at.Child("name"), subject.Name, validation.ValidateServiceAccountName(subject.Name, false)...)
			}
			oneOf(f, at.Child("apiGroup"), subject.APIGroup, "")
			f.require(b.Namespace != "" || subject.Namespace != "", at.Child("namespace"))
		case rbacv1.UserKind, rbacv1.GroupKind:
			oneOf(f, at.Child("apiGroup"), subject.APIGroup, rbacv1.GroupName)
		}
	}
	f.invalidIf(old != nil && b.RoleRef != old.RoleRef, ref, b.RoleRef, "cannot change roleRef")
}
