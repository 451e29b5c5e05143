//go:build envtest

package conformance

import (
	"fmt"
	"strings"
)

const onWidgets = "rules: [{apiGroups: [test.ctrlsim.dev], apiVersions: [v1], resources: [widgets], operations: ['*']}]"

// installHooks takes hooks as "path; settings", and waits until the real server calls them.
func installHooks(c *pair, sort string, hooks ...string) {
	c.t.Helper()
	hooks = append(hooks, "/deny; rules: [{apiGroups: [''], apiVersions: [v1], resources: [podtemplates, secrets], operations: [CREATE]}]")
	for i, h := range hooks {
		path, settings, _ := strings.Cut(h, ";")
		hooks[i] = fmt.Sprintf("{name: h%d.ctrlsim.dev, clientConfig: {url: '$hooks%s', caBundle: $ca}, sideEffects: None, admissionReviewVersions: [v1], "+
			"namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ns}}, %s}", i, path, settings)
	}
	c.do(201, "POST", "/apis/admissionregistration.k8s.io/v1/"+sort+"webhookconfigurations", "{metadata: {name: $ns}, webhooks: ["+strings.Join(hooks, ", ")+"]}")
	c.eventually(403, "POST", secrets+"?dryRun=All", "{metadata: {name: a}}")
}

// compareReviews compares the last requests that each server sent to /record.
func compareReviews(c *pair) {
	var seen [2]map[string]any
	for s := range seen {
		asked, ok := lastReviews.LoadAndDelete(reviewKey{side(s), c.ns})
		if !ok {
			c.differences = append(c.differences, fmt.Sprintf("server %d sent no review", s))
			return
		}
		review := decode([]byte(asked.(string)))
		delete(review, "uid")
		delete(review["userInfo"].(map[string]any), "extra")
		for _, name := range []string{"object", "oldObject"} {
			if object, ok := review[name].(map[string]any); ok {
				review[name] = c.normalize(side(s), object)
			}
		}
		seen[s] = review
	}
	c.compare("the review", seen[realSide], seen[simulatedSide])
}

func init() {
	for _, sort := range []string{"mutating", "validating"} {
		given := func(name, hook string, play func(c *pair)) {
			add("webhook: "+name+" ("+sort+")", func(c *pair) {
				installHooks(c, sort, hook)
				play(c)
			})
		}
		creating := func(want int) func(*pair) { return func(c *pair) { c.do(want, "POST", widgets, aWidget) } }
		given("denies", "/deny;"+onWidgets, creating(403))
		given("denies without a word", "/deny-mutely;"+onWidgets, creating(400))
		given("warns", "/warn;"+onWidgets, creating(201))
		given("fails and is ignored", "/broken; failurePolicy: Ignore, "+onWidgets, creating(201))
		given("fails", "/broken;"+onWidgets, creating(500))
		given("answers another request", "/forget;"+onWidgets, creating(500))
		given("is told of each write", "/record;"+strings.Replace(onWidgets, "[widgets]", "[widgets, widgets/status, widgets/scale]", 1), func(c *pair) {
			for _, r := range [][3]string{
				{"POST", widgets + "?dryRun=All", aWidget}, {"POST", widgets, aWidget}, {"MERGE", widgets + "/a?fieldManager=m", "{spec: {size: 2}}"},
				{"MERGE", widgets + "/a/status", "{status: {phase: Up}}"}, {"MERGE", widgets + "/a/scale", "{spec: {replicas: 3}}"}, {"DELETE", widgets + "/a", ""},
			} {
				c.do(0, r[0], r[1], r[2])
				compareReviews(c)
			}
		})
		given("selects objects", "/deny; objectSelector: {matchLabels: {guard: a}}, "+onWidgets, func(c *pair) {
			c.do(201, "POST", widgets, aWidget)
			c.do(403, "MERGE", widgets+"/a", "{metadata: {labels: {guard: a}}}")
		})
		given("has match conditions", "/deny; matchConditions: [{name: big, expression: 'object.spec.size > 1 && request.operation == \"UPDATE\"'}], "+onWidgets, func(c *pair) {
			c.do(201, "POST", widgets, aWidget)
			c.do(403, "MERGE", widgets+"/a", "{spec: {size: 2}}")
		})
		given("guards deletion only", "/deny;"+strings.Replace(onWidgets, "'*'", "DELETE", 1), func(c *pair) {
			c.do(201, "POST", widgets, aWidget)
			c.do(403, "DELETE", widgets+"/a", "")
			c.do(403, "DELETE", widgets, "")
		})
		given("sees its own version", "/record;"+onWidgets, func(c *pair) {
			c.do(201, "POST", strings.Replace(widgets, "v1", "v1beta1", 1), strings.Replace(aWidget, "v1", "v1beta1", 1))
			compareReviews(c)
		})
		given("wants one version exactly", "/deny; matchPolicy: Exact, "+onWidgets, func(c *pair) {
			c.do(201, "POST", strings.Replace(widgets, "v1", "v1beta1", 1), strings.Replace(aWidget, "v1", "v1beta1", 1))
		})
	}
	add("webhook: patches before validation", func(c *pair) {
		installHooks(c, "mutating", "/size/7;"+onWidgets)
		c.do(201, "POST", widgets, subjects[1].object("name: a", "spec: {size: 500}"))
		c.do(200, "MERGE", widgets+"/a", "{spec: {size: 8}}", header("User-Agent", "other"))
		c.do(422, "MERGE", widgets+"/a", "{spec: {limit: 3}}")
		c.do(500, "DELETE", widgets+"/a", "")
	})
	add("webhook: is called again if it asks", func(c *pair) {
		installHooks(c, "mutating", "/append/a; reinvocationPolicy: IfNeeded, "+onWidgets, "/append/b;"+onWidgets)
		if note := c.do(201, "POST", widgets, aWidget).at("spec.note"); note != "aba" {
			c.t.Errorf("the hooks were called in the order %q", note)
		}
	})
	add("webhook: guards evictions", func(c *pair) {
		installHooks(c, "validating", "/deny; rules: [{apiGroups: [''], apiVersions: [v1], resources: [pods/eviction], operations: [CREATE]}]")
		runningPod(c, "True")
		c.do(403, "POST", pods+"/a/eviction", anEviction)
	})
}
