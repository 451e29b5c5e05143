package apiserver

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestWatchListEndsWithItsBookmark(t *testing.T) {
	c := newCluster(t, Options{})
	c.must(201, "POST", configMaps, "{metadata: {name: b}}")
	c.must(201, "POST", configMaps, "{metadata: {name: a}}")
	c.must(201, "POST", "/api/v1/namespaces/kube-public/configmaps", "{metadata: {name: elsewhere}}")
	seen, watch := c.watch(configMaps + "?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true&timeoutSeconds=90")
	plain, _ := c.watch(configMaps + "?watch=1")
	c.must(200, "DELETE", configMaps+"/a", "")
	watch.Bookmark(false)
	c.must(201, "POST", widgets, "{"+widget+", metadata: {name: w}}")
	watch.Bookmark(false)
	watch.Bookmark(false)
	watch.Stop()
	watch.Bookmark(true)
	c.must(200, "DELETE", configMaps+"/b", "")

	equal(t, "events", *seen, "[ADDED a ADDED b BOOKMARK DELETED a BOOKMARK]")
	equal(t, "events without bookmarks", *plain, "[ADDED a ADDED b DELETED a DELETED b]")
	equal(t, "timeout", watch.Timeout, 90*time.Second)
}

func TestHistoryIsBounded(t *testing.T) {
	c := newCluster(t, Options{})
	quiet := at(c.must(201, "POST", widgets, "{"+widget+", metadata: {name: w}}"), "metadata.resourceVersion")
	c.must(201, "POST", configMaps, "{metadata: {name: c}}")
	var versions []string
	for i := range 2 * historyLimit {
		versions = append(versions, at(c.do("MERGE", configMaps+"/c", fmt.Sprintf("{data: {a: x%d}}", i)).Object, "metadata.resourceVersion"))
	}
	from := func(path, version string) []string {
		seen, _ := c.watch(path + "?watch=1&resourceVersion=" + version)
		return *seen
	}
	equal(t, "from the first write", from(configMaps, versions[0]), "[ERROR 410 end]")
	equal(t, "events within the limit", len(from(configMaps, versions[historyLimit-1])), historyLimit)
	equal(t, "another kind keeps its own history", from(widgets, quiet), "[]")
	equal(t, "from a version to come", from(widgets, "999999"), "[ERROR 504 end]")
}

func TestCompactExpiresWatchesAndPages(t *testing.T) {
	c := newCluster(t, Options{})
	for _, name := range []string{"a", "b"} {
		c.must(201, "POST", configMaps, "{metadata: {name: "+name+"}}")
	}
	page := c.must(200, "GET", configMaps+"?limit=1", "")
	c.Compact()
	for _, path := range []string{configMaps, widgets} {
		seen, _ := c.watch(path + "?watch=1&resourceVersion=" + at(page, "metadata.resourceVersion"))
		equal(t, "resuming "+path, *seen, "[ERROR 410 end]")
	}
	expired := c.must(410, "GET", configMaps+"?limit=1&continue="+at(page, "metadata.continue"), "")
	rest := c.must(200, "GET", configMaps+"?continue="+at(expired, "metadata.continue"), "")
	equal(t, "the rest", itemNames(rest), "[default/b]")
	seen, _ := c.watch(configMaps + "?watch=1&resourceVersion=" + at(rest, "metadata.resourceVersion"))
	equal(t, "watching after a new list", *seen, "[]")
}

func TestPagesShowOneMoment(t *testing.T) {
	c := newCluster(t, Options{})
	// "a-b/" sorts before "a/" in storage, although "a" is the smaller name.
	for _, ns := range []string{"a", "a-b"} {
		c.must(201, "POST", "/api/v1/namespaces", "{metadata: {name: "+ns+"}}")
		for _, name := range []string{"p", "q"} {
			c.must(201, "POST", "/api/v1/namespaces/"+ns+"/secrets", "{metadata: {name: "+name+"}}")
		}
	}
	page := c.must(200, "GET", "/api/v1/secrets?limit=1", "")
	all := itemNames(page)
	c.must(200, "DELETE", "/api/v1/namespaces/a/secrets/p", "")
	c.must(201, "POST", "/api/v1/namespaces/a/secrets", "{metadata: {name: r}}")
	for at(page, "metadata.continue") != "" {
		c.must(200, "GET", "/api/v1/namespaces/a/secrets?limit=1", "") // another client's pages
		page = c.must(200, "GET", "/api/v1/secrets?limit=1&continue="+at(page, "metadata.continue"), "")
		all = append(all, itemNames(page)...)
	}
	equal(t, "all pages", all, "[a-b/p a-b/q a/p a/q]")
}

func TestChangingACRDEndsItsWatches(t *testing.T) {
	const path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.test.ctrlsim.dev"
	c := newCluster(t, Options{})
	c.must(201, "POST", widgets, "{"+widget+", metadata: {name: w}}")
	seen, _ := c.watch(strings.Replace(widgets, "v1", "v2", 1) + "?watch=1")
	c.must(200, "MERGE", path, "{metadata: {labels: {a: b}}}")
	equal(t, "after a new label", *seen, "[ADDED w]")
	c.must(200, "MERGE", path, "{spec: {names: {shortNames: [w]}}}")
	equal(t, "after a new spec", *seen, "[ADDED w end]")

	seen, _ = c.watch(widgets + "?watch=1")
	c.must(200, "DELETE", path, "")
	equal(t, "after deletion", *seen, "[ADDED w DELETED w end]")
	equal(t, "the kind is served", c.Kind(widgetResource.WithVersion("v1")) != nil, false)
	equal(t, "another server still has it", newCluster(t, Options{}).Kind(widgetResource.WithVersion("v1")) != nil, true)
}

func itemNames(list Object) (all []string) {
	for _, item := range list["items"].([]any) {
		all = append(all, at(item.(Object), "metadata.namespace")+"/"+at(item.(Object), "metadata.name"))
	}
	return all
}
