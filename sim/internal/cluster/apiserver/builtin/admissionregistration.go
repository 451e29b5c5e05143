package builtin

import (
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/apiserver/pkg/util/webhook"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/policy"
)

func defaultMutatingWebhooks(config *admissionv1.MutatingWebhookConfiguration) {
	for i := range config.Webhooks {
		hook := &config.Webhooks[i]
		shared := sharedPart(hook)
		defaultWebhook(&shared)
		hook.FailurePolicy, hook.MatchPolicy, hook.TimeoutSeconds = shared.FailurePolicy, shared.MatchPolicy, shared.TimeoutSeconds
		hook.NamespaceSelector, hook.ObjectSelector = shared.NamespaceSelector, shared.ObjectSelector
		fillPtr(&hook.ReinvocationPolicy, admissionv1.NeverReinvocationPolicy)
	}
}

func defaultValidatingWebhooks(config *admissionv1.ValidatingWebhookConfiguration) {
	for i := range config.Webhooks {
		defaultWebhook(&config.Webhooks[i])
	}
}

// sharedPart returns the fields that both kinds of webhook have, not copied.
func sharedPart(hook *admissionv1.MutatingWebhook) admissionv1.ValidatingWebhook {
	return admissionv1.ValidatingWebhook{
		Name: hook.Name, ClientConfig: hook.ClientConfig, Rules: hook.Rules, FailurePolicy: hook.FailurePolicy, MatchPolicy: hook.MatchPolicy,
		NamespaceSelector: hook.NamespaceSelector, ObjectSelector: hook.ObjectSelector, SideEffects: hook.SideEffects,
		TimeoutSeconds: hook.TimeoutSeconds, AdmissionReviewVersions: hook.AdmissionReviewVersions, MatchConditions: hook.MatchConditions,
	}
}

func defaultWebhook(hook *admissionv1.ValidatingWebhook) {
	fillPtr(&hook.FailurePolicy, admissionv1.Fail)
	fillPtr(&hook.MatchPolicy, admissionv1.Equivalent)
	fillPtr(&hook.NamespaceSelector, metav1.LabelSelector{})
	fillPtr(&hook.ObjectSelector, metav1.LabelSelector{})
	fillPtr(&hook.TimeoutSeconds, 10)
	if hook.ClientConfig.Service != nil {
		fillPtr(&hook.ClientConfig.Service.Port, 443)
	}
	for i := range hook.Rules {
		fillPtr(&hook.Rules[i].Scope, admissionv1.AllScopes)
	}
}

func validateMutatingWebhooks(f *fieldErrors, config, _ *admissionv1.MutatingWebhookConfiguration) {
	var hooks []admissionv1.ValidatingWebhook
	for i := range config.Webhooks {
		hooks = append(hooks, sharedPart(&config.Webhooks[i]))
		oneOfIfGiven(f, field.NewPath("webhooks").Index(i).Child("reinvocationPolicy"), config.Webhooks[i].ReinvocationPolicy, admissionv1.IfNeededReinvocationPolicy, admissionv1.NeverReinvocationPolicy)
	}
	validateWebhooks(f, hooks)
}

func validateValidatingWebhooks(f *fieldErrors, config, _ *admissionv1.ValidatingWebhookConfiguration) {
	validateWebhooks(f, config.Webhooks)
}

var conditionCompiler = sync.OnceValue(func() plugincel.Compiler { return plugincel.NewCompiler(policy.Environment()) })

