//go:build envtest

package conformance

// runningPod makes the pod a, which is on a node and has the label app=a.
func runningPod(c *pair, ready string) *reply {
	c.t.Helper()
	c.do(201, "POST", pods, "{metadata: {name: a, labels: {app: a}}, spec: {nodeName: node, containers: [{name: c, image: i}]}}")
	return c.do(200, "MERGE", pods+"/a/status", "{status: {phase: Running, conditions: [{type: Ready, status: '"+ready+"'}]}}")
}

func init() {
	addBoth("delete: at once", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(200, "DELETE", s.path+"/a", "")
		c.do(404, "DELETE", s.path+"/a", "")
	})
	addBoth("delete: waits for finalizers", func(c *pair, s subject) {
		s.create(c, "name: a, finalizers: [x.io/a, x.io/b]")
		c.do(200, "DELETE", s.path+"/a", "")
		c.do(200, "DELETE", s.path+"/a", "")
		c.do(200, "MERGE", s.path+"/a", "{metadata: {finalizers: [x.io/b]}}")
		c.do(200, "MERGE", s.path+"/a", "{metadata: {finalizers: []}, "+s.two+"}")
	})
	addBoth("delete: cannot be undone or held up further", func(c *pair, s subject) {
		s.create(c, "name: a, finalizers: [x.io/a]")
		c.do(200, "DELETE", s.path+"/a", "")
		c.do(200, "MERGE", s.path+"/a", "{metadata: {deletionTimestamp: null}}")
		c.do(422, "MERGE", s.path+"/a", "{metadata: {finalizers: [x.io/a, x.io/b]}}")
	})
	for _, policy := range []string{"Orphan", "Foreground", "Background"} {
		addBoth("delete: with the policy "+policy, func(c *pair, s subject) {
			s.create(c, "name: a")
			c.do(200, "DELETE", s.path+"/a", "{propagationPolicy: "+policy+"}")
		})
	}
	addBoth("delete: again with another policy", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(200, "DELETE", s.path+"/a?propagationPolicy=Orphan", "")
		c.do(200, "DELETE", s.path+"/a", "")
		c.do(200, "DELETE", s.path+"/a?propagationPolicy=Foreground", "")
		c.do(200, "DELETE", s.path+"/a?propagationPolicy=Background", "")
	})
	addBoth("delete: with orphanDependents", func(c *pair, s subject) {
		s.create(c, "name: a, finalizers: [x.io/a]")
		c.do(200, "DELETE", s.path+"/a", "{orphanDependents: true}")
		c.do(202, "DELETE", s.path+"/a", "{orphanDependents: false}")
	})
	addBoth("delete: with an unknown policy", func(c *pair, s subject) {
		c.do(422, "DELETE", s.path+"/a", "{propagationPolicy: Sideways}")
	})
	addBoth("delete: with preconditions", func(c *pair, s subject) {
		made := s.create(c, "name: a")
		changed := c.do(200, "MERGE", s.path+"/a", "{"+s.two+"}")
		c.do(409, "DELETE", s.path+"/a", "{preconditions: {uid: other}}")
		c.do(409, "DELETE", s.path+"/a", "{preconditions: {resourceVersion: "+made.rv()+"}}")
		c.do(200, "DELETE", s.path+"/a", "{preconditions: {uid: "+made.uid()+", resourceVersion: "+changed.rv()+"}}")
	})
	addBoth("delete: as a dry run", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(200, "DELETE", s.path+"/a", "{dryRun: [All]}")
		c.do(200, "DELETE", s.path+"/a", "{dryRun: [All], propagationPolicy: Orphan}")
	})
	addBoth("delete: of a collection", func(c *pair, s subject) {
		s.create(c, "name: a, labels: {go: 'yes'}")
		s.create(c, "name: b, labels: {go: 'yes'}, finalizers: [x.io/a]")
		s.create(c, "name: c")
		c.do(200, "DELETE", s.path+"?labelSelector=go", "")
		c.do(200, "DELETE", s.path+"?fieldSelector=metadata.name=c", "{dryRun: [All]}")
	})
	add("delete: of a Job orphans its pods", func(c *pair) {
		const jobs = "/apis/batch/v1/namespaces/$ns/jobs"
		c.do(201, "POST", jobs, "{metadata: {name: a}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}")
		c.do(200, "DELETE", jobs+"/a", "")
	})
	add("delete: of a pod without a node", func(c *pair) {
		c.do(201, "POST", pods, "{metadata: {name: a}, spec: {containers: [{name: c, image: i}]}}")
		c.do(200, "DELETE", pods+"/a", "")
	})
	add("delete: of a pod has a grace period", func(c *pair) {
		runningPod(c, "True")
		c.do(200, "DELETE", pods+"/a", "")
		c.do(200, "DELETE", pods+"/a", "{gracePeriodSeconds: 600}")
		c.do(200, "MERGE", pods+"/a", "{metadata: {labels: {b: c}}}")
		c.do(200, "DELETE", pods+"/a", "{gracePeriodSeconds: 0}")
	})
	add("delete: of a pod can be hastened", func(c *pair) {
		runningPod(c, "True")
		c.do(200, "DELETE", pods+"/a?gracePeriodSeconds=900", "")
		c.do(200, "DELETE", pods+"/a?gracePeriodSeconds=600", "")
	})
	add("delete: of a pod with a finalizer", func(c *pair) {
		runningPod(c, "True")
		c.do(200, "MERGE", pods+"/a", "{metadata: {finalizers: [x.io/a]}}")
		c.do(200, "DELETE", pods+"/a", "")
		c.do(200, "DELETE", pods+"/a", "{gracePeriodSeconds: 0}")
		c.do(200, "MERGE", pods+"/a", "{metadata: {finalizers: null}}")
	})

	add("namespace: goes when it is finalized", func(c *pair) {
		going := c.do(200, "DELETE", namespace, "")
		c.do(200, "DELETE", namespace, "")
		c.do(200, "PUT", namespace+"/finalize", "{metadata: {name: $ns, resourceVersion: "+going.rv()+"}, spec: {finalizers: []}}")
		c.do(404, "GET", namespace, "")
	})
	add("namespace: keeps its finalizer on update", func(c *pair) { c.do(200, "MERGE", namespace, "{spec: {finalizers: []}}") })
	add("namespace: takes nothing new while it goes", func(c *pair) {
		subjects[0].create(c, "name: a")
		c.do(200, "DELETE", namespace, "")
		c.eventually(403, "POST", configMaps+"?dryRun=All", "{metadata: {name: b}}")
		c.do(200, "MERGE", configMaps+"/a", "{data: {b: c}}")
		c.do(200, "DELETE", configMaps+"/a", "")
	})
	add("namespace: default cannot be deleted", func(c *pair) { c.do(403, "DELETE", "/api/v1/namespaces/default", "") })
	add("namespace: cannot be deleted as a collection", func(c *pair) {
		c.do(405, "DELETE", "/api/v1/namespaces?labelSelector=none", "")
	})
}
