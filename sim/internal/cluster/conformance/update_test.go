//go:build envtest

package conformance

func version(r *reply) string { return "name: a, resourceVersion: " + r.rv() }

func init() {
	addBoth("update: of the present version", func(c *pair, s subject) {
		c.do(200, "PUT", s.path+"/a", s.object(version(s.create(c, "name: a")), s.two))
	})
	addBoth("update: of an old version", func(c *pair, s subject) {
		made := s.create(c, "name: a")
		c.do(200, "PUT", s.path+"/a", s.object(version(made), s.two))
		c.do(409, "PUT", s.path+"/a", s.object(version(made), s.two))
	})
	addBoth("update: without a version", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(s.either(200, 422), "PUT", s.path+"/a", s.object("name: a", s.two))
	})
	addBoth("update: with a version that is no number", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(500, "PUT", s.path+"/a", s.object("name: a, resourceVersion: x", s.two))
	})
	addBoth("update: that changes nothing", func(c *pair, s subject) {
		c.do(200, "PUT", s.path+"/a?fieldManager=other", s.object(version(s.create(c, "name: a")), s.one))
	})
	addBoth("update: of labels alone", func(c *pair, s subject) {
		c.do(200, "PUT", s.path+"/a", s.object(version(s.create(c, "name: a"))+", labels: {a: b}", s.one))
	})
	addBoth("update: of an absent object", func(c *pair, s subject) {
		c.do(404, "PUT", s.path+"/a", s.object("name: a, resourceVersion: '1'", s.one))
	})
	addBoth("update: of an object that has been deleted", func(c *pair, s subject) {
		made := s.create(c, "name: a")
		c.do(200, "DELETE", s.path+"/a", "")
		c.do(404, "PUT", s.path+"/a", made.String())
	})
	addBoth("update: of an object that has been made again", func(c *pair, s subject) {
		made := s.create(c, "name: a")
		c.do(200, "DELETE", s.path+"/a", "")
		s.create(c, "name: a")
		c.do(409, "PUT", s.path+"/a", made.String())
	})
	addBoth("update: under another name", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(400, "PUT", s.path+"/a", s.object("name: b", s.one))
		c.do(400, "PUT", s.path+"/a", s.object("", s.one))
		c.do(400, "PUT", s.path+"/a", s.object("name: a, namespace: other", s.one))
	})
	addBoth("update: of the server's own fields", func(c *pair, s subject) {
		made := s.create(c, "name: a")
		c.do(200, "PUT", s.path+"/a", s.object(version(made)+", generation: 9, creationTimestamp: '2001-01-01T00:00:00Z'", s.one))
		c.do(422, "PUT", s.path+"/a", s.object(version(made)+", deletionTimestamp: '2001-01-01T00:00:00Z'", s.one))
	})
	addBoth("update: as a dry run", func(c *pair, s subject) {
		c.do(200, "PUT", s.path+"/a?dryRun=All", s.object(version(s.create(c, "name: a")), s.two))
	})
	add("update: of a collection", func(c *pair) { c.do(405, "PUT", configMaps, "{metadata: {name: a}}") })
	addBoth("update: that clears managedFields", func(c *pair, s subject) {
		cleared := c.do(200, "PUT", s.path+"/a", s.object(version(s.create(c, "name: a"))+", managedFields: [{}]", s.one))
		c.do(200, "PUT", s.path+"/a", s.object(version(cleared), s.two))
	})
	addBoth("update: by another manager", func(c *pair, s subject) {
		s.create(c, "name: a, labels: {a: b}")
		c.do(200, "MERGE", s.path+"/a", "{"+s.two+"}", header("User-Agent", "operator/v1 (linux)"))
	})
	add("update: creates a Lease", func(c *pair) {
		made := c.do(201, "PUT", leases+"/a", "{metadata: {name: a}, spec: {holderIdentity: one, renewTime: '2001-01-01T00:00:00.123456Z'}}")
		c.do(200, "PUT", leases+"/a", "{metadata: {"+version(made)+"}, spec: {holderIdentity: two}}")
		c.do(409, "PUT", leases+"/a", "{metadata: {"+version(made)+"}, spec: {holderIdentity: three}}")
		c.do(422, "PUT", leases+"/a", "{metadata: {name: a}, spec: {holderIdentity: four}}")
		c.do(200, "DELETE", leases+"/a", "")
		c.do(409, "PUT", leases+"/a", made.String())
	})

	addBoth("patch: merge", func(c *pair, s subject) {
		s.create(c, "name: a, labels: {a: b, c: d}")
		c.do(200, "MERGE", s.path+"/a", "{metadata: {labels: {a: null, e: f}}, "+s.two+"}")
	})
	addBoth("patch: that changes nothing", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(200, "MERGE", s.path+"/a", "{}")
		c.do(200, "JSONPATCH", s.path+"/a", "[]")
	})
	addBoth("patch: with a version", func(c *pair, s subject) {
		made := s.create(c, "name: a")
		c.do(200, "MERGE", s.path+"/a", "{metadata: {"+version(made)+"}, "+s.two+"}")
		c.do(409, "MERGE", s.path+"/a", "{metadata: {"+version(made)+"}, "+s.one+"}")
	})
	addBoth("patch: that takes the version away", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(s.either(200, 422), "MERGE", s.path+"/a", "{metadata: {resourceVersion: null}, "+s.two+"}")
	})
	addBoth("patch: of the name or the UID", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(400, "MERGE", s.path+"/a", "{metadata: {name: b}}")
		c.do(422, "MERGE", s.path+"/a", "{metadata: {uid: other}}")
	})
	addBoth("patch: of an absent object", func(c *pair, s subject) { c.do(404, "MERGE", s.path+"/a", "{}") })
	addBoth("patch: JSON", func(c *pair, s subject) {
		s.create(c, "name: a, finalizers: [x.io/a, x.io/b]")
		c.do(200, "JSONPATCH", s.path+"/a", "[{op: test, path: /metadata/finalizers/0, value: x.io/a}, {op: remove, path: /metadata/finalizers/0}]")
	})
	addBoth("patch: JSON that does not apply", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(422, "JSONPATCH", s.path+"/a", "[{op: test, path: /metadata/name, value: b}]")
		c.do(422, "JSONPATCH", s.path+"/a", "[{op: add, path: /metadata/labels/a, value: b}]")
	})
	addBoth("patch: that is no patch", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.anyMessage = true
		c.do(400, "JSONPATCH", s.path+"/a", "{a: b}")
		c.do(400, "MERGE", s.path+"/a", "[1]")
		c.do(400, "MERGE", s.path+"/a", "", raw("{"))
	})
	addBoth("patch: with a wrong type", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(422, "MERGE", s.path+"/a", "{metadata: {labels: {a: 1}}}")
	})
	addBoth("patch: with an unknown field", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(200, "MERGE", s.path+"/a", "{other: 1}")
		c.do(422, "MERGE", s.path+"/a?fieldValidation=Strict", "{other: 1}")
	})
	addBoth("patch: of an unknown sort", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.anyMessage = true
		c.do(415, "PATCH", s.path+"/a", "{}")
	})
	addBoth("patch: with force", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(422, "MERGE", s.path+"/a?force=true", "{}")
	})
	addBoth("patch: as a dry run", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(200, "MERGE", s.path+"/a?dryRun=All", "{"+s.two+"}")
	})
	addBoth("patch: strategic", func(c *pair, s subject) {
		s.create(c, "name: a, finalizers: [x.io/a]")
		c.do(s.either(200, 415), "STRATEGIC", s.path+"/a", "{metadata: {finalizers: [x.io/b]}}")
	})
	add("patch: strategic merges containers by name", func(c *pair) {
		c.do(201, "POST", deployments, aDeployment)
		c.do(200, "STRATEGIC", deployments+"/a", "{spec: {template: {spec: {containers: [{name: d, image: j}]}}}}")
		c.do(200, "STRATEGIC", deployments+"/a", "{spec: {template: {spec: {containers: [{name: c, $patch: delete}]}}}}")
		c.do(500, "STRATEGIC", deployments+"/a", "{spec: {template: {spec: {containers: [{image: k}]}}}}")
	})
	add("patch: strategic retains keys", func(c *pair) {
		c.do(201, "POST", deployments, aDeployment)
		c.do(422, "STRATEGIC", deployments+"/a", "{spec: {strategy: {type: Recreate}}}")
		c.do(200, "STRATEGIC", deployments+"/a", "{spec: {strategy: {$retainKeys: [type], type: Recreate}}}")
	})
}
