//go:build envtest

package conformance

const (
	disruptionBudgets = "/apis/policy/v1/namespaces/$ns/poddisruptionbudgets"
	anEviction        = "{apiVersion: policy/v1, kind: Eviction, metadata: {name: a}}"
)

// budgetFor covers the pod of runningPod. An empty status is left to a controller that never comes.
func budgetFor(c *pair, name, spec, status string) {
	c.t.Helper()
	c.do(201, "POST", disruptionBudgets, "{metadata: {name: "+name+"}, spec: {minAvailable: 1, selector: {matchLabels: {app: a}}, "+spec+"}}")
	if status != "" {
		c.do(200, "MERGE", disruptionBudgets+"/"+name+"/status", "{status: {observedGeneration: 1, desiredHealthy: 1, "+status+"}}")
	}
}

func init() {
	for _, one := range []struct {
		name, ready, spec, status string
		want                      int
	}{
		{"within its budget", "True", "", "currentHealthy: 3, disruptionsAllowed: 2", 201},
		{"with the last of its budget", "True", "", "currentHealthy: 2, disruptionsAllowed: 1", 201},
		{"over its budget", "True", "", "currentHealthy: 1", 429},
		{"before its budget has a status", "True", "", "", 429},
		{"that is not ready, of a healthy set", "False", "", "currentHealthy: 1", 201},
		{"that is not ready, of an unhealthy set", "False", "", "currentHealthy: 0", 429},
		{"that is not ready, and may always go", "False", "unhealthyPodEvictionPolicy: AlwaysAllow", "currentHealthy: 0", 201},
	} {
		add("eviction: of a pod "+one.name, func(c *pair) {
			runningPod(c, one.ready)
			budgetFor(c, "b", one.spec, one.status)
			c.do(one.want, "POST", pods+"/a/eviction", anEviction)
		})
	}
	add("eviction: of a pod without a budget, twice", func(c *pair) {
		runningPod(c, "True")
		c.do(201, "POST", pods+"/a/eviction", anEviction)
		c.do(201, "POST", pods+"/a/eviction", anEviction)
	})
	add("eviction: of a pod with two budgets", func(c *pair) {
		runningPod(c, "True")
		budgetFor(c, "b", "", "")
		budgetFor(c, "c", "", "")
		c.do(500, "POST", pods+"/a/eviction", anEviction)
	})
	add("eviction: of a pending pod", func(c *pair) {
		c.do(201, "POST", pods, "{metadata: {name: a, labels: {app: a}}, spec: {containers: [{name: c, image: i}]}}")
		budgetFor(c, "b", "", "")
		c.do(201, "POST", pods+"/a/eviction", anEviction)
	})
	add("eviction: of an absent or another pod", func(c *pair) {
		c.do(404, "POST", pods+"/a/eviction", anEviction)
		c.do(400, "POST", pods+"/b/eviction", anEviction)
	})
	add("eviction: as a dry run", func(c *pair) {
		runningPod(c, "True")
		budgetFor(c, "b", "", "currentHealthy: 2, disruptionsAllowed: 1")
		c.do(201, "POST", pods+"/a/eviction?dryRun=All", anEviction)
	})
	add("eviction: with options", func(c *pair) {
		pod := runningPod(c, "True")
		c.do(409, "POST", pods+"/a/eviction", "{metadata: {name: a}, deleteOptions: {preconditions: {uid: other}}}")
		c.do(201, "POST", pods+"/a/eviction", "{metadata: {name: a}, deleteOptions: {gracePeriodSeconds: 0, preconditions: {uid: "+pod.uid()+"}}}")
	})

	const toNode = "{metadata: {name: a, annotations: {by: test}}, target: {kind: Node, name: node}}"
	for name, path := range map[string]string{"subresource": pods + "/a/binding", "resource": namespace + "/bindings"} {
		add("binding: by its "+name, func(c *pair) {
			c.do(404, "POST", path, toNode)
			c.do(201, "POST", pods, "{metadata: {name: a}, spec: {containers: [{name: c, image: i}]}}")
			c.do(201, "POST", path, toNode)
			c.do(409, "POST", path, toNode)
		})
	}
	add("binding: of a gated pod", func(c *pair) {
		c.do(201, "POST", pods, "{metadata: {name: a}, spec: {schedulingGates: [{name: x.io/g}], containers: [{name: c, image: i}]}}")
		c.do(409, "POST", pods+"/a/binding", toNode)
	})
}
