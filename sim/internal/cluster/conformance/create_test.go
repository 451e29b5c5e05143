//go:build envtest

package conformance

import "strings"

// subject is a kind on which the behavior that all kinds share is tried.
type subject struct {
	name, path, kind string
	// one and two are different contents.
	one, two string
}

var subjects = []subject{
	{"built-in", configMaps, configMapKind, "data: {a: one}", "data: {a: two}"},
	{"custom", widgets, widgetKind, "spec: {size: 1}", "spec: {size: 2}"},
}

// object returns a body with the given metadata and content.
func (s subject) object(metadata, content string) string {
	return "{" + s.kind + ", metadata: {" + metadata + "}, " + content + "}"
}

// create makes an object with the first content.
func (s subject) create(c *pair, metadata string) *reply {
	c.t.Helper()
	return c.do(201, "POST", s.path, s.object(metadata, s.one))
}

// either picks the status for this kind, where the two sorts are treated apart.
func (s subject) either(builtin, custom int) int {
	if s.path == widgets {
		return custom
	}
	return builtin
}

// addBoth registers a case once for a built-in kind and once for a custom one.
func addBoth(name string, play func(c *pair, s subject)) {
	for _, s := range subjects {
		add(name+" ("+s.name+")", func(c *pair) { play(c, s) })
	}
}

