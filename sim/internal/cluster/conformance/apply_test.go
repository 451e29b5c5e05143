//go:build envtest

package conformance

import "time"

func (s subject) apply(c *pair, want int, query, content string) *reply {
	c.t.Helper()
	return c.do(want, "APPLY", s.path+"/a?fieldManager="+query, s.object("name: a", content))
}

func init() {
	addBoth("apply: creates and changes", func(c *pair, s subject) {
		s.apply(c, 201, "m", s.one)
		s.apply(c, 200, "m", s.one)
		s.apply(c, 200, "m", s.two)
	})
	addBoth("apply: takes away what it no longer says", func(c *pair, s subject) {
		s.apply(c, 201, "m", s.one)
		s.apply(c, 200, "m", "")
	})
	addBoth("apply: conflicts with another applier", func(c *pair, s subject) {
		s.apply(c, 201, "m", s.one)
		s.apply(c, 409, "other", s.two)
		s.apply(c, 200, "other&force=true", s.two)
	})
	addBoth("apply: conflicts with an updater", func(c *pair, s subject) {
		s.create(c, "name: a")
		s.apply(c, 409, "m", s.two)
	})
	addBoth("apply: shares an equal value", func(c *pair, s subject) {
		s.apply(c, 201, "m", s.one)
		s.apply(c, 200, "other", s.one)
		s.apply(c, 200, "m", "")
	})
	addBoth("apply: loses a field to an update", func(c *pair, s subject) {
		s.apply(c, 201, "m", s.one)
		c.do(200, "MERGE", s.path+"/a", "{"+s.two+"}")
	})
	addBoth("apply: without a manager", func(c *pair, s subject) { s.apply(c, 422, "", s.one) })
	addBoth("apply: as a dry run", func(c *pair, s subject) { s.apply(c, 201, "m&dryRun=All", s.one) })
	addBoth("apply: with an unknown field", func(c *pair, s subject) { s.apply(c, 500, "m", "other: 1") })
	addBoth("apply: without a kind", func(c *pair, s subject) {
		c.do(400, "APPLY", s.path+"/a?fieldManager=m", "{metadata: {name: a}}")
	})
	addBoth("apply: without a name", func(c *pair, s subject) {
		c.do(400, "APPLY", s.path+"/a?fieldManager=m", s.object("", s.one))
	})
	addBoth("apply: with managedFields", func(c *pair, s subject) {
		c.do(400, "APPLY", s.path+"/a?fieldManager=m", s.create(c, "name: a").String())
	})
	addBoth("apply: with a UID or an old version", func(c *pair, s subject) {
		c.do(409, "APPLY", s.path+"/a?fieldManager=m", s.object("name: a, uid: u", s.one))
		made := s.apply(c, 201, "m", s.one)
		s.apply(c, 200, "m", s.two)
		c.do(409, "APPLY", s.path+"/a?fieldManager=m", s.object(version(made), s.one))
	})
	addBoth("apply: with a version to an absent object", func(c *pair, s subject) {
		c.do(201, "APPLY", s.path+"/a?fieldManager=m", s.object("name: a, resourceVersion: '5'", s.one))
	})
	addBoth("apply: after managedFields were cleared", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(200, "MERGE", s.path+"/a", "{metadata: {managedFields: [{}]}}")
		s.apply(c, 409, "m", s.two)
		s.apply(c, 200, "m", s.one)
	})
	addBoth("apply: merges finalizers and owners", func(c *pair, s subject) {
		for _, m := range []string{"m", "other"} {
			c.do(0, "APPLY", s.path+"/a?fieldManager="+m, s.object("name: a, finalizers: [x.io/"+m+"], ownerReferences: [{apiVersion: v1, kind: Pod, name: p, uid: "+m+"}]", s.one))
		}
		s.apply(c, 200, "m", s.one)
	})
	widget := subjects[1]
	for _, list := range []struct {
		name, first, second string
		want                int
	}{
		{"a keyed list", "parts: [{name: a}]", "parts: [{name: b, weight: 2}]", 200},
		{"a set", "zones: [a]", "zones: [b]", 200},
		{"an atomic list", "args: [a]", "args: [b]", 409},
		{"a map", "tags: {a: x}", "tags: {b: x}", 200},
		{"an atomic map", "pinned: {a: x}", "pinned: {b: x}", 409},
		{"unknown fields", "extra: {a: {b: 1}}", "extra: {a: {c: 2}}", 200},
		{"an embedded object", "template: {apiVersion: v1, kind: Pod, metadata: {finalizers: [x.io/a]}}", "template: {apiVersion: v1, kind: Pod, metadata: {finalizers: [x.io/b]}}", 200},
	} {
		add("apply: by two managers to "+list.name, func(c *pair) {
			widget.apply(c, 201, "m", "spec: {"+list.first+"}")
			widget.apply(c, list.want, "other", "spec: {"+list.second+"}")
			widget.apply(c, 200, "m", "spec: {size: 1}")
		})
	}
	add("apply: of empty metadata makes the next write count", func(c *pair) {
		untidy := widget.object("name: a, labels: {}", widget.one)
		c.do(201, "APPLY", widgets+"/a?fieldManager=m", untidy)
		time.Sleep(time.Second) // a new time in managedFields is all that changes
		c.do(200, "APPLY", widgets+"/a?fieldManager=m", untidy)
		c.do(200, "MERGE", widgets+"/a", "{}")
	})
	add("apply: of a null", func(c *pair) { widget.apply(c, 422, "m", "spec: {size: null}") })
	add("apply: of a doubled key", func(c *pair) { widget.apply(c, 500, "m", "spec: {parts: [{name: a}, {name: a}]}") })
	add("apply: of a Deployment, twice", func(c *pair) {
		c.do(201, "APPLY", deployments+"/a?fieldManager=m", aDeployment)
		c.do(200, "APPLY", deployments+"/a?fieldManager=m", aDeployment)
	})
	add("apply: to a kind without a schema", func(c *pair) {
		c.do(201, "APPLY", notes+"/a?fieldManager=m", "{"+noteKind+", metadata: {name: a}, spec: {a: [1], b: {c: 1}}}")
		c.do(409, "APPLY", notes+"/a?fieldManager=other", "{"+noteKind+", metadata: {name: a}, spec: {a: [2], b: {c: 2}}}")
	})
}
