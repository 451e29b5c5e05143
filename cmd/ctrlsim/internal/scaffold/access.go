package scaffold

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/auth/rbac/validation"
)

// access is what the install lets the operator do. It shows which children the
// operator can make, and whether it is kept to one namespace.
type access struct {
	crds []crd
	// rules has the rules that hold in each namespace, and under "" those that hold everywhere.
	rules map[string][]rbacv1.PolicyRule
	// namespaces has the keys of rules, in the install's order.
	namespaces []string
}

func accessOf(in *install, o *operator) access {
	a := access{crds: in.crds(), rules: map[string][]rbacv1.PolicyRule{}, namespaces: []string{""}}
	if o == nil {
		a.rules[""] = []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}}}
		return a
	}
	for _, b := range where(in.objects, func(b *object) bool { return b.GetKind() == "RoleBinding" || b.GetKind() == "ClusterRoleBinding" }) {
		binding, namespace := as[rbacv1.RoleBinding](b.Object), ""
		if b.GetKind() == "RoleBinding" {
			namespace = in.namespaceOf(b)
		}
		if !slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool {
			return s.Name == o.serviceAccount && cmp.Or(s.Namespace, namespace) == o.Namespace
		}) {
			continue
		}
		a.namespaces = append(a.namespaces, namespace)
		if binding.RoleRef.Name == "cluster-admin" {
			a.rules[namespace] = append(a.rules[namespace], accessOf(in, nil).rules[""]...)
		}
		for _, role := range in.objects {
			if role.GetKind() == binding.RoleRef.Kind && role.GetName() == binding.RoleRef.Name {
				a.rules[namespace] = append(a.rules[namespace], as[rbacv1.Role](role.Object).Rules...)
			}
		}
	}
	return a
}

// may gives the first namespace in which a verb is allowed, or "" if it is allowed in all.
func (a access) may(verb, group, resource string) (namespace string, allowed bool) {
	wanted := []rbacv1.PolicyRule{{Verbs: []string{verb}, APIGroups: []string{group}, Resources: []string{resource}}}
	for _, namespace := range a.namespaces {
		if covered, _ := validation.Covers(a.rules[namespace], wanted); covered {
			return namespace, true
		}
	}
	return "", false
}

// usualChildren are the built-in kinds that operators make.
var usualChildren = map[string][]string{
	"":                          {"ConfigMap", "Namespace", "PersistentVolumeClaim", "Pod", "ResourceQuota", "Secret", "Service", "ServiceAccount"},
	"apps":                      {"DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"},
	"autoscaling":               {"HorizontalPodAutoscaler"},
	"batch":                     {"CronJob", "Job"},
	"networking.k8s.io":         {"Ingress", "NetworkPolicy"},
	"policy":                    {"PodDisruptionBudget"},
	"rbac.authorization.k8s.io": {"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"},
}

// children lists the kinds that the operator may create, in order.
func (a access) children() (kinds []schema.GroupKind) {
	add := func(group, kind, resource string) {
		if _, allowed := a.may("create", group, resource); allowed {
			kinds = append(kinds, schema.GroupKind{Group: group, Kind: kind})
		}
	}
	for group, names := range usualChildren {
		for _, kind := range names {
			resource, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
			add(group, kind, resource.Resource)
		}
	}
	for _, c := range a.crds {
		add(c.Spec.Group, c.Spec.Names.Kind, c.Spec.Names.Plural)
	}
	slices.SortFunc(kinds, func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) })
	return slices.Compact(kinds)
}
