//go:build envtest

package conformance

import "strings"

const (
	operator       = "system:serviceaccount:$ns:operator"
	accessGroup    = "/apis/rbac.authorization.k8s.io/v1/namespaces/$ns"
	accessReviews  = "/apis/authorization.k8s.io/v1"
	operatorTokens = namespace + "/serviceaccounts/operator/token"
	onConfigMaps   = "apiGroups: [''], resources: [configmaps]"
)

// allowOperator gives the ServiceAccount operator some rules, and waits until they count.
func allowOperator(c *pair, rules string) {
	c.t.Helper()
	c.do(201, "POST", namespace+"/serviceaccounts", "{metadata: {name: operator}}")
	c.do(201, "POST", accessGroup+"/roles", "{metadata: {name: r}, rules: [{apiGroups: [''], resources: [endpoints], verbs: [get]}, "+rules+"]}")
	c.do(201, "POST", accessGroup+"/rolebindings", "{metadata: {name: b}, roleRef: {kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: operator}]}")
	c.anyMessage = true // Endpoints are deprecated
	c.eventually(404, "GET", namespace+"/endpoints/a", "", as(operator))
	c.anyMessage = false
}

// unkept is what the simulator leaves out of reviews and token requests.
var unkept = []string{"metadata.managedFields", "metadata.uid", "status.reason", "status.user.uid", "status.user.extra"}

func bearing(token *reply) option { return header("Authorization", "Bearer "+token.at("status.token")) }

