package apiserver

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	authz "k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/rbac"
)

// authorizer is the authorize stage: RBAC by the stored roles, less what Options.Deny takes away.
type authorizer struct {
	roles *rbac.Authorizer
	deny  func(User, *Request) bool
}

func (a *authorizer) authorize(u User, r *Request) error {
	if ok, reason := a.allows(u, r); !ok {
		return forbidden(u, r, reason)
	}
	return nil
}

func (a *authorizer) allows(u User, r *Request) (ok bool, reason string) {
	if a.deny != nil && a.deny(u, r) {
		return false, ""
	}
	// Every cluster lets anyone ask about themselves.
	group := r.Resource.Group
	if u.privileged() || (group == authorizationv1.GroupName || group == authenticationv1.GroupName) && r.Verb == "create" && strings.HasPrefix(r.Resource.Resource, "selfsubject") {
		return true, ""
	}
	return a.roles.Allows(authz.AttributesRecord{
		User: u.identity(), Verb: r.Verb, ResourceRequest: r.Resource.Resource != "", Path: r.Path,
		APIGroup: group, APIVersion: r.Resource.Version, Resource: r.Resource.Resource, Subresource: r.Subresource,
		Namespace: r.scope(), Name: r.authorizedName(),
	})
}

// scope is the namespace whose bindings count. A Namespace lies in itself.
func (r *Request) scope() string {
	if r.Resource.GroupResource() == namespaces && r.Verb != "list" && r.Verb != "watch" {
		return r.authorizedName()
	}
	return r.Namespace
}

// authorizedName is the name that a role may be limited to. A POST has none,
// even if its sender has filled in the name of its body.
func (r *Request) authorizedName() string {
	if r.Verb == "create" && r.Subresource == "" && !strings.HasSuffix(r.Path, "/"+r.Name) && r.Path != "" {
		return ""
	}
	return r.Name
}

func forbidden(u User, r *Request, reason string) error {
	text := fmt.Sprintf("User %q cannot %s resource %q in API group %q", u.Name, r.Verb, path.Join(r.Resource.Resource, r.Subresource), r.Resource.Group)
	if scope := r.scope(); scope != "" {
		text += fmt.Sprintf(" in the namespace %q", scope)
	} else {
		text += " at the cluster scope"
	}
	if reason != "" {
		text += ": " + reason
	}
	return apierrors.NewForbidden(r.Resource.GroupResource(), r.authorizedName(), errors.New(text))
}

// decide answers the `authorizer` variable of a match condition.
func (a *authorizer) decide(_ context.Context, asked authz.Attributes) (authz.Decision, string, error) {
	ok, reason := a.allows(User{Name: asked.GetUser().GetName(), Groups: asked.GetUser().GetGroups()}, &Request{
		Verb: asked.GetVerb(), Namespace: asked.GetNamespace(), Name: asked.GetName(), Subresource: asked.GetSubresource(), Path: asked.GetPath(),
		Resource: schema.GroupVersionResource{Group: asked.GetAPIGroup(), Resource: asked.GetResource()},
	})
	if ok {
		return authz.DecisionAllow, reason, nil
	}
	return authz.DecisionNoOpinion, reason, nil
}

func (a *authorizer) reviewSubject(spec authorizationv1.SubjectAccessReviewSpec) (authorizationv1.SubjectAccessReviewStatus, error) {
	if spec.User == "" && len(spec.Groups) == 0 {
		return authorizationv1.SubjectAccessReviewStatus{}, invalid(schema.GroupKind{Group: authorizationv1.GroupName}, "",
			field.ErrorList{field.Invalid(field.NewPath("spec", "user"), "", "at least one of user or group must be specified")})
	}
	return a.reviewAccess(User{Name: spec.User, Groups: spec.Groups}, spec.ResourceAttributes, spec.NonResourceAttributes)
}

func (a *authorizer) reviewAccess(u User, resource *authorizationv1.ResourceAttributes, path *authorizationv1.NonResourceAttributes) (status authorizationv1.SubjectAccessReviewStatus, err error) {
	var asked Request
	switch {
	case (resource == nil) == (path == nil):
		return status, invalid(schema.GroupKind{Group: authorizationv1.GroupName}, "", field.ErrorList{field.Invalid(field.NewPath("spec", "resourceAttributes"), resource,
			"exactly one of nonResourceAttributes or resourceAttributes must be specified")})
	case path != nil:
		asked = Request{Verb: path.Verb, Path: path.Path}
	default:
		asked = Request{
			Verb: resource.Verb, Namespace: resource.Namespace, Name: resource.Name, Subresource: resource.Subresource,
			Resource: schema.GroupVersionResource{Group: resource.Group, Version: resource.Version, Resource: resource.Resource},
		}
	}
	status.Allowed, status.Reason = a.allows(u, &asked)
	return status, nil
}

func (a *authorizer) reviewRules(u User, review *authorizationv1.SelfSubjectRulesReview) error {
	if review.Spec.Namespace == "" {
		return apierrors.NewBadRequest("no namespace on request")
	}
	if u.privileged() {
		all := []string{"*"}
		review.Status.ResourceRules = []authorizationv1.ResourceRule{{Verbs: all, APIGroups: all, Resources: all}}
		review.Status.NonResourceRules = []authorizationv1.NonResourceRule{{Verbs: all, NonResourceURLs: all}}
		return nil
	}
	rules, missing := a.roles.Rules(u.identity(), review.Spec.Namespace)
	if missing != nil {
		review.Status.EvaluationError = missing.Error()
	}
	for _, rule := range rules {
		if len(rule.NonResourceURLs) > 0 {
			review.Status.NonResourceRules = append(review.Status.NonResourceRules, authorizationv1.NonResourceRule{Verbs: rule.Verbs, NonResourceURLs: rule.NonResourceURLs})
		} else {
			review.Status.ResourceRules = append(review.Status.ResourceRules,
				authorizationv1.ResourceRule{Verbs: rule.Verbs, APIGroups: rule.APIGroups, Resources: rule.Resources, ResourceNames: rule.ResourceNames})
		}
	}
	return nil
}
