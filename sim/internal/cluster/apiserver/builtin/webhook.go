package builtin

import (
	"sync"

	"github.com/google/cel-go/cel"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/apiserver/pkg/util/webhook"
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
	}
	f.webhooks(hooks)
}

func validateValidatingWebhooks(f *fieldErrors, config, _ *admissionv1.ValidatingWebhookConfiguration) {
	f.webhooks(config.Webhooks)
}

var conditionCompiler = sync.OnceValue(func() plugincel.Compiler { return plugincel.NewCompiler(celEnvironment()) })

func (f *fieldErrors) webhooks(hooks []admissionv1.ValidatingWebhook) {
	names := map[string]bool{}
	for i, hook := range hooks {
		p := field.NewPath("webhooks").Index(i)
		f.add(utilvalidation.IsFullyQualifiedName(p.Child("name"), hook.Name)...)
		for j, rule := range hook.Rules {
			f.admissionRule(p.Child("rules").Index(j), rule)
		}
		f.matchConditions(p.Child("matchConditions"), hook.MatchConditions, func(at *field.Path, text string, returns ...*cel.Type) {
			f.compiled(at, conditionCompiler().CompileCELExpression(expression{text: text, returns: returns},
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
		f.webhookClient(p.Child("clientConfig"), hook.ClientConfig)
		f.require(len(hook.AdmissionReviewVersions) > 0, p.Child("admissionReviewVersions"), "must specify one of v1, v1beta1")
		unique(f, p.Child("name"), names, hook.Name)
	}
}

func (f *fieldErrors) webhookClient(p *field.Path, client admissionv1.WebhookClientConfig) {
	switch svc := client.Service; {
	case (client.URL == nil) == (svc == nil):
		f.require(false, p, "exactly one of url or service is required")
	case svc != nil:
		f.add(webhook.ValidateWebhookService(p.Child("service"), svc.Namespace, svc.Name, svc.Path, *svc.Port)...)
	default:
		f.add(webhook.ValidateWebhookURL(p.Child("url"), *client.URL, true)...)
	}
}
