package apiserver

import (
	"cmp"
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
	authz "k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/policy"
)

// webhookConfigs holds the stored admission webhooks and policies, in the order in which they are called.
type webhookConfigs struct {
	store *store
	// fresh is false after a configuration has changed.
	fresh                bool
	mutating, validating []*hook
	policies             []*boundPolicy
}

// hook is a webhook of either sort: a validating one has no field that a mutating one lacks.
type hook struct {
	admissionregistrationv1.MutatingWebhook
	conditions matchconditions.Matcher
}

func (w *webhookConfigs) current() *webhookConfigs {
	read := func(resource string) (all []*hook) {
		for _, e := range w.store.list(admissionregistrationv1.Resource(resource), "") {
			var configuration admissionregistrationv1.MutatingWebhookConfiguration
			utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(e.fields(), &configuration))
			for _, webhook := range configuration.Webhooks {
				all = append(all, &hook{MutatingWebhook: webhook})
			}
		}
		return all
	}
	if !w.fresh {
		w.fresh, w.mutating, w.validating = true, read("mutatingwebhookconfigurations"), read("validatingwebhookconfigurations")
		w.policies = boundPolicies(w.store)
	}
	return w
}

// wantedVersion returns the version in which a hook's rules and selectors want to
// see this request, or nil if they do not.
func (w *admissionWebhooks) wantedVersion(h *hook, operation admission.Operation, obj, old object) *kindVersion {
	// A broken webhook must not be able to keep itself from being mended.
	if w.kind.Group == admissionregistrationv1.GroupName {
		return nil
	}
	if version := w.ruledVersion(h.Rules, h.MatchPolicy, operation); version != nil && w.selected(h.NamespaceSelector, h.ObjectSelector, obj, old) {
		return version
	}
	return nil
}

// ruledVersion returns the first version of the request's resource that one of the rules names, or nil.
func (w *admissionWebhooks) ruledVersion(all []admissionregistrationv1.RuleWithOperations, match *admissionregistrationv1.MatchPolicyType, operation admission.Operation) *kindVersion {
	candidates := []*kindVersion{w.kind}
	if ptr.Deref(match, admissionregistrationv1.Equivalent) == admissionregistrationv1.Equivalent {
		candidates = append(candidates, w.kind.resourceType.served...)
	}
	for _, kv := range candidates {
		asked := admission.NewAttributesRecord(nil, nil, kv.GroupVersionKind, w.Namespace, w.Name, kv.resource(), w.Subresource, operation, nil, false, nil)
		if slices.ContainsFunc(all, func(rule admissionregistrationv1.RuleWithOperations) bool {
			return (&rules.Matcher{Rule: rule, Attr: asked}).Matches()
		}) {
			return kv
		}
	}
	return nil
}

// selected applies a namespaceSelector and an objectSelector to the request.
func (w *admissionWebhooks) selected(byNamespace, byObject *metav1.LabelSelector, obj, old object) bool {
	switch {
	case (obj == nil || !selects(byObject, obj.GetLabels())) && (old == nil || !selects(byObject, old.GetLabels())):
		return false
	case w.kind.resourceType.resource == namespaces:
		return selects(byNamespace, cmp.Or(obj, old).GetLabels())
	default:
		return w.Namespace == "" || selects(byNamespace, w.namespaceLabels())
	}
}

// selects takes an absent selector for an empty one.
func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return selector == nil || err != nil || parsed.Matches(set)
}

var conditionCompiler = sync.OnceValue(func() plugincel.ConditionCompiler {
	return plugincel.NewConditionCompiler(policy.Environment())
})

// meetsConditions evaluates a hook's matchConditions.
func (w *admissionWebhooks) meetsConditions(h *hook, r *review) (bool, error) {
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
	result := h.conditions.Match(w.ctx, w.attributesOf(r), nil, authz.AuthorizerFunc(w.authorizer.decide))
	if result.Error != nil {
		return false, apierrors.NewForbidden(w.kind.GroupResource(), r.Name, result.Error)
	}
	return result.Matches, nil
}

// attributesOf returns a review as CEL expressions read it.
func (w *admissionWebhooks) attributesOf(r *review) *admission.VersionedAttributes {
	versioned := &admission.VersionedAttributes{
		VersionedKind: schema.GroupVersionKind(r.Kind),
		Attributes: admission.NewAttributesRecord(nil, nil, w.body.GroupVersionKind, r.Namespace, r.Name, w.Resource, w.Subresource,
			admission.Operation(r.Operation), r.Options.Object, w.dryRun, w.user.identity()),
	}
	if r.obj != nil {
		versioned.VersionedObject.Set(&unstructured.Unstructured{Object: r.obj.fields()})
	}
	if r.old != nil {
		versioned.VersionedOldObject.Set(&unstructured.Unstructured{Object: r.old.fields()})
	}
	return versioned
}

func (w *admissionWebhooks) namespaceLabels() map[string]string {
	if ns := w.store.get(namespaces, "", w.Namespace); ns != nil {
		return ns.object().GetLabels()
	}
	return nil
}