func validateWebhooks(f *fieldErrors, hooks []admissionv1.ValidatingWebhook) {
	names := map[string]bool{}
	for i, hook := range hooks {
		p := field.NewPath("webhooks").Index(i)
		f.add(utilvalidation.IsFullyQualifiedName(p.Child("name"), hook.Name)...)
		for j, rule := range hook.Rules {
			validateAdmissionRule(f, p.Child("rules").Index(j), rule)
		}
		validateMatchConditions(f, p.Child("matchConditions"), hook.MatchConditions, func(at *field.Path, text string, returns ...*cel.Type) {
			validateCompilation(f, at, conditionCompiler().CompileCELExpression(policy.Expression{Text: text, Returns: returns},
				plugincel.OptionalVariableDeclarations{HasAuthorizer: true}, environment.StoredExpressions))
		})
		oneOf(f, p.Child("failurePolicy"), *hook.FailurePolicy, admissionv1.Fail, admissionv1.Ignore)
		oneOf(f, p.Child("matchPolicy"), *hook.MatchPolicy, admissionv1.Equivalent, admissionv1.Exact)
		if f.require(hook.SideEffects != nil, p.Child("sideEffects"), "must specify one of None, NoneOnDryRun") {
			oneOf(f, p.Child("sideEffects"), *hook.SideEffects, admissionv1.SideEffectClassNone, admissionv1.SideEffectClassNoneOnDryRun)
		}
		f.invalidIf(*hook.TimeoutSeconds < 1 || *hook.TimeoutSeconds > 30, p.Child("timeoutSeconds"), *hook.TimeoutSeconds, "the timeout value must be between 1 and 30 seconds")
		f.selector(p.Child("namespaceSelector"), hook.NamespaceSelector)
		f.selector(p.Child("objectSelector"), hook.ObjectSelector)
		validateWebhookClient(f, p.Child("clientConfig"), hook.ClientConfig)
		validateReviewVersions(f, p.Child("admissionReviewVersions"), hook.AdmissionReviewVersions)
		unique(f, p.Child("name"), names, hook.Name)
	}
}

func validateReviewVersions(f *fieldErrors, p *field.Path, versions []string) {
	if f.require(len(versions) > 0, p, "must specify one of v1, v1beta1") {
		f.invalidIf(!slices.Contains(versions, "v1") && !slices.Contains(versions, "v1beta1"), p, versions, "must include at least one of v1, v1beta1")
	}
	for i, v := range versions {
		f.invalidIf(slices.Contains(versions[:i], v), p.Index(i), v, "duplicate version")
		f.given(p.Index(i), &v, utilvalidation.IsDNS1035Label)
	}
}

func validateWebhookClient(f *fieldErrors, p *field.Path, client admissionv1.WebhookClientConfig) {
	switch svc := client.Service; {
	case (client.URL == nil) == (svc == nil):
		f.require(false, p, "exactly one of url or service is required")
	case svc != nil:
		f.add(webhook.ValidateWebhookService(p.Child("service"), svc.Namespace, svc.Name, svc.Path, *svc.Port)...)
	default:
		f.add(webhook.ValidateWebhookURL(p.Child("url"), *client.URL, true)...)
	}
}

func validateCompilation(f *fieldErrors, p *field.Path, result plugincel.CompilationResult) {
	if text := result.ExpressionAccessor.GetExpression(); f.require(strings.TrimSpace(text) != "", p) && result.Error != nil {
		f.invalid(p, text, result.Error.Detail)
	}
}

func defaultPolicy(given *admissionv1.ValidatingAdmissionPolicy) {
	fillPtr(&given.Spec.FailurePolicy, admissionv1.Fail)
	defaultMatch(given.Spec.MatchConstraints)
}

func defaultPolicyBinding(binding *admissionv1.ValidatingAdmissionPolicyBinding) {
	defaultMatch(binding.Spec.MatchResources)
}

func defaultMatch(match *admissionv1.MatchResources) {
	if match == nil {
		return
	}
	fillPtr(&match.MatchPolicy, admissionv1.Equivalent)
	fillPtr(&match.NamespaceSelector, metav1.LabelSelector{})
	fillPtr(&match.ObjectSelector, metav1.LabelSelector{})
	for _, rules := range [][]admissionv1.NamedRuleWithOperations{match.ResourceRules, match.ExcludeResourceRules} {
		for i := range rules {
			fillPtr(&rules[i].Scope, admissionv1.AllScopes)
		}
	}
}

