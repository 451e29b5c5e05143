package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	authz "k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/policy"
)

type policyBinding = admissionregistrationv1.ValidatingAdmissionPolicyBinding

// boundPolicy is a ValidatingAdmissionPolicy that has bindings.
type boundPolicy struct {
	*admissionregistrationv1.ValidatingAdmissionPolicy
	bindings []*policyBinding
	// compiled is nil until a request matches.
	compiled *policy.Policy
}

func boundPolicies(s *store) (all []*boundPolicy) {
	bindings := s.list(admissionregistrationv1.Resource("validatingadmissionpolicybindings"), "")
	for _, e := range s.list(admissionregistrationv1.Resource("validatingadmissionpolicies"), "") {
		p := &boundPolicy{ValidatingAdmissionPolicy: e.object().(*admissionregistrationv1.ValidatingAdmissionPolicy)}
		for _, b := range bindings {
			if binding := b.object().(*policyBinding); binding.Spec.PolicyName == p.Name {
				p.bindings = append(p.bindings, binding)
			}
		}
		if len(p.bindings) > 0 {
			all = append(all, p)
		}
	}
	return all
}

// checkPolicies is the ValidatingAdmissionPolicy plugin. Every policy is asked, so that all
// may warn, and the first denial is the answer. Kubernetes' own dispatcher needs informers.
func (a *admitter) checkPolicies(operation admission.Operation, obj, old object) (denial error) {
	// A broken policy must not be able to keep itself from being mended, nor anyone from asking what they may do.
	if a.kind.Group == admissionregistrationv1.GroupName && strings.HasPrefix(a.kind.Resource, "validatingadmissionpolic") || a.kind.CreateOnly && a.kind.Group != "" {
		return nil
	}
	for _, p := range a.webhooks.configs.current().policies {
		if version := a.matchedVersion(p.Spec.MatchConstraints, operation, obj, old); version != nil {
			denial = cmp.Or(denial, a.applyPolicy(p, version, operation, obj, old))
		}
	}
	return denial
}

func (a *admitter) applyPolicy(p *boundPolicy, version *kindVersion, operation admission.Operation, obj, old object) (denial error) {
	misconfigured := func(binding *policyBinding, what string, err error) error {
		if errors.As(err, new(unmodelledError)) {
			a.refusal = err
		}
		if *p.Spec.FailurePolicy == admissionregistrationv1.Ignore {
			return nil
		}
		return a.denied(p, binding, cmp.Or(obj, old), policy.Failure{Message: fmt.Sprintf("failed to configure %s: %v", what, err)})
	}
	paramKind, err := a.paramKind(p.Spec.ParamKind)
	if err != nil {
		return misconfigured(nil, "policy", err)
	}
	for _, binding := range p.bindings {
		if match := binding.Spec.MatchResources; match != nil && a.matchedVersion(match, operation, obj, old) == nil {
			continue
		}
		failures, err := a.evaluate(p, binding, paramKind, func() (*review, error) { return a.webhooks.reviewIn(version, operation, obj, old) })
		if err != nil {
			denial = cmp.Or(denial, misconfigured(binding, "binding", err))
		}
		// Audit has no effect, as there is no audit log.
		for _, failure := range failures {
			if failure.Denies || slices.Contains(binding.Spec.ValidationActions, admissionregistrationv1.Deny) {
				denial = cmp.Or(denial, a.denied(p, binding, cmp.Or(obj, old), failure))
			} else if slices.Contains(binding.Spec.ValidationActions, admissionregistrationv1.Warn) {
				a.warn(fmt.Sprintf("Validation failed for ValidatingAdmissionPolicy '%s' with binding '%s': %s", p.Name, binding.Name, failure.Message))
			}
		}
	}
	return denial
}

// evaluate runs a policy once for each of a binding's params.
func (a *admitter) evaluate(p *boundPolicy, binding *policyBinding, paramKind *kindVersion, describe func() (*review, error)) (failures []policy.Failure, _ error) {
	params, err := a.params(paramKind, binding.Spec.ParamRef)
	if err != nil || len(params) == 0 {
		return nil, err
	}
	r, err := describe()
	if err != nil {
		return nil, fmt.Errorf("failed to convert object version: %w", err)
	}
	input := policy.Input{Attributes: a.webhooks.attributesOf(r), Resource: r.Resource, Authorizer: authz.AuthorizerFunc(a.authorizer.decide)}
	if ns := a.store.get(namespaces, "", a.Namespace); ns != nil {
		input.Namespace = ns.object().(*corev1.Namespace)
	}
	if p.compiled == nil {
		p.compiled = policy.Compile(&p.Spec)
	}
	for _, input.Params = range params {
		failures = append(failures, p.compiled.Evaluate(a.ctx, input)...)
	}
	return failures, nil
}

