// Package rbac owns who may do what: it reads a controller's RBAC manifests,
// and judges requests by the roles and bindings in the store.
package rbac

import (
	"fmt"
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
)

// Authorizer follows the roles and bindings in a store. It is not safe for concurrent use.
type Authorizer struct {
	// roles holds ClusterRoles under the empty namespace.
	roles map[types.NamespacedName]*rbacv1.ClusterRole
	// grants holds, for each subject, the role that each binding gives it, by the binding's name.
	grants map[grantee]map[string]rbacv1.RoleRef
	// gathered caches the rules of aggregated ClusterRoles until a role changes.
	gathered map[string][]rbacv1.PolicyRule
	// overwritten holds the aggregated ClusterRoles whose rules were last set to less than their parts
	// grant. They grant what is stored. The others follow their parts without waiting for a controller.
	overwritten map[string]bool
	// allowed caches what may be done to objects of any name, with the groups of the user, until a role or a binding changes.
	allowed map[question][]string
}

type question struct{ user, verb, namespace, group, resource, subresource string }

// mostAllowed bounds that cache.
const mostAllowed = 4096

// grantee is a user or a group in one namespace, or in all if that is empty.
type grantee struct {
	group           bool
	name, namespace string
}

// New returns an authorizer that knows no roles.
func New() *Authorizer {
	return &Authorizer{
		roles:       map[types.NamespacedName]*rbacv1.ClusterRole{},
		grants:      map[grantee]map[string]rbacv1.RoleRef{},
		gathered:    map[string][]rbacv1.PolicyRule{},
		overwritten: map[string]bool{},
		allowed:     map[question][]string{},
	}
}

// Observe takes a change to the store, of any kind. old is nil for a creation,
// and current for a deletion.
func (a *Authorizer) Observe(gk schema.GroupKind, old, current map[string]any) {
	if gk.Group != rbacv1.GroupName {
		return
	}
	clear(a.allowed)
	switch gk.Kind {
	case "Role", "ClusterRole":
		a.observeRole(stored[rbacv1.ClusterRole](old), stored[rbacv1.ClusterRole](current))
	case "RoleBinding", "ClusterRoleBinding":
		if binding := stored[rbacv1.RoleBinding](old); binding != nil {
			for _, subject := range binding.Subjects {
				delete(a.grants[granteeOf(subject, binding.Namespace)], binding.Name)
			}
		}
		if binding := stored[rbacv1.RoleBinding](current); binding != nil {
			for _, subject := range binding.Subjects {
				g := granteeOf(subject, binding.Namespace)
				if a.grants[g] == nil {
					a.grants[g] = map[string]rbacv1.RoleRef{}
				}
				a.grants[g][binding.Name] = binding.RoleRef
			}
		}
	}
}

func (a *Authorizer) observeRole(old, role *rbacv1.ClusterRole) {
	clear(a.gathered)
	if role == nil {
		if delete(a.roles, types.NamespacedName{Namespace: old.Namespace, Name: old.Name}); old.Namespace == "" {
			delete(a.overwritten, old.Name)
		}
		return
	}
	a.roles[types.NamespacedName{Namespace: role.Namespace, Name: role.Name}] = role
	if role.AggregationRule != nil && old != nil && !equality.Semantic.DeepEqual(old.Rules, role.Rules) {
		whole, _ := validation.Covers(role.Rules, a.gather(role, map[string]bool{role.Name: true}))
		a.overwritten[role.Name] = !whole
	}
}

// stored gives the Go form of an object, or nil for none. A Role has no field
// that a ClusterRole lacks, and the two kinds of binding have the same.
func stored[T any](obj map[string]any) *T {
	typed := new(T)
	if obj == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(obj, typed) != nil {
		return nil
	}
	return typed
}

func granteeOf(s rbacv1.Subject, namespace string) grantee {
	if s.Kind != rbacv1.ServiceAccountKind {
		return grantee{group: s.Kind == rbacv1.GroupKind, name: s.Name, namespace: namespace}
	}
	if s.Namespace == "" {
		s.Namespace = namespace
	}
	return grantee{name: serviceaccount.MakeUsername(s.Namespace, s.Name), namespace: namespace}
}