func init() {
	add("access: is refused in the real words", func(c *pair) {
		c.do(403, "GET", configMaps, "", as(operator))
		c.do(403, "POST", widgets, aWidget, as(operator))
		c.do(403, "MERGE", widgets+"/a/status", "{}", as(operator))
		c.do(403, "GET", regions+"?watch=1", "", as("someone"))
		c.do(403, "GET", namespace, "", as("someone"))
		c.do(403, "GET", "/apis/absent.io/v1/things", "", as("someone"))
		c.do(200, "GET", "/apis/test.ctrlsim.dev", "", as("someone"))
	})
	add("access: to create is needed by an apply that creates", func(c *pair) {
		allowOperator(c, "{"+onConfigMaps+", verbs: [patch]}")
		c.do(403, "APPLY", configMaps+"/a?fieldManager=m", subjects[0].object("name: a", ""), as(operator))
	})
	add("access: by name", func(c *pair) {
		allowOperator(c, "{"+onConfigMaps+", verbs: [list, create], resourceNames: [a]}")
		c.do(200, "GET", configMaps+"?fieldSelector=metadata.name=a", "", as(operator))
		c.do(403, "GET", configMaps, "", as(operator))
		c.do(403, "POST", configMaps, "{metadata: {name: a}}", as(operator))
	})
	add("access: cannot be granted beyond one's own", func(c *pair) {
		allowOperator(c, "{apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [create]}, {"+onConfigMaps+", verbs: [get]}")
		c.do(201, "POST", accessGroup+"/roles", "{metadata: {name: a}, rules: [{"+onConfigMaps+", verbs: [get]}]}", as(operator))
		c.do(403, "POST", accessGroup+"/roles", "{metadata: {name: b}, rules: [{"+onConfigMaps+", verbs: [get, list, watch]}]}", as(operator))
		c.do(404, "POST", accessGroup+"/rolebindings", "{metadata: {name: c}, roleRef: {kind: Role, name: absent}}", as(operator))
		c.do(201, "POST", accessGroup+"/rolebindings", "{metadata: {name: c}, roleRef: {kind: Role, name: r}}", as(operator))
	})
	const owned = "ownerReferences: [{apiVersion: v1, kind: Secret, name: s, uid: u, blockOwnerDeletion: true}]"
	add("owners: are blocked only with access to their finalizers", func(c *pair) {
		allowOperator(c, "{"+onConfigMaps+", verbs: [create]}, {apiGroups: [''], resources: [pods/finalizers], verbs: [update]}")
		c.do(403, "POST", configMaps, "{metadata: {name: a, "+owned+"}}", as(operator))
		c.do(201, "POST", configMaps, "{metadata: {name: a, "+strings.Replace(owned, "Secret", "Pod", 1)+"}}", as(operator))
		c.do(201, "POST", configMaps, "{metadata: {name: b, "+strings.Replace(owned, "true", "false", 1)+"}}", as(operator))
	})
	add("owners: are changed only with access to delete", func(c *pair) {
		allowOperator(c, "{"+onConfigMaps+", verbs: [patch]}")
		subjects[0].create(c, "name: a")
		c.do(403, "MERGE", configMaps+"/a", "{metadata: {"+owned+"}}", as(operator))
	})
	add("impersonation: shows in a self review", func(c *pair) {
		const self = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
		c.do(201, "POST", self, "{}", as(operator))
		c.do(201, "POST", self, "{}", as("someone"), header("Impersonate-Group", "a", "b"))
	})
	add("token: stands for its ServiceAccount", func(c *pair) {
		c.ignored = unkept
		allowOperator(c, "{"+onConfigMaps+", verbs: [list]}")
		token := c.do(201, "POST", operatorTokens, "{}")
		c.do(200, "GET", configMaps, "", bearing(token))
		c.do(403, "GET", secrets, "", bearing(token))
		c.do(403, "GET", configMaps, "", bearing(token), as("someone"))
	})
	add("token: for another audience is refused", func(c *pair) {
		c.ignored = unkept
		allowOperator(c, "")
		c.do(401, "GET", configMaps, "", bearing(c.do(201, "POST", operatorTokens, "{spec: {audiences: [vault], expirationSeconds: 600}}")))
		c.do(401, "GET", configMaps, "", header("Authorization", "Bearer made-up"))
	})
	add("token: needs an account and ten minutes", func(c *pair) {
		c.do(404, "POST", operatorTokens, "{}")
		allowOperator(c, "")
		c.do(422, "POST", operatorTokens, "{spec: {expirationSeconds: 60}}")
		c.do(404, "POST", operatorTokens, "{spec: {boundObjectRef: {apiVersion: v1, kind: Secret, name: absent}}}")
	})
	add("review: of a token", func(c *pair) {
		c.ignored = unkept
		const tokenReviews = "/apis/authentication.k8s.io/v1/tokenreviews"
		allowOperator(c, "")
		c.do(201, "POST", tokenReviews, "{spec: {token: "+c.do(201, "POST", operatorTokens, "{}").at("status.token")+"}}")
		c.do(201, "POST", tokenReviews, "{spec: {token: made-up}}")
	})
	add("review: of access", func(c *pair) {
		c.ignored = unkept
		allowOperator(c, "{"+onConfigMaps+", verbs: [list]}")
		for _, verb := range []string{"list", "delete"} {
			asked := "resourceAttributes: {namespace: $ns, resource: configmaps, verb: " + verb + "}"
			c.do(201, "POST", accessReviews+"/selfsubjectaccessreviews", "{spec: {"+asked+"}}", as(operator))
			c.do(201, "POST", accessReviews+"/subjectaccessreviews", "{spec: {user: '"+operator+"', "+asked+"}}")
			c.do(201, "POST", accessReviews+"/namespaces/$ns/localsubjectaccessreviews", "{spec: {user: '"+operator+"', "+asked+"}}")
		}
		c.do(422, "POST", accessReviews+"/selfsubjectaccessreviews", "{spec: {}}")
	})
	add("review: in every field", func(c *pair) {
		allowOperator(c, "")
		c.do(201, "POST", accessReviews+"/selfsubjectaccessreviews", "{spec: {resourceAttributes: {namespace: $ns, resource: endpoints, verb: get}}}", as(operator))
	}).differs = "The answer to a review or a token request has no `managedFields` or UID, no `status.reason` when it allows, and no UID or `extra` for a user."
}
