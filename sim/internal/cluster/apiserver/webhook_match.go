package apiserver

import (
	"context"
	"slices"
	"sync"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/utils/ptr"
)

// hooks holds the stored webhooks, in the order in which they are called.
type hooks struct{ mutating, validating []*hook }

// hook is a webhook of either sort: a validating one has no field that a mutating one lacks.
type hook struct {
	admissionregistrationv1.MutatingWebhook
	conditions matchconditions.Matcher
}

func (s *Server) webhooks() *hooks {
	read := func(resource string) (all []*hook) {
		for _, e := range s.collections[admissionregistrationv1.Resource(resource)].list("") {
			var configuration admissionregistrationv1.MutatingWebhookConfiguration
			utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(e.fields(), &configuration))
			for _, webhook := range configuration.Webhooks {
				all = append(all, &hook{MutatingWebhook: webhook})
			}
		}
		return all
	}
	if s.hooks == nil {
		s.hooks = &hooks{mutating: read("mutatingwebhookconfigurations"), validating: read("validatingwebhookconfigurations")}
	}
	return s.hooks
}

// wantedForm returns the version in which a hook's rules and selectors want to
// see this request, or nil if they do not.
func (c *call) wantedForm(h *hook, operation admission.Operation, obj, old object) *form {
	// A broken webhook must not be able to keep itself from being mended.
	if c.kind.Group == admissionregistrationv1.GroupName {
		return nil
	}
	candidates := []*form{c.kind}
	if ptr.Deref(h.MatchPolicy, admissionregistrationv1.Equivalent) == admissionregistrationv1.Equivalent {
		candidates = append(candidates, c.kind.family.served...)
	}
	i := slices.IndexFunc(candidates, func(f *form) bool {
		asked := admission.NewAttributesRecord(nil, nil, f.GroupVersionKind, c.Namespace, c.Name, f.resource(), c.Subresource, operation, nil, false, nil)
		return slices.ContainsFunc(h.Rules, func(rule admissionregistrationv1.RuleWithOperations) bool {
			return (&rules.Matcher{Rule: rule, Attr: asked}).Matches()
		})
	})
	selected := obj != nil && selects(h.ObjectSelector, obj.GetLabels()) || old != nil && selects(h.ObjectSelector, old.GetLabels())
	if i < 0 || !selected {
		return nil
	}
	if c.kind.family.resource == namespaces {
		if obj == nil {
			obj = old
		}
		if !selects(h.NamespaceSelector, obj.GetLabels()) {
			return nil
		}
	} else if c.Namespace != "" && !selects(h.NamespaceSelector, c.namespaceLabels()) {
		return nil
	}
	return candidates[i]
}

// selects takes an absent selector for an empty one.
func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return selector == nil || err != nil || parsed.Matches(set)
}

var conditionCompiler = sync.OnceValue(func() plugincel.ConditionCompiler {
	return plugincel.NewConditionCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
})

// meetsConditions evaluates a hook's matchConditions.
func (c *call) meetsConditions(h *hook, r *review) (bool, error) {
	if len(h.MatchConditions) == 0 {
		return true, nil
	}
	if h.conditions == nil {
		var expressions []plugincel.ExpressionAccessor
		for _, condition := range h.MatchConditions {
			expressions = append(expressions, &matchconditions.MatchCondition{Name: condition.Name, Expression: condition.Expression})
		}
		compiled := conditionCompiler().CompileCondition(expressions, plugincel.OptionalVariableDeclarations{HasAuthorizer: true}, environment.StoredExpressions)
		h.conditions = matchconditions.NewMatcher(compiled, h.FailurePolicy, "webhook", "admit", h.Name)
	}
	versioned := &admission.VersionedAttributes{
		VersionedKind: schema.GroupVersionKind(r.Kind),
		Attributes: admission.NewAttributesRecord(nil, nil, c.body.GroupVersionKind, r.Namespace, r.Name, c.Resource, c.Subresource,
			admission.Operation(r.Operation), r.Options.Object, c.dryRun, c.user.identity()),
	}
	if r.obj != nil {
		versioned.VersionedObject.Set(&unstructured.Unstructured{Object: r.obj.fields()})
	}
	if r.old != nil {
		versioned.VersionedOldObject.Set(&unstructured.Unstructured{Object: r.old.fields()})
	}
	result := h.conditions.Match(c.ctx, versioned, nil, authorizer.AuthorizerFunc(c.decide))
	if result.Error != nil {
		return false, apierrors.NewForbidden(c.kind.GroupResource(), r.Name, result.Error)
	}
	return result.Matches, nil
}

// decide answers the `authorizer` variable of a match condition.
func (c *call) decide(_ context.Context, a authorizer.Attributes) (authorizer.Decision, string, error) {
	ok, reason := c.allows(User{Name: a.GetUser().GetName(), Groups: a.GetUser().GetGroups()}, &Request{
		Verb: a.GetVerb(), Namespace: a.GetNamespace(), Name: a.GetName(), Subresource: a.GetSubresource(), Path: a.GetPath(),
		Resource: schema.GroupVersionResource{Group: a.GetAPIGroup(), Resource: a.GetResource()},
	})
	if ok {
		return authorizer.DecisionAllow, reason, nil
	}
	return authorizer.DecisionNoOpinion, reason, nil
}