// Allows judges a request. The reason for a refusal is what the real server
// adds to its Forbidden text: nothing, unless a binding names an absent role.
func (a *Authorizer) Allows(attrs authorizer.Attributes) (ok bool, reason string) {
	if slices.Contains(attrs.GetUser().GetGroups(), user.SystemPrivilegedGroup) {
		return true, ""
	}
	groups, cached := attrs.GetUser().GetGroups(), attrs.IsResourceRequest() && shortcut.On()
	asked := question{attrs.GetUser().GetName(), attrs.GetVerb(), attrs.GetNamespace(), attrs.GetAPIGroup(), attrs.GetResource(), attrs.GetSubresource()}
	if then, known := a.allowed[asked]; cached && known && slices.Equal(then, groups) {
		return true, ""
	}
	rules, missing := a.Rules(attrs.GetUser(), attrs.GetNamespace())
	anyName := ruleFor(attrs)
	if anyName.ResourceNames = nil; cached && covers(rules, anyName) {
		if len(a.allowed) == mostAllowed {
			clear(a.allowed)
		}
		a.allowed[asked] = slices.Clone(groups)
		return true, ""
	}
	if covers(rules, ruleFor(attrs)) {
		return true, ""
	}
	if missing != nil {
		return false, "RBAC: " + missing.Error()
	}
	return false, ""
}

func covers(held []rbacv1.PolicyRule, wanted rbacv1.PolicyRule) bool {
	covered, _ := validation.Covers(held, []rbacv1.PolicyRule{wanted})
	return covered
}

// ruleFor returns the narrowest rule that allows a request.
func ruleFor(attrs authorizer.Attributes) rbacv1.PolicyRule {
	rule := rbacv1.PolicyRule{Verbs: []string{attrs.GetVerb()}}
	if !attrs.IsResourceRequest() {
		rule.NonResourceURLs = []string{attrs.GetPath()}
		return rule
	}
	rule.APIGroups, rule.Resources = []string{attrs.GetAPIGroup()}, []string{attrs.GetResource()}
	if sub := attrs.GetSubresource(); sub != "" {
		rule.Resources[0] += "/" + sub
	}
	if name := attrs.GetName(); name != "" {
		rule.ResourceNames = []string{name}
	}
	return rule
}

// Rules returns what a user may do in a namespace, or everywhere if that is
// empty. The error names bound roles that are absent; the rules hold regardless.
func (a *Authorizer) Rules(u user.Info, namespace string) ([]rbacv1.PolicyRule, error) {
	var rules []rbacv1.PolicyRule
	var missing []error
	for _, scope := range slices.Compact([]string{"", namespace}) {
		bindings := map[string]rbacv1.RoleRef{}
		maps.Copy(bindings, a.grants[grantee{name: u.GetName(), namespace: scope}])
		for _, group := range u.GetGroups() {
			maps.Copy(bindings, a.grants[grantee{group: true, name: group, namespace: scope}])
		}
		for _, name := range slices.Sorted(maps.Keys(bindings)) {
			granted, found := a.RoleRules(bindings[name], scope)
			if !found {
				missing = append(missing, notFound(bindings[name]))
			}
			rules = append(rules, granted...)
		}
	}
	if len(missing) > 0 {
		return rules, utilerrors.NewAggregate(missing)
	}
	return rules, nil
}

func notFound(ref rbacv1.RoleRef) error {
	if ref.Kind == "Role" {
		return fmt.Errorf("role.%s %q not found", rbacv1.GroupName, ref.Name)
	}
	return fmt.Errorf("clusterrole.%s %q not found", rbacv1.GroupName, ref.Name)
}

// RoleRules returns the rules of the role that a binding in namespace refers to.
func (a *Authorizer) RoleRules(ref rbacv1.RoleRef, namespace string) (rules []rbacv1.PolicyRule, found bool) {
	if ref.Kind != "Role" {
		namespace = ""
	}
	role := a.roles[types.NamespacedName{Namespace: namespace, Name: ref.Name}]
	if role == nil {
		return nil, false
	}
	if role.AggregationRule == nil || a.overwritten[role.Name] {
		return role.Rules, true
	}
	if _, ok := a.gathered[role.Name]; !ok {
		a.gathered[role.Name] = a.gather(role, map[string]bool{role.Name: true})
	}
	return a.gathered[role.Name], true
}

// gather returns the rules that a real cluster would write into an aggregated
// role, in place of any that it has itself.
func (a *Authorizer) gather(role *rbacv1.ClusterRole, seen map[string]bool) []rbacv1.PolicyRule {
	if role.AggregationRule == nil {
		return role.Rules
	}
	var parts []string
	for _, term := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&term)
		if err != nil {
			continue // such a role does not pass validation
		}
		for key, part := range a.roles {
			if key.Namespace == "" && !seen[key.Name] && selector.Matches(labels.Set(part.Labels)) {
				seen[key.Name] = true
				parts = append(parts, key.Name)
			}
		}
	}
	slices.Sort(parts)
	var rules []rbacv1.PolicyRule
	for _, name := range parts {
		rules = append(rules, a.gather(a.roles[types.NamespacedName{Name: name}], seen)...)
	}
	return rules
}
