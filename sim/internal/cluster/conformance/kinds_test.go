//go:build envtest

package conformance

import (
	"fmt"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/yaml"
)

// kindTrial tries the rules of one built-in kind. Each text is the inside of a
// YAML flow mapping, and each in a list is a merge patch.
type kindTrial struct {
	kind, path string
	// least is the least that the server takes.
	least string
	// taken and refused patch least, and are created.
	taken, refused []string
	// changes are made to least one after another, after each of frozen was refused.
	changes, frozen []string
	// statuses and badStatuses go to the status.
	statuses, badStatuses []string
}

func inNamespace(groupVersion, resource string) string {
	return "/apis/" + groupVersion + "/namespaces/$ns/" + resource
}

// body gives least under a name, which is unique even for a kind with no namespace.
func (k kindTrial) body(c *pair, name, patch string) string {
	c.t.Helper()
	merged := []byte(`{"metadata": {"name": "$ns-` + name + `"}}`)
	for _, part := range []string{k.least, patch} {
		data, err := yaml.YAMLToJSONStrict([]byte("{" + part + "}"))
		if err == nil {
			merged, err = jsonpatch.MergePatch(merged, data)
		}
		if err != nil {
			c.t.Fatalf("%v in %s", err, part)
		}
	}
	return string(merged)
}

func (k kindTrial) add() {
	one := k.path + "/$ns-a"
	topic := "kinds: " + k.kind
	add(topic+" gets its defaults", func(c *pair) {
		for i, patch := range append([]string{""}, k.taken...) {
			c.do(201, "POST", k.path, k.body(c, fmt.Sprint(i), patch))
		}
	})
	add(topic+" is stored in its own way", func(c *pair) {
		c.do(201, "POST", k.path, k.body(c, "a", ""))
		c.do(0, "PUT", one, k.body(c, "a", "metadata: {labels: {a: b}}"))
		c.do(0, "PUT", k.path+"/$ns-absent", k.body(c, "absent", ""))
		c.do(200, "DELETE", one, "{propagationPolicy: Background}")
		c.anyMessage = true // a real server may warn of these where it takes them
		c.do(0, "POST", k.path, k.body(c, "with.dot", ""))
		c.do(0, "POST", k.path, k.body(c, "With_Capitals", ""))
		c.do(0, "POST", k.path, k.body(c, "held", "metadata: {finalizers: [no-domain]}"))
	})
	if len(k.refused) > 0 {
		add(topic+" is validated", func(c *pair) {
			for i, patch := range k.refused {
				c.do(422, "POST", k.path, k.body(c, fmt.Sprint(i), patch))
			}
		})
	}
	if len(k.changes)+len(k.frozen)+len(k.statuses) > 0 {
		add(topic+" may change only in part", func(c *pair) {
			c.do(201, "POST", k.path, k.body(c, "a", ""))
			patchAll := func(want int, path, under string, patches []string) {
				for _, patch := range patches {
					c.do(want, "MERGE", path, strings.Replace(under, "%", patch, 1))
				}
			}
			patchAll(422, one, "{%}", k.frozen)
			patchAll(200, one, "{%}", k.changes)
			patchAll(422, one+"/status", "{status: {%}}", k.badStatuses)
			patchAll(200, one+"/status", "{status: {%}}", k.statuses)
		})
	}
}

// framed puts every text in place of the % in a frame.
func framed(frame string, texts ...string) []string {
	all := make([]string, len(texts))
	for i, text := range texts {
		all[i] = strings.Replace(frame, "%", text, 1)
	}
	return all
}

func inSpec(texts ...string) []string { return framed("spec: {%}", texts...) }
