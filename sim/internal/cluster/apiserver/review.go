package apiserver

import (
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
)

// order reads and admits the body of a POST that is acted on, and not stored.
func (c *call) order() (object, error) {
	obj, err := c.createBody()
	if err != nil {
		return nil, err
	}
	if obj, err = c.mutate(admission.Create, obj, nil); err != nil {
		return nil, err
	}
	return obj, c.admit(admission.Create, obj, nil)
}

// answer serves the kinds that are questions, and bindings.
func (c *call) answer() (*Response, error) {
	obj, err := c.order()
	if err != nil {
		return nil, err
	}
	switch obj := obj.(type) {
	case *corev1.Binding:
		return c.bind(obj)
	case *authenticationv1.SelfSubjectReview:
		obj.CreationTimestamp, obj.Status.UserInfo = now(), c.user.info()
	case *authenticationv1.TokenReview:
		err = c.reviewToken(obj)
	case *authorizationv1.SelfSubjectAccessReview:
		obj.Status, err = c.reviewAccess(c.user, obj.Spec.ResourceAttributes, obj.Spec.NonResourceAttributes)
	case *authorizationv1.SubjectAccessReview:
		obj.Status, err = c.reviewSubject(obj.Spec)
	case *authorizationv1.LocalSubjectAccessReview:
		obj.Status, err = c.reviewSubject(obj.Spec)
	case *authorizationv1.SelfSubjectRulesReview:
		err = c.reviewRules(obj)
	default:
		err = unmodelled("creating a %s", c.body.Kind.Kind)
	}
	if err != nil {
		return nil, err
	}
	return c.respond(http.StatusCreated, newEntry(c.body, obj)), nil
}

func (c *call) reviewSubject(spec authorizationv1.SubjectAccessReviewSpec) (authorizationv1.SubjectAccessReviewStatus, error) {
	if spec.User == "" && len(spec.Groups) == 0 {
		return authorizationv1.SubjectAccessReviewStatus{}, invalid(schema.GroupKind{Group: c.body.Group}, "",
			field.ErrorList{field.Invalid(field.NewPath("spec", "user"), "", "at least one of user or group must be specified")})
	}
	return c.reviewAccess(User{Name: spec.User, Groups: spec.Groups}, spec.ResourceAttributes, spec.NonResourceAttributes)
}

func (c *call) reviewAccess(u User, resource *authorizationv1.ResourceAttributes, path *authorizationv1.NonResourceAttributes) (status authorizationv1.SubjectAccessReviewStatus, err error) {
	var asked Request
	switch {
	case (resource == nil) == (path == nil):
		return status, invalid(schema.GroupKind{Group: c.body.Group}, "", field.ErrorList{field.Invalid(field.NewPath("spec", "resourceAttributes"), resource,
			"exactly one of nonResourceAttributes or resourceAttributes must be specified")})
	case path != nil:
		asked = Request{Verb: path.Verb, Path: path.Path}
	default:
		asked = Request{
			Verb: resource.Verb, Namespace: resource.Namespace, Name: resource.Name, Subresource: resource.Subresource,
			Resource: schema.GroupVersionResource{Group: resource.Group, Version: resource.Version, Resource: resource.Resource},
		}
	}
	status.Allowed, status.Reason = c.allows(u, &asked)
	return status, nil
}

func (c *call) reviewRules(review *authorizationv1.SelfSubjectRulesReview) error {
	if review.Spec.Namespace == "" {
		return apierrors.NewBadRequest("no namespace on request")
	}
	if c.user.privileged() {
		all := []string{"*"}
		review.Status.ResourceRules = []authorizationv1.ResourceRule{{Verbs: all, APIGroups: all, Resources: all}}
		review.Status.NonResourceRules = []authorizationv1.NonResourceRule{{Verbs: all, NonResourceURLs: all}}
		return nil
	}
	rules, missing := c.authorizer.Rules(c.user.identity(), review.Spec.Namespace)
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