func validatePolicy(f *fieldErrors, given, _ *admissionv1.ValidatingAdmissionPolicy) {
	spec := &given.Spec
	oneOf(f, specPath.Child("failurePolicy"), *spec.FailurePolicy, admissionv1.Fail, admissionv1.Ignore)
	if kind := spec.ParamKind; kind != nil {
		validateParamKind(f, specPath.Child("paramKind"), kind)
	}
	if p := specPath.Child("matchConstraints"); f.require(spec.MatchConstraints != nil, p) {
		validateMatchResources(f, p, spec.MatchConstraints)
		f.require(len(spec.MatchConstraints.ResourceRules) > 0, p.Child("resourceRules"))
	}
	for _, list := range []string{"validations", "auditAnnotations"} {
		f.require(len(spec.Validations)+len(spec.AuditAnnotations) > 0, specPath.Child(list), "validations or auditAnnotations must contain at least one item")
	}

	compiler, err := plugincel.NewCompositedCompiler(policy.Environment())
	utilruntime.Must(err)
	declared := plugincel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	compile := func(p *field.Path, text string, returns ...*cel.Type) {
		validateCompilation(f, p, compiler.CompileCELExpression(policy.Expression{Text: text, Returns: returns}, declared, environment.StoredExpressions))
	}
	for i, v := range spec.Variables {
		at := specPath.Child("variables").Index(i)
		if f.require(v.Name != "", at.Child("name")) {
			f.invalidIf(len(content.IsCIdentifier(v.Name)) > 0, at.Child("name"), v.Name, "name is not a valid CEL identifier")
		}
		validateCompilation(f, at.Child("expression"), compiler.CompileAndStoreVariable(policy.Expression{Name: v.Name, Text: v.Expression, Returns: []*cel.Type{cel.AnyType, cel.DynType}}, declared, environment.StoredExpressions))
	}
	validateMatchConditions(f, specPath.Child("matchConditions"), spec.MatchConditions, compile)
	for i, v := range spec.Validations {
		at := specPath.Child("validations").Index(i)
		compile(at.Child("expression"), v.Expression, cel.BoolType)
		if v.MessageExpression != "" {
			compile(at.Child("messageExpression"), v.MessageExpression, cel.StringType)
		}
		f.invalidIf(strings.Contains(strings.TrimSpace(v.Message), "\n"), at.Child("message"), v.Message, "message must not contain line breaks")
		if v.Reason != nil {
			oneOf(f, at.Child("reason"), *v.Reason, metav1.StatusReasonForbidden, metav1.StatusReasonInvalid, metav1.StatusReasonRequestEntityTooLarge)
		}
	}
	keys := map[string]bool{}
	for i, a := range spec.AuditAnnotations {
		at := specPath.Child("auditAnnotations").Index(i)
		f.labels(at.Child("key"), map[string]string{a.Key: ""})
		unique(f, at.Child("key"), keys, a.Key)
		compile(at.Child("valueExpression"), a.ValueExpression, cel.StringType, cel.NullType)
	}
}

func validateParamKind(f *fieldErrors, p *field.Path, kind *admissionv1.ParamKind) {
	if at := p.Child("apiVersion"); f.require(kind.APIVersion != "", at) {
		gv, _ := schema.ParseGroupVersion(kind.APIVersion) // one that does not parse has no version
		f.optional(at, &gv.Group, utilvalidation.IsDNS1123Subdomain)
		f.given(at, &gv.Version, utilvalidation.IsDNS1035Label)
	}
	if f.require(kind.Kind != "", p.Child("kind")) {
		f.given(p.Child("kind"), new(strings.ToLower(kind.Kind)), utilvalidation.IsDNS1035Label)
	}
}

func validateNamedRule(f *fieldErrors, p *field.Path, rule admissionv1.NamedRuleWithOperations) {
	validateAdmissionRule(f, p, rule.RuleWithOperations)
	seen := map[string]bool{}
	for i, name := range rule.ResourceNames {
		f.given(p.Child("resourceNames").Index(i), &name, content.IsPathSegmentName)
		unique(f, p.Child("resourceNames").Index(i), seen, name)
	}
}

func validateMatchConditions(f *fieldErrors, p *field.Path, conditions []admissionv1.MatchCondition, compile func(*field.Path, string, ...*cel.Type)) {
	f.atMost(p, len(conditions), 64)
	names := map[string]bool{}
	for i, condition := range conditions {
		compile(p.Index(i).Child("expression"), condition.Expression, cel.BoolType)
		if at := p.Index(i).Child("name"); f.require(condition.Name != "", at) {
			f.labels(at, map[string]string{condition.Name: ""})
			unique(f, at, names, condition.Name)
		}
	}
}

