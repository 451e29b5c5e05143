//go:build envtest

package conformance

const (
	aWidget     = "{" + widgetKind + ", metadata: {name: a}, spec: {size: 1}}"
	aDeployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {matchLabels: {app: a}}, " +
		"template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: i}]}}}}"
	scaleKind = "apiVersion: autoscaling/v1, kind: Scale"
)

func init() {
	for _, s := range []struct{ name, path, object, spec, status string }{
		{"built-in", deployments, aDeployment, "spec: {replicas: 5}", "status: {replicas: 2}"},
		{"custom", widgets, aWidget, "spec: {size: 5}", "status: {size: 2, selector: app=a}"},
	} {
		given := func(name string, play func(c *pair, made *reply)) {
			add(name+" ("+s.name+")", func(c *pair) { play(c, c.do(201, "POST", s.path, s.object)) })
		}
		whole, both := s.path+"/a", "{"+s.spec+", "+s.status+"}"
		given("status: is left alone by a write to the object", func(c *pair, _ *reply) {
			c.do(200, "MERGE", whole, "{"+s.status+"}")
			c.do(200, "MERGE", whole, both)
		})
		given("status: leaves the spec alone", func(c *pair, _ *reply) {
			c.do(200, "MERGE", whole+"/status", "{"+s.spec+"}")
			c.do(200, "MERGE", whole+"/status", both)
			c.do(200, "GET", whole+"/status", "")
		})
		given("status: and metadata", func(c *pair, _ *reply) {
			c.do(200, "MERGE", whole+"/status", "{metadata: {labels: {a: b}, annotations: {a: b}, finalizers: [x.io/a]}, "+s.status+"}")
		})
		given("status: of an old version", func(c *pair, made *reply) {
			c.do(200, "MERGE", whole, "{"+s.spec+"}")
			c.do(409, "PUT", whole+"/status", made.String())
		})
		given("status: taken away", func(c *pair, _ *reply) {
			c.do(200, "MERGE", whole+"/status", both)
			c.do(200, "MERGE", whole+"/status", "{status: null}")
		})
		given("status: by apply", func(c *pair, made *reply) {
			head := "{apiVersion: " + made.at("apiVersion") + ", kind: " + made.at("kind")
			c.do(200, "APPLY", whole+"/status?fieldManager=m", head+", metadata: {name: a}, "+s.spec+", "+s.status+"}")
			c.do(200, "APPLY", whole+"/status?fieldManager=m", head+", metadata: {name: a}}")
			c.do(404, "APPLY", s.path+"/b/status?fieldManager=m", head+", metadata: {name: b}, "+s.status+"}")
		})
		given("status: cannot be deleted", func(c *pair, _ *reply) {
			c.anyMessage = true
			c.do(405, "DELETE", whole+"/status", "")
		})
		given("scale: get", func(c *pair, _ *reply) {
			c.do(200, "MERGE", whole+"/status", both)
			c.do(200, "GET", whole+"/scale", "")
			c.do(404, "GET", s.path+"/b/scale", "")
		})
		given("scale: update", func(c *pair, made *reply) {
			c.do(200, "PUT", whole+"/scale?fieldManager=hpa", "{"+scaleKind+", metadata: {name: a}, spec: {replicas: 3}}")
			c.do(409, "PUT", whole+"/scale", "{"+scaleKind+", metadata: {"+version(made)+"}, spec: {replicas: 4}}")
		})
		given("scale: patch", func(c *pair, _ *reply) {
			c.do(200, "MERGE", whole+"/scale", "{spec: {replicas: 3}}")
			c.do(200, "MERGE", whole+"/scale", "{spec: {replicas: 0}}")
		})
		given("scale: below zero", func(c *pair, _ *reply) { c.do(422, "MERGE", whole+"/scale", "{spec: {replicas: -1}}") })
		given("scale: by apply", func(c *pair, _ *reply) {
			three := "{" + scaleKind + ", metadata: {name: a}, spec: {replicas: 3}}"
			c.do(409, "APPLY", whole+"/scale?fieldManager=hpa", three)
			c.do(map[string]int{deployments: 200, widgets: 500}[s.path], "APPLY", whole+"/scale?fieldManager=hpa&force=true", three)
		})
	}
	add("scale: of an object without replicas", func(c *pair) {
		c.do(201, "POST", widgets, "{"+widgetKind+", metadata: {name: a}}")
		c.do(500, "GET", widgets+"/a/scale", "")
		c.do(200, "MERGE", widgets+"/a/scale", "{spec: {replicas: 2}}")
	})
	add("status: is dropped on create", func(c *pair) {
		c.do(201, "POST", widgets, "{"+widgetKind+", metadata: {name: a}, status: {phase: Up}}")
	})
	add("status: is content where it is no subresource", func(c *pair) {
		c.do(201, "POST", notes, "{"+noteKind+", metadata: {name: a}, status: {a: 1}}")
		c.do(200, "MERGE", notes+"/a", "{status: {a: 2}}")
		c.do(404, "MERGE", notes+"/a/status", "{status: {a: 3}}")
		c.do(404, "GET", configMaps+"/a/status", "")
	})
	add("status: has a default", func(c *pair) {
		c.do(201, "POST", regions, "{"+regionKind+", metadata: {name: $ns}, spec: {}}")
		c.do(200, "MERGE", regions+"/$ns", "{}")
		c.do(200, "MERGE", regions+"/$ns", "{}")
		c.do(200, "MERGE", regions+"/$ns/status", "{status: null}")
	})
	add("status: is validated", func(c *pair) {
		c.do(201, "POST", widgets, aWidget)
		c.do(422, "MERGE", widgets+"/a/status", "{status: {phase: Sideways}}")
		c.do(200, "MERGE", widgets+"/a/status", "{status: {seen: 2}}")
		c.do(422, "MERGE", widgets+"/a/status", "{status: {seen: 1}}")
	})
}
