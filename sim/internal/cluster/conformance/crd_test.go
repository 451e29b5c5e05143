//go:build envtest

package conformance

import "strings"

const (
	thingCRD  = crds + "/things.$ns.ctrlsim.dev"
	things    = "/apis/$ns.ctrlsim.dev/v1/namespaces/$ns/things"
	thingKind = "apiVersion: $ns.ctrlsim.dev/v1, kind: Thing"
)

func thingVersions(properties string) string {
	return "versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {" + properties + "}}}}}}]"
}

func thingDefinition(properties string) string {
	return "{metadata: {name: things.$ns.ctrlsim.dev}, spec: {group: $ns.ctrlsim.dev, scope: Namespaced, names: {kind: Thing, plural: things}, " + thingVersions(properties) + "}}"
}

// installThings is loose because the real server's own controllers write to a CRD.
func installThings(c *pair, properties string) {
	c.t.Helper()
	c.loose = true
	c.do(201, "POST", crds, thingDefinition(properties))
	c.eventually(200, "GET", thingCRD, "")
	c.eventually(200, "GET", things+"?resourceVersion=0", "")
}

func init() {
	for name, spec := range map[string]string{
		"prunes unknown fields":      "size: 1, other: 1, parts: [{name: a, other: 1}]",
		"keeps unknown fields":       "extra: {a: {b: [1, null, 2.5]}}",
		"defaults in lists":          "parts: [{name: a}, {name: b, weight: 0}]",
		"drops or defaults nulls":    "size: null, color: null, note: null",
		"takes an integer or a text": "port: http",
		"keeps large integers":       "limit: 9007199254740993, ratio: 0.1",
		"prunes embedded metadata":   "template: {apiVersion: v1, kind: Pod, metadata: {name: p, other: 1}, spec: {any: 1}}",
	} {
		add("schema: "+name, func(c *pair) { c.do(201, "POST", widgets, subjects[1].object("name: a", "spec: {"+spec+"}")) })
	}
	for name, spec := range map[string]string{
		"a wrong type":           "size: one",
		"a number over its most": "size: 101",
		"a value not listed":     "color: pink",
		"a pattern not met":      "serial: A1",
		"too long a text":        "serial: abcdefghi",
		"a wrong format":         "since: yesterday",
		"too many items":         "args: [a, b, c, d]",
		"a missing field":        "parts: [{weight: 1}]",
		"a doubled key":          "parts: [{name: a}, {name: a}]",
		"a doubled member":       "zones: [a, a]",
		"an embedded non-object": "template: {metadata: {name: p}}",
		"a broken rule":          "size: 5, limit: 4",
		"negative replicas":      "size: -1",
	} {
		add("schema: refuses "+name, func(c *pair) { c.do(422, "POST", widgets, subjects[1].object("name: a", "spec: {"+spec+"}")) })
	}
	add("schema: holds a transition rule", func(c *pair) {
		c.do(201, "POST", widgets, aWidget)
		c.do(200, "MERGE", widgets+"/a", "{spec: {serial: abc}}")
		c.do(422, "MERGE", widgets+"/a", "{spec: {serial: abd}}")
	})
	add("schema: speaks of the name", func(c *pair) {
		c.do(422, "POST", regions, "{"+regionKind+", metadata: {name: bad}, spec: {}}")
		c.do(422, "POST", regions, "{"+regionKind+", metadata: {name: far-too-long-for-a-region}, spec: {}}")
		c.do(422, "POST", regions, "{"+regionKind+", metadata: {name: $ns}}")
	})
	add("schema: takes 1.0 for 1", func(c *pair) {
		c.do(201, "POST", widgets, "", raw(`{"apiVersion":"test.ctrlsim.dev/v1","kind":"Widget","metadata":{"name":"a"},"spec":{"ratio":1.0}}`))
		c.do(200, "MERGE", widgets+"/a", "{spec: {ratio: 1}}")
	})

	oldWidgets := strings.Replace(widgets, "v1", "v1beta1", 1)
	add("versions: share their objects", func(c *pair) {
		c.do(201, "POST", oldWidgets, "{apiVersion: test.ctrlsim.dev/v1beta1, kind: Widget, metadata: {name: a}, spec: {size: 1, old: lost}}")
		c.do(200, "MERGE", widgets+"/a", "{spec: {size: 2}}")
		c.do(200, "MERGE", oldWidgets+"/a/status", "{status: {phase: Up}}")
		c.do(200, "DELETE", oldWidgets+"/a", "")
	})
	add("versions: with a field that another manager's version lacks", func(c *pair) {
		c.do(201, "POST", oldWidgets, strings.Replace(aWidget, "v1", "v1beta1", 1))
		c.do(200, "MERGE", widgets+"/a", "{spec: {note: new}}")
	}).differs = "The field manager fails on both. Kubernetes 1.34 then drops all of `managedFields`; the simulator keeps them as they were, as 1.37 does."
	add("versions: are defaulted as they are stored", func(c *pair) {
		c.do(201, "POST", oldWidgets, strings.Replace(aWidget, "v1", "v1beta1", 1))
		c.do(200, "GET", widgets+"/a", "")
	})
	add("versions: must be served and match the path", func(c *pair) {
		c.do(404, "GET", strings.Replace(widgets, "v1", "v1alpha1", 1), "")
		c.do(400, "POST", oldWidgets, aWidget)
	})
	const gauges, newGauges = "/apis/test.ctrlsim.dev/v1/namespaces/$ns/gauges", "/apis/test.ctrlsim.dev/v2/namespaces/$ns/gauges"
	add("versions: are converted by a webhook", func(c *pair) {
		c.follow(gauges)
		c.do(201, "POST", newGauges, "{apiVersion: test.ctrlsim.dev/v2, kind: Gauge, metadata: {name: a}, spec: {length: 3}}")
		c.do(200, "MERGE", gauges+"/a", "{spec: {meters: 4}}")
		c.do(200, "DELETE", gauges+"/a", "")
	})
	add("versions: conflict on apply across a conversion", func(c *pair) {
		c.do(201, "APPLY", gauges+"/a?fieldManager=m", "{apiVersion: test.ctrlsim.dev/v1, kind: Gauge, metadata: {name: a}, spec: {meters: 3}}")
		c.do(409, "APPLY", newGauges+"/a?fieldManager=other", "{apiVersion: test.ctrlsim.dev/v2, kind: Gauge, metadata: {name: a}, spec: {length: 4}}")
	})
	add("versions: whose conversion fails", func(c *pair) {
		c.do(500, "POST", newGauges, "{apiVersion: test.ctrlsim.dev/v2, kind: Gauge, metadata: {name: a}, spec: {length: -1}}")
	})

	add("CRD: is established and served", func(c *pair) {
		c.do(404, "GET", things, "")
		installThings(c, "size: {type: integer}")
		c.do(201, "POST", things, "{"+thingKind+", metadata: {name: a}, spec: {size: 1}}")
		c.eventually(200, "GET", "/apis/$ns.ctrlsim.dev", "")
	})
	add("CRD: must be valid", func(c *pair) {
		c.do(422, "POST", crds, thingDefinition("size: {}"))
		c.do(422, "POST", crds, thingDefinition("size: {type: integer, x-kubernetes-validations: [{rule: 'self.no'}]}"))
		c.do(422, "POST", crds, strings.Replace(thingDefinition(""), "name: things.", "name: other.", 1))
	})
	add("CRD: changes what stored objects look like", func(c *pair) {
		installThings(c, "gone: {type: integer}")
		c.do(201, "POST", things, "{"+thingKind+", metadata: {name: a}, spec: {gone: 1}}")
		c.do(200, "MERGE", thingCRD, "{spec: {"+thingVersions("added: {type: integer, default: 7}")+"}}")
		c.eventually(200, "GET", things+"/a", "")
	})
	add("CRD: ratchets what was valid before", func(c *pair) {
		installThings(c, "size: {type: integer}, name: {type: string}, note: {type: string}")
		c.do(201, "POST", things, "{"+thingKind+", metadata: {name: a}, spec: {size: 9, name: b}}")
		c.do(200, "MERGE", thingCRD, "{spec: {"+thingVersions(`size: {type: integer, maximum: 5}, name: {type: string, x-kubernetes-validations: [{rule: "self == 'a'"}]}, note: {type: string}`)+"}}")
		c.eventually(422, "MERGE", things+"/a?dryRun=All", "{spec: {size: 8, name: c}}")
		c.anyMessage = true
		c.do(200, "MERGE", things+"/a", "{spec: {note: fine}}")
	})
	add("CRD: goes after its last object", func(c *pair) {
		installThings(c, "")
		c.do(201, "POST", things, "{"+thingKind+", metadata: {name: a}}")
		c.do(201, "POST", things, "{"+thingKind+", metadata: {name: b, finalizers: [x.io/a]}}")
		c.do(200, "DELETE", thingCRD, "")
		c.eventually(200, "GET", things, "")
		c.eventually(403, "POST", things+"?dryRun=All", "{"+thingKind+", metadata: {name: c}}")
		c.do(200, "MERGE", things+"/b", "{metadata: {finalizers: null}}")
		c.eventually(404, "GET", thingCRD, "")
		c.eventually(404, "GET", things, "")
	})
}
