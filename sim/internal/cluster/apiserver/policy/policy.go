// Package policy compiles and runs the expressions of a ValidatingAdmissionPolicy, on
// Kubernetes' own CEL environment and cost limits. It knows nothing of bindings or of the
// store. Kubernetes' plugin is not imported, because it links every fake of client-go.
package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"
)

// Expression is one piece of CEL, as Kubernetes' compiler takes it. Only a variable has a Name.
type Expression struct {
	Name, Text string
	Returns    []*cel.Type
}

// GetName implements plugincel.NamedExpressionAccessor.
func (e Expression) GetName() string { return e.Name }

// GetExpression implements plugincel.ExpressionAccessor.
func (e Expression) GetExpression() string { return e.Text }

// ReturnTypes implements plugincel.ExpressionAccessor.
func (e Expression) ReturnTypes() []*cel.Type { return e.Returns }

// Environment returns the CEL libraries of admission.
var Environment = sync.OnceValue(func() *environment.EnvSet {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
})

// Policy is a compiled policy. Runs share it.
type Policy struct {
	spec                               *registrationv1.ValidatingAdmissionPolicySpec
	conditions                         matchconditions.Matcher
	validations, messages, annotations plugincel.ConditionEvaluator
}

// compiled holds policies by their spec, as compiling one costs more than a short run.
var compiled = lru.New(256)

// Compile takes the spec of a stored policy, which must not be modified afterwards.
func Compile(spec *registrationv1.ValidatingAdmissionPolicySpec) *Policy {
	key := spec.String()
	if known, ok := compiled.Get(key); ok {
		return known.(*Policy)
	}
	compiler, err := plugincel.NewCompositedCompiler(Environment())
	utilruntime.Must(err)
	declared := plugincel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	for _, v := range spec.Variables {
		compiler.CompileAndStoreVariable(Expression{v.Name, v.Expression, []*cel.Type{cel.AnyType, cel.DynType}}, declared, environment.StoredExpressions)
	}
	var conditions, validations, annotations []plugincel.ExpressionAccessor
	for _, c := range spec.MatchConditions {
		conditions = append(conditions, new(matchconditions.MatchCondition(c)))
	}
	messages := make([]plugincel.ExpressionAccessor, len(spec.Validations))
	for i, v := range spec.Validations {
		if validations = append(validations, Expression{Text: v.Expression, Returns: []*cel.Type{cel.BoolType}}); v.MessageExpression != "" {
			messages[i] = Expression{Text: v.MessageExpression, Returns: []*cel.Type{cel.StringType}}
		}
	}
	for _, a := range spec.AuditAnnotations {
		annotations = append(annotations, Expression{Text: a.ValueExpression, Returns: []*cel.Type{cel.StringType, cel.NullType}})
	}
	p := &Policy{
		spec:        spec,
		validations: compiler.CompileCondition(validations, declared, environment.StoredExpressions),
		annotations: compiler.CompileCondition(annotations, declared, environment.StoredExpressions),
		messages:    compiler.CompileCondition(messages, plugincel.OptionalVariableDeclarations{HasParams: declared.HasParams}, environment.StoredExpressions),
	}
	if len(conditions) > 0 {
		p.conditions = matchconditions.NewMatcher(compiler.CompileCondition(conditions, declared, environment.StoredExpressions), spec.FailurePolicy, "policy", "validate", "")
	}
	compiled.Add(key, p)
	return p
}

// Input is what a policy's expressions may read.
type Input struct {
	Attributes *admission.VersionedAttributes
	// Resource is the request's, in the version that the policy has matched.
	Resource metav1.GroupVersionResource
	// Params and Namespace may be nil.
	Params     runtime.Object
	Namespace  *corev1.Namespace
	Authorizer authorizer.AuthorizerFunc
}

// Failure is a validation that does not hold, or an error that the policy does not ignore.
type Failure struct {
	Message string
	// Reason may be empty.
	Reason metav1.StatusReason
	// Denies says that the request is denied whatever the binding's actions are.
	Denies bool
}

// Evaluate returns what a policy has against a request.
func (p *Policy) Evaluate(ctx context.Context, in Input) (failures []Failure) {
	if p.conditions != nil {
		if result := p.conditions.Match(ctx, in.Attributes, in.Params, in.Authorizer); result.Error != nil || !result.Matches {
			return p.broken(result.Error, false)
		}
	}
	request := plugincel.CreateAdmissionRequest(in.Attributes.Attributes, in.Resource, metav1.GroupVersionKind(in.Attributes.VersionedKind))
	failures, err := p.validate(ctx, in, request)
	if err != nil {
		return p.broken(err, false)
	}
	results, _, err := p.annotations.ForInput(ctx, in.Attributes, request, plugincel.OptionalVariableBindings{VersionedParams: in.Params}, in.Namespace, celconfig.RuntimeCELCostBudget)
	if err != nil {
		return p.broken(err, false)
	}
	for _, result := range results {
		failures = append(failures, p.broken(result.Error, true)...)
	}
	return failures
}

func (p *Policy) validate(ctx context.Context, in Input, request *admissionv1.AdmissionRequest) (failures []Failure, _ error) {
	namespace := plugincel.CreateNamespaceObject(in.Namespace)
	bound := plugincel.OptionalVariableBindings{VersionedParams: in.Params, Authorizer: in.Authorizer}
	results, budget, err := p.validations.ForInput(ctx, in.Attributes, request, bound, namespace, celconfig.RuntimeCELCostBudget)
	if err != nil {
		return nil, err
	}
	messages, _, err := p.messages.ForInput(ctx, in.Attributes, request, plugincel.OptionalVariableBindings{VersionedParams: in.Params}, namespace, budget)
	for i, result := range results {
		switch v := p.spec.Validations[i]; {
		case result.Error != nil:
			failures = append(failures, p.broken(result.Error, false)...)
		case errors.Is(err, apiservercel.ErrInternal) || errors.Is(err, apiservercel.ErrOutOfBudget):
			failures = append(failures, p.broken(fmt.Errorf("failed messageExpression: %w", err), false)...)
		case result.EvalResult != types.True:
			message := cmp.Or(messageAt(messages, i), strings.TrimSpace(v.Message), "failed expression: "+strings.TrimSpace(v.Expression))
			failures = append(failures, Failure{Message: message, Reason: ptr.Deref(v.Reason, "")})
		}
	}
	return failures, nil
}

// messageAt returns what a messageExpression gave, if that is one line of a fair length.
func messageAt(results []plugincel.EvaluationResult, i int) string {
	if i >= len(results) || results[i].Error != nil || results[i].EvalResult == nil {
		return ""
	}
	text, _ := results[i].EvalResult.Value().(string)
	if text = strings.TrimSpace(text); len(text) > celconfig.MaxEvaluatedMessageExpressionSizeBytes || strings.Contains(text, "\n") {
		return ""
	}
	return text
}

// broken applies the failurePolicy to an error, which may be nil.
func (p *Policy) broken(err error, denies bool) []Failure {
	if err == nil || *p.spec.FailurePolicy == registrationv1.Ignore {
		return nil
	}
	return []Failure{{Message: err.Error(), Denies: denies}}
}