func init() {
	for name, metadata := range map[string]string{
		"with a name":                  "name: a",
		"with labels and annotations":  "name: a, labels: {x.io/k: v}, annotations: {note: 'ünïcode <&>'}",
		"with a generated name":        "generateName: a-",
		"with a long prefix":           "generateName: " + strings.Repeat("a", 70),
		"with a name and a prefix":     "name: a, generateName: b-",
		"with the server's own fields": "name: a, uid: mine, creationTimestamp: '2001-01-01T00:00:00Z', deletionTimestamp: '2001-01-01T00:00:00Z', deletionGracePeriodSeconds: 3",
		"with a generation":            "name: a, generation: 7",
		"with empty maps and lists":    "name: a, labels: {}, finalizers: [], annotations: null",
		"with an owner twice":          "name: a, ownerReferences: [{apiVersion: v1, kind: Pod, name: p, uid: u}, {apiVersion: v1, kind: Pod, name: p, uid: u}]",
		"with an unknown field":        "name: a, color: red",
	} {
		addBoth("create: "+name, func(c *pair, s subject) { s.create(c, metadata) })
	}
	for name, metadata := range map[string]string{
		"without a name":          "",
		"with a capital letter":   "name: A",
		"with a slash":            "name: a/b",
		"with too long a name":    "name: " + strings.Repeat("a", 254),
		"with a bad label key":    "name: a, labels: {'a b': c}",
		"with too long a label":   "name: a, labels: {a: " + strings.Repeat("b", 64) + "}",
		"with huge annotations":   "name: a, annotations: {a: " + strings.Repeat("b", 256<<10) + "}",
		"with two controllers":    "name: a, ownerReferences: [{apiVersion: v1, kind: Pod, name: p, uid: u, controller: true}, {apiVersion: v1, kind: Pod, name: q, uid: v, controller: true}]",
		"with a bad finalizer":    "name: a, finalizers: ['x/a b']",
		"with both GC finalizers": "name: a, finalizers: [orphan, foregroundDeletion]",
	} {
		addBoth("create: "+name, func(c *pair, s subject) { c.do(422, "POST", s.path, s.object(metadata, s.one)) })
	}
	addBoth("create: with a finalizer that has no domain", func(c *pair, s subject) {
		c.do(s.either(422, 201), "POST", s.path, s.object("name: a, finalizers: [mine, my.io]", s.one))
	})
	addBoth("create: twice", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(409, "POST", s.path, s.object("name: a", s.two))
	})
	addBoth("create: while the old one is being deleted", func(c *pair, s subject) {
		s.create(c, "name: a, finalizers: [x.io/f]")
		c.do(200, "DELETE", s.path+"/a", "")
		c.do(409, "POST", s.path, s.object("name: a", s.two))
	})
	addBoth("create: with a resourceVersion", func(c *pair, s subject) {
		c.do(500, "POST", s.path, s.object("name: a, resourceVersion: '5'", s.one))
	})
	addBoth("create: in another namespace than the path's", func(c *pair, s subject) {
		c.do(400, "POST", s.path, s.object("name: a, namespace: other", s.one))
	})
	addBoth("create: in an absent namespace", func(c *pair, s subject) {
		c.do(404, "POST", strings.Replace(s.path, "$ns", "absent", 1), s.object("name: a", s.one))
	})
	addBoth("create: without a namespace", func(c *pair, s subject) {
		c.do(s.either(405, 404), "POST", strings.Replace(s.path, "namespaces/$ns/", "", 1), s.object("name: a", s.one))
	})
	addBoth("create: as a dry run", func(c *pair, s subject) {
		c.do(201, "POST", s.path+"?dryRun=All", s.object("name: a", s.one))
		c.do(422, "POST", s.path+"?dryRun=Some", s.object("name: a", s.one))
		s.create(c, "name: a")
		c.do(409, "POST", s.path+"?dryRun=All", s.object("name: a", s.one))
	})
	addBoth("create: with field validation", func(c *pair, s subject) {
		c.do(400, "POST", s.path+"?fieldValidation=Strict", s.object("name: a", "other: 1"))
		c.do(201, "POST", s.path+"?fieldValidation=Ignore", s.object("name: b", "other: 1"))
		c.do(201, "POST", s.path+"?fieldValidation=Warn", s.object("name: c", "other: 1"))
		c.do(422, "POST", s.path+"?fieldValidation=Loud", s.object("name: d", s.one))
	})
	addBoth("create: from what is no object", func(c *pair, s subject) {
		c.anyMessage = true
		c.do(400, "POST", s.path, "", raw("{"))
		c.do(400, "POST", s.path, "[1]")
		c.do(400, "POST", s.path, s.object("name: a, labels: {a: 1}", s.one))
	})
	addBoth("create: in an unknown format", func(c *pair, s subject) {
		c.do(415, "POST", s.path, s.object("name: a", s.one), header("Content-Type", "text/plain"))
	})
	addBoth("create: from YAML", func(c *pair, s subject) {
		c.do(201, "POST", s.path, "", raw(s.object("name: a", s.one)), header("Content-Type", "application/yaml"))
	})
	addBoth("create: of another kind", func(c *pair, s subject) {
		c.anyMessage = true
		c.do(400, "POST", s.path, "{apiVersion: v1, kind: Secret, metadata: {name: a}}")
	})
	addBoth("create: past the size of a request", func(c *pair, s subject) {
		c.do(413, "POST", s.path, "", raw(strings.Repeat(" ", 3<<20+1)))
	})
	add("create: past the size of an object", func(c *pair) {
		c.do(500, "POST", notes, "{"+noteKind+", metadata: {name: a}, text: "+strings.Repeat("x", 1600<<10)+"}")
	})
	add("create: without a kind", func(c *pair) {
		c.do(201, "POST", configMaps, "{metadata: {name: a}}")
		c.anyMessage = true
		c.do(400, "POST", widgets, "{metadata: {name: a}}")
	})
	add("create: of a custom kind at another's path", func(c *pair) {
		c.do(422, "POST", widgets, "{"+noteKind+", metadata: {name: a}}")
	})
	add("create: with a doubled field", func(c *pair) {
		c.do(201, "POST", configMaps, "", raw(`{"metadata":{"name":"a"},"data":{"a":"1","a":"2"}}`))
		c.do(201, "POST", widgets, "", raw(`{"apiVersion":"test.ctrlsim.dev/v1","kind":"Widget","metadata":{"name":"a"},"spec":{"size":1,"size":2}}`))
	})
	add("create: with an owner that has no UID", func(c *pair) {
		c.do(422, "POST", configMaps, "{metadata: {name: a, ownerReferences: [{apiVersion: v1, kind: Pod, name: p}]}}")
	}).differs = "Both refuse it as Invalid. The cause is worded by the 1.37 library, which names the index of the reference."
	add("create: outside namespaces", func(c *pair) {
		c.do(201, "POST", regions, "{"+regionKind+", metadata: {name: $ns, namespace: ignored}, spec: {}}")
		c.do(404, "GET", "/apis/test.ctrlsim.dev/v1/namespaces/$ns/regions/$ns", "")
	})
}
