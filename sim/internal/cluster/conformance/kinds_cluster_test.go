//go:build envtest

package conformance

import "strings"

func init() {
	const (
		rbacAPI = "rbac.authorization.k8s.io/v1"
		binding = "roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: User, name: $ns}]"
		timed   = "eventTime: '2019-01-01T00:00:00.000000Z', action: a, reason: r, type: Normal, reportingInstance: i, "
		// The hook's rule matches nothing that another case writes.
		hook = "name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: a, name: b}}, " +
			"rules: [{operations: [CREATE], apiGroups: [absent.example.com], apiVersions: [v1], resources: [things]}]"
	)
	badRules := framed("rules: [{%}]", "apiGroups: [''], resources: [pods]", "verbs: [get], resources: [pods]", "verbs: [get], apiGroups: [''], nonResourceURLs: [/a]")
	badSubjects := append(framed("subjects: [{%}]", "kind: Robot, name: a", "kind: User", "kind: ServiceAccount, name: a, namespace: b, apiGroup: rbac.authorization.k8s.io"), "roleRef: {name: null}")
	trials := []kindTrial{
		{
			kind: "Namespace", path: "/api/v1/namespaces", taken: []string{"spec: {finalizers: [example.com/own]}", "metadata: {labels: {kubernetes.io/metadata.name: other}}"},
			changes: []string{"spec: {finalizers: null}", "metadata: {labels: null}"}, statuses: []string{"phase: Active"}, badStatuses: []string{"phase: Terminating"},
			refused: inSpec("finalizers: [no-domain]"),
		},
		{
			kind: "Node", path: "/api/v1/nodes", least: "spec: {podCIDR: 192.0.2.0/24, providerID: a}", taken: []string{"status: {capacity: {cpu: 2}}"},
			refused: inSpec("taints: [{key: a}]", "taints: [{key: 'a b', effect: NoSchedule}]", "taints: [{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoSchedule}]"),
			frozen:  inSpec("providerID: b", "podCIDR: 198.51.100.0/24"), changes: inSpec("unschedulable: true, taints: null"),
		},
		{kind: "ServiceAccount", path: namespace + "/serviceaccounts", taken: []string{"secrets: [{name: a, namespace: b}]"}},
		{kind: "LimitRange", path: namespace + "/limitranges", least: "spec: {limits: [{type: Container, max: {cpu: 1}, min: {memory: 1Mi}}]}",
			refused: inSpec("limits: [{type: Other}]", "limits: [{type: Pod}, {type: Pod}]", "limits: [{type: Pod, min: {cpu: 2}, max: {cpu: 1}}]", "limits: [{type: Pod, default: {cpu: 1}}]",
				"limits: [{type: PersistentVolumeClaim}]", "limits: [{type: Container, default: {cpu: 2}, max: {cpu: 1}}]", "limits: [{type: Pod, maxLimitRequestRatio: {cpu: 500m}}]")},
		{kind: "ResourceQuota", path: namespace + "/resourcequotas", frozen: inSpec("scopes: [BestEffort]"),
			taken: inSpec("hard: {requests.cpu: 500m, count/jobs.batch: 1, requests.example.com/gpu: 1, a.storageclass.storage.k8s.io/requests.storage: 1Gi}",
				"hard: {pods: 1}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [a]}]}"),
			refused: inSpec("hard: {pods: -1}", "hard: {pods: 500m}", "hard: {deployments: 1}", "scopes: [Other]", "scopes: [BestEffort, NotBestEffort]", "hard: {cpu: 1}, scopes: [BestEffort]",
				"scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In}]}")},
		{kind: "Lease", path: leases, refused: inSpec("leaseDurationSeconds: 0", "leaseTransitions: -1"), changes: inSpec("holderIdentity: a")},
		{kind: "RuntimeClass", path: "/apis/node.k8s.io/v1/runtimeclasses", least: "handler: a",
			refused: []string{"handler: A_b", "scheduling: {nodeSelector: {a: 'b c'}}"}, frozen: []string{"handler: b"}},
		{
			kind: "ValidatingAdmissionPolicy", path: "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies",
			least: "spec: {validations: [{expression: 'true'}], matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [absent.example.com], apiVersions: [v1], resources: [things]}]}}",
			taken: inSpec("paramKind: {apiVersion: v1, kind: ConfigMap}, variables: [{name: size, expression: object.spec.size}], " +
				"validations: [{expression: 'variables.size < int(params.data.most)', messageExpression: 'string(variables.size)'}]"),
			refused: inSpec("validations: null", "matchConstraints: null", "validations: [{expression: '1 +'}]", "validations: [{expression: '1'}]", "validations: [{expression: 'params.a == 1'}]",
				"failurePolicy: Other", "matchConditions: [{name: a, expression: unknown}]"),
		},
		{
			kind: "ValidatingAdmissionPolicyBinding", path: "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings",
			least: "spec: {policyName: absent, validationActions: [Warn]}", taken: inSpec("matchResources: {}"),
			refused: inSpec("policyName: null", "validationActions: null", "validationActions: [Deny, Warn]", "paramRef: {name: a}"),
		},
		{
			kind: "FlowSchema", path: "/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas", least: "spec: {priorityLevelConfiguration: {name: absent}}",
			refused: inSpec("priorityLevelConfiguration: null", "matchingPrecedence: 1", "rules: [{}]", "rules: [{subjects: [{kind: User}], resourceRules: [{verbs: [fly]}]}]"),
		},
		{
			kind: "PriorityLevelConfiguration", path: "/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations",
			least:   "spec: {type: Limited, limited: {nominalConcurrencyShares: 0, limitResponse: {type: Queue, queuing: {}}}}",
			refused: inSpec("type: Exempt", "limited: null", "limited: {lendablePercent: 101}", "limited: {limitResponse: {type: Reject}}", "limited: {limitResponse: {queuing: {queues: 2}}}"),
		},
		{
			kind: "PriorityClass", path: "/apis/scheduling.k8s.io/v1/priorityclasses", least: "value: 5",
			refused: []string{"value: 2000000000"}, frozen: []string{"value: 6", "preemptionPolicy: Never"}, changes: []string{"description: a"},
		},
		{
			kind: "Event", path: namespace + "/events", least: "involvedObject: {namespace: $ns}", taken: []string{timed + "reportingComponent: c"},
			refused: []string{"involvedObject: {namespace: other}", "involvedObject: null", timed}, changes: []string{"count: 2, message: m"},
		},
		{
			kind: "Event of events.k8s.io", path: inNamespace("events.k8s.io/v1", "events"), least: timed + "reportingController: c, regarding: {namespace: $ns}",
			refused: []string{"eventTime: null", "action: null", "type: Other", "reportingController: 'a b'", "note: " + strings.Repeat("x", 1025)},
			frozen:  []string{"note: other"}, changes: []string{"series: {count: 2, lastObservedTime: '2019-01-01T00:00:01.000000Z'}"},
		},
		{kind: "Role", path: inNamespace(rbacAPI, "roles"), refused: append(badRules, "rules: [{verbs: [get], nonResourceURLs: [/a]}]")},
		{kind: "ClusterRole", path: "/apis/" + rbacAPI + "/clusterroles", refused: append(badRules, "aggregationRule: {}")},
		{
			kind: "RoleBinding", path: inNamespace(rbacAPI, "rolebindings"), least: binding, taken: []string{"subjects: [{kind: ServiceAccount, name: a}]"},
			refused: badSubjects, frozen: []string{"roleRef: {name: edit}"}, changes: []string{"subjects: null"},
		},
		{
			kind: "ClusterRoleBinding", path: "/apis/" + rbacAPI + "/clusterrolebindings", least: binding,
			refused: append(badSubjects, "subjects: [{kind: ServiceAccount, name: a}]", "roleRef: {kind: Role}"), frozen: []string{"roleRef: {name: edit}"},
		},
	}
	for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
		trials = append(trials, kindTrial{
			kind: kind, path: "/apis/admissionregistration.k8s.io/v1/" + strings.ToLower(kind) + "s", least: "webhooks: [{" + hook + "}]",
			refused: framed("webhooks: [{%}]", "name: a", hook+", timeoutSeconds: 31", hook+", failurePolicy: Other", hook+"}, {"+hook, hook+", matchConditions: [{name: a, expression: '1 +'}]"),
			changes: framed("webhooks: [{%}]", hook, hook+", failurePolicy: Ignore"),
		})
	}
	for _, k := range trials {
		k.add()
	}
	add("kinds: CertificateSigningRequest is validated", func(c *pair) {
		c.do(422, "POST", "/apis/certificates.k8s.io/v1/certificatesigningrequests", "{metadata: {name: $ns}, spec: {request: YQ==, signerName: plain, usages: [other], expirationSeconds: 1}}")
	})
}
