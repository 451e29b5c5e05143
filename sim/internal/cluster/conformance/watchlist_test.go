//go:build envtest && slow

package conformance

import (
	"strings"
	"testing"
)

// TestWatchList stands apart from the named cases because kube-apiserver serves
// sendInitialEvents only on etcd 3.4.31 or later, which conda-forge does not have.
func TestWatchList(t *testing.T) {
	const query = "?watch=1&resourceVersionMatch=NotOlderThan&sendInitialEvents="
	for _, s := range subjects {
		for name, one := range map[string]struct{ query, accept, first, then string }{
			"with its bookmark":  {"true&allowWatchBookmarks=true", "", "ADDED BOOKMARK", "MODIFIED"},
			"without bookmarks":  {"true", "", "ADDED", "MODIFIED"},
			"without a list":     {"false", "", "", "MODIFIED"},
			"of nothing":         {"true&allowWatchBookmarks=true&labelSelector=later", "", "BOOKMARK", "ADDED"},
			"in protobuf":        {"true&allowWatchBookmarks=true", "application/vnd.kubernetes.protobuf, */*", "ADDED BOOKMARK", "MODIFIED"},
			"with metadata only": {"true&allowWatchBookmarks=true", strings.Replace(asMetadata, "json", "vnd.kubernetes.protobuf", 1), "ADDED BOOKMARK", "MODIFIED"},
		} {
			t.Run(name+" ("+s.name+")", (&namedCase{play: func(c *pair) {
				s.create(c, "name: a")
				w := c.watch(s.path+query+one.query, header("Accept", one.accept))
				w.expect(one.first)
				c.do(200, "MERGE", s.path+"/a", "{metadata: {labels: {later: a}}}")
				w.expect(one.then)
			}}).run)
		}
	}
}