func validateMatchResources(f *fieldErrors, p *field.Path, match *admissionv1.MatchResources) {
	oneOf(f, p.Child("matchPolicy"), *match.MatchPolicy, admissionv1.Equivalent, admissionv1.Exact)
	f.selector(p.Child("namespaceSelector"), match.NamespaceSelector)
	f.selector(p.Child("objectSelector"), match.ObjectSelector)
	for i, rule := range match.ResourceRules {
		validateNamedRule(f, p.Child("resourceRules").Index(i), rule)
	}
	for i, rule := range match.ExcludeResourceRules {
		validateNamedRule(f, p.Child("excludeResourceRules").Index(i), rule)
	}
}

func validatePolicyBinding(f *fieldErrors, binding, _ *admissionv1.ValidatingAdmissionPolicyBinding) {
	spec, actions := &binding.Spec, specPath.Child("validationActions")
	if f.require(spec.PolicyName != "", specPath.Child("policyName")) {
		f.given(specPath.Child("policyName"), &spec.PolicyName, utilvalidation.IsDNS1123Subdomain)
	}
	if ref, p := spec.ParamRef, specPath.Child("paramRef"); ref != nil {
		f.forbidIf(ref.Name != "" && ref.Selector != nil, p.Child("name"), "name and selector are mutually exclusive")
		f.forbidIf(ref.Name != "" && ref.Selector != nil, p.Child("selector"), "name and selector are mutually exclusive")
		f.require(ref.Name != "" || ref.Selector != nil, p, "one of name or selector must be specified")
		f.selector(p.Child("selector"), ref.Selector)
		f.optional(p.Child("name"), &ref.Name, content.IsPathSegmentName)
		if f.require(ref.ParameterNotFoundAction != nil, p.Child("parameterNotFoundAction")) {
			oneOf(f, p.Child("parameterNotFoundAction"), *ref.ParameterNotFoundAction, admissionv1.DenyAction, admissionv1.AllowAction)
		}
	}
	if spec.MatchResources != nil {
		validateMatchResources(f, specPath.Child("matchResources"), spec.MatchResources)
	}
	f.require(len(spec.ValidationActions) > 0, actions, "at least one validation action is required")
	seen := map[admissionv1.ValidationAction]bool{}
	for i, action := range spec.ValidationActions {
		oneOf(f, actions.Index(i), action, admissionv1.Audit, admissionv1.Deny, admissionv1.Warn)
		unique(f, actions.Index(i), seen, action)
	}
	f.invalidIf(seen[admissionv1.Deny] && seen[admissionv1.Warn], actions, spec.ValidationActions, "must not contain both Deny and Warn")
}

// validateAdmissionRule checks which requests a webhook or a policy is for.
func validateAdmissionRule(f *fieldErrors, p *field.Path, rule admissionv1.RuleWithOperations) {
	f.require(len(rule.Operations) > 0, p.Child("operations"))
	for i, operation := range rule.Operations {
		oneOf(f, p.Child("operations").Index(i), operation, admissionv1.OperationAll, admissionv1.Connect, admissionv1.Create, admissionv1.Delete, admissionv1.Update)
	}
	loneWildcard(f, p.Child("operations"), rule.Operations)
	f.require(len(rule.APIGroups) > 0, p.Child("apiGroups"))
	loneWildcard(f, p.Child("apiGroups"), rule.APIGroups)
	f.require(len(rule.APIVersions) > 0, p.Child("apiVersions"))
	loneWildcard(f, p.Child("apiVersions"), rule.APIVersions)
	for i, version := range rule.APIVersions {
		f.require(version != "", p.Child("apiVersions").Index(i))
	}
	f.require(len(rule.Resources) > 0, p.Child("resources"))
	for i, name := range rule.Resources {
		f.require(name != "", p.Child("resources").Index(i))
		covered := slices.Contains(rule.Resources, "*/*") && len(rule.Resources) > 1 || slices.Contains(rule.Resources, "*") && name != "*" && name != "" && !strings.Contains(name, "/")
		f.invalidIf(covered, p.Child("resources"), rule.Resources, "if a wildcard is present, must not specify resources that it covers")
	}
	oneOf(f, p.Child("scope"), *rule.Scope, admissionv1.AllScopes, admissionv1.ClusterScope, admissionv1.NamespacedScope)
}

func loneWildcard[T ~string](f *fieldErrors, p *field.Path, values []T) {
	f.invalidIf(len(values) > 1 && slices.Contains(values, "*"), p, values, "if '*' is present, must not specify other values")
}