// matchedVersion returns the version in which a policy or a binding wants to see this request, or nil if it does not.
func (a *admitter) matchedVersion(match *admissionregistrationv1.MatchResources, operation admission.Operation, obj, old object) *kindVersion {
	name := cmp.Or(a.Name, cmp.Or(obj, old).GetName())
	ruled := func(named []admissionregistrationv1.NamedRuleWithOperations) *kindVersion {
		var rules []admissionregistrationv1.RuleWithOperations
		for _, rule := range named {
			if len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, name) {
				rules = append(rules, rule.RuleWithOperations)
			}
		}
		return a.webhooks.ruledVersion(rules, match.MatchPolicy, operation)
	}
	version := a.kind
	if len(match.ResourceRules) > 0 {
		version = ruled(match.ResourceRules)
	}
	if version == nil || ruled(match.ExcludeResourceRules) != nil || !a.webhooks.selected(match.NamespaceSelector, match.ObjectSelector, obj, old) {
		return nil
	}
	return version
}

// paramKind returns nil for a policy without params.
func (a *admitter) paramKind(named *admissionregistrationv1.ParamKind) (*kindVersion, error) {
	if named == nil {
		return nil, nil
	}
	gvk := schema.FromAPIVersionAndKind(named.APIVersion, named.Kind)
	if a.store.aggregatedBy(gvk.GroupVersion()) != nil {
		return nil, unmodelled("a ValidatingAdmissionPolicy whose params are in the aggregated API %s", gvk.GroupVersion())
	}
	if kv := findKind(slices.Values(a.store.resourceTypes()), gvk); kv != nil {
		return kv, nil
	}
	return nil, fmt.Errorf("failed to find resource referenced by paramKind: '%v'", gvk)
}

// params returns the objects that a binding gives its policy: one nil if it gives none.
func (a *admitter) params(kv *kindVersion, ref *admissionregistrationv1.ParamRef) (params []runtime.Object, _ error) {
	if kv == nil || ref == nil {
		return []runtime.Object{nil}, nil
	}
	namespace := ""
	if kv.Namespaced {
		if namespace = cmp.Or(ref.Namespace, a.Namespace); namespace == "" && a.kind.resourceType.resource == namespaces {
			namespace = a.Name
		}
		if namespace == "" {
			return nil, errors.New("cannot use namespaced paramRef in policy binding that matches cluster-scoped resources")
		}
	} else if ref.Namespace != "" {
		return nil, errors.New("paramRef.namespace must not be provided for a cluster-scoped `paramKind`")
	}
	candidates := []*entry{a.store.get(kv.resourceType.resource, namespace, ref.Name)}
	if ref.Name == "" {
		candidates = a.store.list(kv.resourceType.resource, namespace)
	}
	for _, e := range candidates {
		if e == nil || !selects(ref.Selector, e.object().GetLabels()) {
			continue
		}
		view, err := a.webhooks.converter.view(e, kv)
		if err != nil {
			return nil, err
		}
		params = append(params, &unstructured.Unstructured{Object: view.fields()})
	}
	if len(params) == 0 && ptr.Deref(ref.ParameterNotFoundAction, "") == admissionregistrationv1.DenyAction {
		return nil, errors.New("no params found for policy binding with `Deny` parameterNotFoundAction")
	}
	return params, nil
}

var denialCodes = map[metav1.StatusReason]int32{
	metav1.StatusReasonForbidden: http.StatusForbidden, metav1.StatusReasonUnauthorized: http.StatusUnauthorized,
	metav1.StatusReasonRequestEntityTooLarge: http.StatusRequestEntityTooLarge, metav1.StatusReasonInvalid: http.StatusUnprocessableEntity,
}

// denied words a denial. binding is nil if the policy itself is at fault.
func (a *admitter) denied(p *boundPolicy, binding *policyBinding, obj object, failure policy.Failure) error {
	by := fmt.Sprintf("ValidatingAdmissionPolicy '%s'", p.Name)
	if binding != nil {
		by += fmt.Sprintf(" with binding '%s'", binding.Name)
	}
	message := by + " denied request: " + failure.Message
	err := apierrors.NewForbidden(a.kind.GroupResource(), cmp.Or(a.Name, obj.GetName(), "Unknown"), errors.New(message))
	err.ErrStatus.Reason = cmp.Or(failure.Reason, metav1.StatusReasonInvalid)
	err.ErrStatus.Code = denialCodes[err.ErrStatus.Reason]
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Message: message}}
	return err
}
