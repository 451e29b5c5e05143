package apiserver

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/component-helpers/auth/rbac/validation"
)

// checkEscalation keeps a user from granting, by a role or a binding, what they do not hold.
func (c *call) checkEscalation(obj, old object) error {
	if c.kind.Group != rbacv1.GroupName || c.user.privileged() || obj == nil || old != nil && onlyCollectorFields(obj, old) {
		return nil
	}
	leave := &Request{Verb: "escalate", Resource: c.Resource, Namespace: c.Namespace, Name: c.Name}
	var granted []rbacv1.PolicyRule
	var ref *rbacv1.RoleRef
	switch obj := obj.(type) {
	case *rbacv1.Role:
		granted = obj.Rules
	case *rbacv1.ClusterRole:
		if granted = obj.Rules; obj.AggregationRule != nil {
			granted = []rbacv1.PolicyRule{{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}}}
		}
	case *rbacv1.RoleBinding:
		ref = &obj.RoleRef
	case *rbacv1.ClusterRoleBinding:
		ref = &obj.RoleRef
	}
	if ref != nil {
		leave.Verb, leave.Resource.Resource, leave.Name = "bind", strings.ToLower(ref.Kind)+"s", ref.Name
	}
	if ok, _ := c.allows(c.user, leave); ok {
		return nil
	}
	if ref != nil {
		var found bool
		if granted, found = c.authorizer.RoleRules(*ref, c.Namespace); !found {
			return apierrors.NewNotFound(c.kind.GroupResource(), ref.Name)
		}
	}
	held, _ := c.authorizer.Rules(c.user.identity(), c.Namespace)
	if covered, missing := validation.Covers(held, granted); !covered {
		return apierrors.NewForbidden(c.kind.GroupResource(), obj.GetName(), fmt.Errorf(
			"user %q (groups=%q) is attempting to grant RBAC permissions not currently held:\n%s", c.user.Name, c.user.Groups, describeRules(missing)))
	}
	return nil
}

// onlyCollectorFields says that an update changes no more than owners and finalizers.
func onlyCollectorFields(obj, old object) bool {
	rest := shallowCopy(obj)
	rest.SetOwnerReferences(old.GetOwnerReferences())
	rest.SetFinalizers(old.GetFinalizers())
	return reflect.DeepEqual(bareMap(rest), bareMap(old))
}

// describeRules lists rules of one verb each, a line for each resource.
func describeRules(rules []rbacv1.PolicyRule) string {
	verbs := map[string][]string{}
	for _, rule := range rules {
		on := fmt.Sprintf("APIGroups:%q, Resources:%q", rule.APIGroups, rule.Resources)
		if len(rule.NonResourceURLs) > 0 {
			on = fmt.Sprintf("NonResourceURLs:%q", rule.NonResourceURLs)
		} else if len(rule.ResourceNames) > 0 {
			on += fmt.Sprintf(", ResourceNames:%q", rule.ResourceNames)
		}
		verbs[on] = append(verbs[on], rule.Verbs...)
	}
	var lines []string
	for _, on := range slices.Sorted(maps.Keys(verbs)) {
		lines = append(lines, fmt.Sprintf("{%s, Verbs:%q}", on, verbs[on]))
	}
	return strings.Join(lines, "\n")
}
