//go:build envtest

package conformance

const (
	policies       = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies"
	policyBindings = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings"
	ofThisCase     = "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ns}}"
	onSecrets      = "resourceRules: [{apiGroups: [''], apiVersions: [v1], resources: [secrets], operations: ['*']}]"
)

// installPolicy binds a policy for the case's namespace, and waits until the real server obeys it.
func installPolicy(c *pair, match, spec, binding string) {
	c.t.Helper()
	install := func(name, match, spec, binding string) {
		c.do(201, "POST", policies, "{metadata: {name: "+name+"}, spec: {matchConstraints: {"+ofThisCase+", "+match+"}, "+spec+"}}")
		c.do(201, "POST", policyBindings, "{metadata: {name: "+name+"}, spec: {policyName: "+name+", "+binding+"}}")
	}
	install("$ns", match, spec, binding)
	install("$ns-sentinel", "resourceRules: [{apiGroups: [coordination.k8s.io], apiVersions: [v1], resources: [leases], operations: [CREATE]}]",
		"validations: [{expression: 'false'}]", "validationActions: [Deny]")
	c.eventually(422, "POST", leases+"?dryRun=All", "{metadata: {name: a}}")
	c.everyWord = true
}

func init() {
	const deny = "validationActions: [Deny]"
	named := func(name string) string { return "{metadata: {name: " + name + "}}" }
	add("policy: denies with each sort of message and reason", func(c *pair) {
		installPolicy(c, onSecrets, `variables: [{name: name, expression: "object == null ? 'deleted' : object.metadata.name"}], validations: [
		  {expression: "variables.name != 'a'"}, {expression: "variables.name != 'b'", message: not b, reason: Forbidden},
		  {expression: "variables.name != 'c'", messageExpression: "'not in ' + namespaceObject.metadata.name", message: unused},
		  {expression: "variables.name != 'd'", messageExpression: "string(object.absent)", message: instead, reason: RequestEntityTooLarge},
		  {expression: "variables.name != 'e' || object.absent"},
		  {expression: "oldObject == null || !has(oldObject.metadata.labels)", messageExpression: "request.operation + ' by ' + request.userInfo.username"}]`, deny)
		for name, status := range map[string]int{"a": 422, "b": 403, "c": 422, "d": 413, "e": 422} {
			c.do(status, "POST", secrets, named(name))
		}
		c.do(201, "POST", secrets, named("f"))
		c.do(200, "MERGE", secrets+"/f", "{metadata: {labels: {a: b}}}")
		c.do(422, "MERGE", secrets+"/f", "{metadata: {labels: null}}")
		c.do(422, "DELETE", secrets+"/f", "")
	})
	add("policy: warns, and audits without a word", func(c *pair) {
		installPolicy(c, onSecrets, `validations: [{expression: 'false', message: one}, {expression: 'object.absent == 1'}], auditAnnotations: [{key: a, valueExpression: "object.metadata.name == 'b' ? string(object.absent) : ''"}]`,
			"validationActions: [Warn, Audit]")
		c.do(201, "POST", secrets, named("a"))
		c.do(422, "POST", secrets, named("b"))
	})
	add("policy: may ignore its own errors", func(c *pair) {
		installPolicy(c, onSecrets, `failurePolicy: Ignore, validations: [{expression: 'object.absent == 1'}, {expression: "object.metadata.name != 'b'"}]`, deny)
		c.do(201, "POST", secrets, named("a"))
		c.do(422, "POST", secrets, named("b"))
	})
	add("policy: matches by name, label, condition and version", func(c *pair) {
		installPolicy(c, onSecrets+", excludeResourceRules: [{apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['*'], resourceNames: [a]}]",
			`matchConditions: [{name: a, expression: "object.metadata.name != 'b'"}, {name: b, expression: "authorizer.requestResource.check('get').allowed()"}], validations: [{expression: 'false'}]`,
			deny+", matchResources: {objectSelector: {matchExpressions: [{key: spared, operator: DoesNotExist}]}}")
		c.do(201, "POST", secrets, named("a"))
		c.do(201, "POST", secrets, named("b"))
		c.do(201, "POST", secrets, "{metadata: {name: c, labels: {spared: a}}}")
		c.do(422, "POST", secrets, named("d"))
	})
	add("policy: reads its params", func(c *pair) {
		for _, name := range []string{"a", "b"} {
			c.do(201, "POST", configMaps, "{metadata: {name: "+name+", labels: {rule: x}}, data: {banned: "+name+"}}")
		}
		installPolicy(c, onSecrets, `paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [{expression: "object.metadata.name != params.data.banned", messageExpression: "params.kind + ' ' + params.metadata.name"}]`,
			deny+", paramRef: {selector: {matchLabels: {rule: x}}, parameterNotFoundAction: Deny}")
		c.eventually(422, "POST", secrets+"?dryRun=All", named("b"))
		c.do(201, "POST", secrets, named("c"))
		c.do(200, "DELETE", configMaps+"/a", "")
		c.do(200, "DELETE", configMaps+"/b", "")
		c.eventually(422, "POST", secrets+"?dryRun=All", named("d"))
	})
	add("policy: denies while its paramKind is not served", func(c *pair) {
		installPolicy(c, onSecrets, "paramKind: {apiVersion: absent.example.com/v1, kind: Rule}, validations: [{expression: 'true'}]",
			"validationActions: [Warn], paramRef: {name: a, parameterNotFoundAction: Allow}")
		c.do(422, "POST", secrets, named("a"))
		c.do(200, "DELETE", policies+"/$ns", "") // or the real server would look for that kind again and again
	})
}
