package builtin

import (
	"math"
	"regexp"

	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var flowPath = regexp.MustCompile(`^(/[^/* ]+)*(/\*?|/[^/* ]+)$`)

func defaultFlowSchema(schema *flowcontrolv1.FlowSchema) { fill(&schema.Spec.MatchingPrecedence, 1000) }

func validateFlowSchema(f *fieldErrors, schema, _ *flowcontrolv1.FlowSchema) {
	spec := &schema.Spec
	f.invalidIf(spec.MatchingPrecedence < 1 || spec.MatchingPrecedence > 10000 || spec.MatchingPrecedence == 1 && schema.Name != "exempt",
		specPath.Child("matchingPrecedence"), spec.MatchingPrecedence, "must be at most 10000, and above 1 for all but the schema named 'exempt'")
	if method := spec.DistinguisherMethod; method != nil {
		oneOf(f, specPath.Child("distinguisherMethod", "type"), method.Type, flowcontrolv1.FlowDistinguisherMethodByNamespaceType, flowcontrolv1.FlowDistinguisherMethodByUserType)
	}
	f.subdomain(specPath.Child("priorityLevelConfiguration", "name"), spec.PriorityLevelConfiguration.Name)
	listed := func(p *field.Path, values []string) {
		f.require(len(values) > 0, p)
		loneWildcard(f, p, values)
	}
	verbs := func(p *field.Path, values []string) {
		listed(p, values)
		for _, verb := range values {
			oneOf(f, p, verb, "*", "create", "delete", "deletecollection", "get", "list", "patch", "proxy", "update", "watch")
		}
	}
	for i, rule := range spec.Rules {
		p := specPath.Child("rules").Index(i)
		f.require(len(rule.Subjects) > 0, p.Child("subjects"), "subjects must contain at least one value")
		for j, subject := range rule.Subjects {
			validateFlowSubject(f, p.Child("subjects").Index(j), subject)
		}
		f.require(len(rule.ResourceRules)+len(rule.NonResourceRules) > 0, p, "at least one of resourceRules and nonResourceRules has to be non-empty")
		for j, r := range rule.ResourceRules {
			at := p.Child("resourceRules").Index(j)
			verbs(at.Child("verbs"), r.Verbs)
			listed(at.Child("apiGroups"), r.APIGroups)
			listed(at.Child("resources"), r.Resources)
			f.require(r.ClusterScope || len(r.Namespaces) > 0, at.Child("namespaces"), "resource rules that are not cluster scoped must supply at least one namespace")
			for k := 0; k < len(r.Namespaces) && r.Namespaces[k] != "*"; k++ {
				f.given(at.Child("namespaces").Index(k), &r.Namespaces[k], utilvalidation.IsDNS1123Label)
			}
		}
		for j, r := range rule.NonResourceRules {
			verbs(p.Child("nonResourceRules").Index(j).Child("verbs"), r.Verbs)
			listed(p.Child("nonResourceRules").Index(j).Child("nonResourceURLs"), r.NonResourceURLs)
			for k, url := range r.NonResourceURLs {
				f.invalidIf(url != "*" && !flowPath.MatchString(url), p.Child("nonResourceRules").Index(j).Child("nonResourceURLs").Index(k), url, "must start with slash, and may end in /*")
			}
		}
	}
}

func validateFlowSubject(f *fieldErrors, p *field.Path, s flowcontrolv1.Subject) {
	oneOf(f, p.Child("kind"), s.Kind, flowcontrolv1.SubjectKindGroup, flowcontrolv1.SubjectKindServiceAccount, flowcontrolv1.SubjectKindUser)
	member := func(name string, kind flowcontrolv1.SubjectKind, given bool) bool {
		f.forbidIf(given && s.Kind != kind, p.Child(name), name+" is forbidden when subject kind is not '"+string(kind)+"'")
		return s.Kind == kind && f.require(given, p.Child(name))
	}
	if member("serviceAccount", flowcontrolv1.SubjectKindServiceAccount, s.ServiceAccount != nil) {
		if s.ServiceAccount.Name != "*" {
			f.subdomain(p.Child("serviceAccount", "name"), s.ServiceAccount.Name)
		}
		f.label(p.Child("serviceAccount", "namespace"), s.ServiceAccount.Namespace)
	}
	if member("user", flowcontrolv1.SubjectKindUser, s.User != nil) {
		f.require(s.User.Name != "", p.Child("user", "name"))
	}
	if member("group", flowcontrolv1.SubjectKindGroup, s.Group != nil) {
		f.require(s.Group.Name != "", p.Child("group", "name"))
	}
}

func defaultPriorityLevel(level *flowcontrolv1.PriorityLevelConfiguration) {
	if exempt := level.Spec.Exempt; exempt != nil {
		fillPtr(&exempt.NominalConcurrencyShares, 0)
		fillPtr(&exempt.LendablePercent, 0)
	}
	if limited := level.Spec.Limited; limited != nil {
		fillPtr(&limited.NominalConcurrencyShares, 30)
		fillPtr(&limited.LendablePercent, 0)
		if q := limited.LimitResponse.Queuing; q != nil {
			fill(&q.HandSize, 8)
			fill(&q.Queues, 64)
			fill(&q.QueueLengthLimit, 50)
		}
	}
}

func validatePriorityLevel(f *fieldErrors, level, _ *flowcontrolv1.PriorityLevelConfiguration) {
	spec, p := &level.Spec, specPath.Child("limited")
	oneOf(f, specPath.Child("type"), spec.Type, flowcontrolv1.PriorityLevelEnablementExempt, flowcontrolv1.PriorityLevelEnablementLimited)
	exempt := spec.Type == flowcontrolv1.PriorityLevelEnablementExempt
	f.invalidIf(exempt != (level.Name == "exempt"), specPath.Child("type"), spec.Type, "must be 'Exempt' if and only if `name` is 'exempt'")
	f.forbidIf(exempt && spec.Limited != nil, p, "must be nil if the type is not Limited")
	if spec.Type != flowcontrolv1.PriorityLevelEnablementLimited || !f.require(spec.Limited != nil, p, "must not be empty when type is Limited") {
		return
	}
	f.forbidIf(spec.Exempt != nil, specPath.Child("exempt"), "must be nil if the type is Limited")
	limited := spec.Limited
	nonNegative(f, p.Child("nominalConcurrencyShares"), limited.NominalConcurrencyShares)
	nonNegative(f, p.Child("borrowingLimitPercent"), limited.BorrowingLimitPercent)
	f.invalidIf(*limited.LendablePercent < 0 || *limited.LendablePercent > 100, p.Child("lendablePercent"), *limited.LendablePercent, "must be between 0 and 100, inclusive")
	p = p.Child("limitResponse")
	response, q := limited.LimitResponse.Type, limited.LimitResponse.Queuing
	oneOf(f, p.Child("type"), response, flowcontrolv1.LimitResponseTypeQueue, flowcontrolv1.LimitResponseTypeReject)
	p = p.Child("queuing")
	f.forbidIf(response == flowcontrolv1.LimitResponseTypeReject && q != nil, p, "must be nil if limited.limitResponse.type is not Limited")
	if response == flowcontrolv1.LimitResponseTypeQueue && f.require(q != nil, p) {
		f.invalidIf(q.QueueLengthLimit < 1, p.Child("queueLengthLimit"), q.QueueLengthLimit, "must be positive")
		f.invalidIf(q.Queues < 1, p.Child("queues"), q.Queues, "must be positive")
		f.invalidIf(q.HandSize < 1 || q.HandSize > q.Queues, p.Child("handSize"), q.HandSize, "must be positive, and not greater than queues")
		f.invalidIf(math.Ceil(math.Log2(float64(q.Queues))*float64(q.HandSize)) > 60, p.Child("handSize"), q.HandSize, "required entropy bits should not be greater than 60")
	}
}
