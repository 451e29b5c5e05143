package builtin

import (
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/cel/environment"
)

// expression is one piece of CEL in a policy, as Kubernetes' compiler takes it.
type expression struct {
	name, text string
	returns    []*cel.Type
}

func (e expression) GetName() string          { return e.name }
func (e expression) GetExpression() string    { return e.text }
func (e expression) ReturnTypes() []*cel.Type { return e.returns }

var celEnvironment = sync.OnceValue(func() *environment.EnvSet {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
})

func (f *fieldErrors) compiled(p *field.Path, result plugincel.CompilationResult) {
	if text := result.ExpressionAccessor.GetExpression(); f.require(strings.TrimSpace(text) != "", p) && result.Error != nil {
		f.invalid(p, text, result.Error.Detail)
	}
}

func defaultPolicy(policy *admissionv1.ValidatingAdmissionPolicy) {
	fillPtr(&policy.Spec.FailurePolicy, admissionv1.Fail)
	defaultMatch(policy.Spec.MatchConstraints)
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

func validatePolicy(f *fieldErrors, policy, _ *admissionv1.ValidatingAdmissionPolicy) {
	spec := &policy.Spec
	oneOf(f, specPath.Child("failurePolicy"), *spec.FailurePolicy, admissionv1.Fail, admissionv1.Ignore)
	if kind := spec.ParamKind; kind != nil {
		f.require(kind.APIVersion != "", specPath.Child("paramKind", "apiVersion"))
		f.require(kind.Kind != "", specPath.Child("paramKind", "kind"))
	}
	if p := specPath.Child("matchConstraints"); f.require(spec.MatchConstraints != nil, p) {
		f.match(p, spec.MatchConstraints)
		f.require(len(spec.MatchConstraints.ResourceRules) > 0, p.Child("resourceRules"))
	}
	for _, list := range []string{"validations", "auditAnnotations"} {
		f.require(len(spec.Validations)+len(spec.AuditAnnotations) > 0, specPath.Child(list), "validations or auditAnnotations must contain at least one item")
	}

	compiler, err := plugincel.NewCompositedCompiler(celEnvironment())
	utilruntime.Must(err)
	declared := plugincel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	compile := func(p *field.Path, text string, returns ...*cel.Type) {
		f.compiled(p, compiler.CompileCELExpression(expression{text: text, returns: returns}, declared, environment.StoredExpressions))
	}
	for i, v := range spec.Variables {
		at := specPath.Child("variables").Index(i)
		f.require(v.Name != "", at.Child("name"))
		f.compiled(at.Child("expression"), compiler.CompileAndStoreVariable(expression{v.Name, v.Expression, []*cel.Type{cel.AnyType, cel.DynType}}, declared, environment.StoredExpressions))
	}
	f.matchConditions(specPath.Child("matchConditions"), spec.MatchConditions, compile)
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

func (f *fieldErrors) matchConditions(p *field.Path, conditions []admissionv1.MatchCondition, compile func(*field.Path, string, ...*cel.Type)) {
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

func (f *fieldErrors) match(p *field.Path, match *admissionv1.MatchResources) {
	oneOf(f, p.Child("matchPolicy"), *match.MatchPolicy, admissionv1.Equivalent, admissionv1.Exact)
	f.selector(p.Child("namespaceSelector"), match.NamespaceSelector)
	f.selector(p.Child("objectSelector"), match.ObjectSelector)
	for i, rule := range match.ResourceRules {
		f.admissionRule(p.Child("resourceRules").Index(i), rule.RuleWithOperations)
	}
	for i, rule := range match.ExcludeResourceRules {
		f.admissionRule(p.Child("excludeResourceRules").Index(i), rule.RuleWithOperations)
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
		if f.require(ref.ParameterNotFoundAction != nil, p.Child("parameterNotFoundAction")) {
			oneOf(f, p.Child("parameterNotFoundAction"), *ref.ParameterNotFoundAction, admissionv1.DenyAction, admissionv1.AllowAction)
		}
	}
	if spec.MatchResources != nil {
		f.match(specPath.Child("matchResources"), spec.MatchResources)
	}
	f.require(len(spec.ValidationActions) > 0, actions, "at least one validation action is required")
	seen := map[admissionv1.ValidationAction]bool{}
	for i, action := range spec.ValidationActions {
		oneOf(f, actions.Index(i), action, admissionv1.Audit, admissionv1.Deny, admissionv1.Warn)
		unique(f, actions.Index(i), seen, action)
	}
	f.invalidIf(seen[admissionv1.Deny] && seen[admissionv1.Warn], actions, spec.ValidationActions, "must not contain both Deny and Warn")
}

// admissionRule checks which requests a webhook or a policy is for.
func (f *fieldErrors) admissionRule(p *field.Path, rule admissionv1.RuleWithOperations) {
	f.require(len(rule.Operations) > 0, p.Child("operations"))
	for i, operation := range rule.Operations {
		oneOf(f, p.Child("operations").Index(i), operation, admissionv1.OperationAll, admissionv1.Connect, admissionv1.Create, admissionv1.Delete, admissionv1.Update)
	}
	loneWildcard(f, p.Child("operations"), rule.Operations)
	f.require(len(rule.APIGroups) > 0, p.Child("apiGroups"))
	loneWildcard(f, p.Child("apiGroups"), rule.APIGroups)
	f.require(len(rule.APIVersions) > 0, p.Child("apiVersions"))
	loneWildcard(f, p.Child("apiVersions"), rule.APIVersions)
	f.require(len(rule.Resources) > 0, p.Child("resources"))
	oneOf(f, p.Child("scope"), *rule.Scope, admissionv1.AllScopes, admissionv1.ClusterScope, admissionv1.NamespacedScope)
}

func loneWildcard[T ~string](f *fieldErrors, p *field.Path, values []T) {
	f.invalidIf(len(values) > 1 && slices.Contains(values, "*"), p, values, "if '*' is present, must not specify other values")
}
