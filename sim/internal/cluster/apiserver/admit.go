package apiserver

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"
	"k8s.io/utils/ptr"
)

// admitter is the admit stage: the admission plugins, in the order of a real server.
type admitter struct {
	*call
	store         *store
	authorizer    *authorizer
	webhooks      *admissionWebhooks
	enforceOwners bool
	// saveUsage stores the status that admission gives a quota.
	saveUsage func(stored *entry, obj object) error
}

// mutate is the admission that comes before validation. obj is nil on delete,
// and old on create. It returns the object as webhooks have left it.
func (a *admitter) mutate(operation admission.Operation, obj, old object) (object, error) {
	if err := a.checkLifecycle(operation, obj); err != nil {
		return nil, err
	}
	a.fillLimits(obj, old)
	mutated, err := a.webhooks.callMutatingWebhooks(operation, obj, old)
	if err == nil && mutated != obj {
		a.fillLimits(mutated, old) // for the containers that webhooks have added
	}
	return mutated, err
}

// admit is the admission that has the last word on an object.
func (a *admitter) admit(operation admission.Operation, obj, old object) error {
	if err := a.checkEscalation(obj, old); err != nil {
		return err
	}
	if err := a.checkLimits(obj, old); err != nil {
		return err
	}
	if a.enforceOwners && obj != nil {
		if err := a.checkOwners(obj, old); err != nil {
			return a.refused(obj, err)
		}
	}
	if err := a.checkPolicies(operation, obj, old); err != nil {
		return err
	}
	if err := a.webhooks.callValidatingWebhooks(operation, obj, old); err != nil {
		return err
	}
	return a.chargeQuotas(operation, obj, old)
}

// checkLifecycle keeps new objects out of a namespace or a CRD that is absent or going.
func (a *admitter) checkLifecycle(operation admission.Operation, obj object) error {
	if operation == admission.Delete && a.kind.resourceType.resource == namespaces {
		if a.Name == metav1.NamespaceDefault || a.Name == metav1.NamespaceSystem || a.Name == metav1.NamespacePublic {
			return apierrors.NewForbidden(namespaces, a.Name, errors.New("this namespace may not be deleted"))
		}
	}
	if operation != admission.Create {
		return nil
	}
	if a.kind.CRD != nil && a.store.terminating(a.kind) {
		return a.refused(obj, errors.New("create not allowed while custom resource definition is terminating"))
	}
	if a.Namespace == "" || a.kind.Resource == "localsubjectaccessreviews" {
		return nil
	}
	ns := a.store.get(namespaces, "", a.Namespace)
	if ns == nil {
		return apierrors.NewNotFound(namespaces, a.Namespace)
	}
	if ns.object().(*corev1.Namespace).Status.Phase != corev1.NamespaceTerminating {
		return nil
	}
	err := a.refused(obj, fmt.Errorf("unable to create new content in namespace %s because it is being terminated", a.Namespace))
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{
		Type: corev1.NamespaceTerminatingCause, Message: fmt.Sprintf("namespace %s is being terminated", a.Namespace), Field: "metadata.namespace",
	}}
	return err
}

// checkOwners is the OwnerReferencesPermissionEnforcement plugin. To change an
// object's owners is to be able to delete it, and to block an owner's deletion
// is to hold a finalizer on it.
func (a *admitter) checkOwners(obj, old object) error {
	var before []metav1.OwnerReference
	if old != nil {
		before = old.GetOwnerReferences()
	}
	owners := obj.GetOwnerReferences()
	if a.user.privileged() && a.authorizer.deny == nil || len(owners)+len(before) == 0 || reflect.DeepEqual(owners, before) {
		return nil
	}
	if old != nil {
		if ok, reason := a.authorizer.allows(a.user, &Request{Verb: "delete", Resource: a.Resource, Subresource: a.Subresource, Namespace: a.Namespace, Name: a.Name}); !ok {
			return errors.New("cannot set an ownerRef on a resource you can't delete: " + reason + ", <nil>")
		}
	}
	blocks := func(owner metav1.OwnerReference) bool { return ptr.Deref(owner.BlockOwnerDeletion, false) }
	for _, owner := range owners {
		if !blocks(owner) || slices.ContainsFunc(before, func(had metav1.OwnerReference) bool { return had.UID == owner.UID && blocks(had) }) {
			continue
		}
		gvk := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
		kv := findKind(slices.Values(a.store.resourceTypes()), gvk)
		if kv == nil && a.user.privileged() {
			continue
		} else if kv == nil {
			return fmt.Errorf("cannot set blockOwnerDeletion in this case because cannot find RESTMapping for APIVersion %s Kind %s: no matches for kind %[2]q in version %[1]q", owner.APIVersion, owner.Kind)
		}
		asked := &Request{Verb: "update", Resource: kv.resource(), Subresource: "finalizers", Name: owner.Name}
		if kv.Namespaced {
			asked.Namespace = a.Namespace
		}
		if ok, reason := a.authorizer.allows(a.user, asked); !ok {
			return errors.New("cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on: " + reason + ", <nil>")
		}
	}
	return nil
}

// checkEscalation keeps a user from granting, by a role or a binding, what they do not hold.
func (a *admitter) checkEscalation(obj, old object) error {
	if a.kind.Group != rbacv1.GroupName || a.user.privileged() || obj == nil || old != nil && onlyCollectorFields(obj, old) {
		return nil
	}
	leave := &Request{Verb: "escalate", Resource: a.Resource, Namespace: a.Namespace, Name: a.Name}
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
	if ok, _ := a.authorizer.allows(a.user, leave); ok {
		return nil
	}
	if ref != nil {
		var found bool
		if granted, found = a.authorizer.roles.RoleRules(*ref, a.Namespace); !found {
			return apierrors.NewNotFound(a.kind.GroupResource(), ref.Name)
		}
	}
	held, _ := a.authorizer.roles.Rules(a.user.identity(), a.Namespace)
	if covered, missing := rbacvalidation.Covers(held, granted); !covered {
		return apierrors.NewForbidden(a.kind.GroupResource(), obj.GetName(), fmt.Errorf(
			"user %q (groups=%q) is attempting to grant RBAC permissions not currently held:\n%s", a.user.Name, a.user.Groups, describeRules(missing)))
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
