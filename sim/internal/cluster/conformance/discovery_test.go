//go:build envtest

package conformance

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// described compares what two discovery documents say, as extract reads them.
func described(c *pair, path string, extract func(document map[string]any) map[string]any, options ...option) {
	r := c.prepare(realSide, "GET", path, "", options)
	theirs := extract(decode(sendReal(r).body))
	if len(theirs) == 0 {
		c.t.Fatalf("the real server describes nothing at %s", path)
	}
	c.compare(path, theirs, extract(decode(c.sendSimulated(r).body)))
}

func each(document map[string]any, name string) (items []map[string]any) {
	list, _ := document[name].([]any)
	for _, item := range list {
		items = append(items, item.(map[string]any))
	}
	return items
}

func sortedWords(list any) string {
	return strings.Join(slices.Sorted(strings.FieldsSeq(strings.Trim(fmt.Sprint(list), "[]"))), " ")
}

// ofThisSuite leaves out the groups that other cases install meanwhile.
func ofThisSuite(group string) bool { return !strings.HasPrefix(group, "case-") }

func init() {
	add("discovery: of the version", func(c *pair) {
		described(c, "/version", func(v map[string]any) map[string]any { return map[string]any{"major": v["major"], "minor": v["minor"]} })
	})
	add("discovery: of the resources of each version", func(c *pair) {
		versions := []schema.GroupVersion{{Group: "test.ctrlsim.dev", Version: "v1"}, {Group: "test.ctrlsim.dev", Version: "v1beta1"}}
		for _, kind := range catalog.Builtin() {
			versions = append(versions, kind.GroupVersion())
		}
		for _, gv := range slices.Compact(versions) {
			path := strings.Replace("/apis/"+gv.Group+"/"+gv.Version, "apis//", "api/", 1)
			described(c, path, func(list map[string]any) map[string]any {
				found := map[string]any{}
				for _, r := range each(list, "resources") {
					if name := r["name"].(string); !strings.Contains(name, "/") {
						found[name] = fmt.Sprint(r["kind"], r["namespaced"], r["singularName"], r["shortNames"], sortedWords(r["verbs"]))
					} else {
						found[name] = r["namespaced"]
					}
				}
				return found
			})
		}
	})
	add("discovery: aggregated", func(c *pair) {
		for _, path := range []string{"/api", "/apis"} {
			described(c, path, func(list map[string]any) map[string]any {
				found := map[string]any{}
				for _, group := range each(list, "items") {
					name := (&reply{object: group}).at("metadata.name")
					for i, v := range each(group, "versions") {
						for _, r := range each(v, "resources") {
							if ofThisSuite(name) && name != "metrics.k8s.io" {
								found[fmt.Sprint(name, " ", i, " ", v["version"], " ", r["resource"])] = fmt.Sprint(r["scope"], (&reply{object: r}).at("responseKind.kind"))
							}
						}
					}
				}
				return found
			}, header("Accept", "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json"))
		}
	})
	add("discovery: of the groups", func(c *pair) {
		described(c, "/apis", func(list map[string]any) map[string]any {
			found := map[string]any{}
			for _, group := range each(list, "groups") {
				if name := group["name"].(string); ofThisSuite(name) {
					found[name] = group
				}
			}
			return found
		})
	}).differs = "The simulator lists `metrics.k8s.io`, so that a controller that uses it is stopped by name and does not take its absence for an answer."
	add("discovery: of a CRD's group", func(c *pair) { c.do(200, "GET", "/apis/test.ctrlsim.dev", "") })
	add("discovery: of what is not served", func(c *pair) {
		for _, path := range []string{"/apis/absent.io", "/apis/absent.io/v1", "/apis/absent.io/v1/things", "/apis/batch/v1beta1", "/apis/batch/v1beta1/cronjobs", "/api/v1/things", "/api/v1/configmaps/a"} {
			c.do(404, "GET", path, "")
		}
	})
}
