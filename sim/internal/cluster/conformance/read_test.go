//go:build envtest

package conformance

import (
	"net/url"
	"strings"
)

const asMetadata = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

func (s subject) createThree(c *pair) *reply {
	c.t.Helper()
	s.create(c, "name: c, labels: {tier: web}")
	s.create(c, "name: a, labels: {tier: db, in: $ns}")
	return s.create(c, "name: b, labels: {in: $ns}")
}

func init() {
	addBoth("get: of a present and an absent object", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(200, "GET", s.path+"/a", "")
		c.do(404, "GET", s.path+"/b", "")
	})
	addBoth("get: of metadata only", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(200, "GET", s.path+"/a", "", header("Accept", asMetadata))
		c.do(200, "MERGE", s.path+"/a", "{metadata: {labels: {a: b}}}", header("Accept", strings.Replace(asMetadata, "json", "vnd.kubernetes.protobuf", 1)))
	})
	addBoth("get: in an unknown format", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.anyMessage = true
		c.do(406, "GET", s.path+"/a", "", header("Accept", "text/html"))
	})
	addBoth("list: of nothing", func(c *pair, s subject) { c.do(200, "GET", s.path, "") })
	for _, selector := range []string{"tier=db", "tier!=db", "tier in (db,web),!in"} {
		addBoth("list: by the labels "+selector, func(c *pair, s subject) {
			s.createThree(c)
			c.do(200, "GET", s.path+"?labelSelector="+url.QueryEscape(selector), "")
		})
	}
	addBoth("list: by name", func(c *pair, s subject) {
		s.createThree(c)
		c.do(200, "GET", s.path+"?fieldSelector=metadata.name=b", "")
		c.do(200, "GET", s.path+"?fieldSelector=metadata.name!=b", "")
	})
	addBoth("list: across namespaces", func(c *pair, s subject) {
		s.createThree(c)
		all := strings.Replace(s.path, "namespaces/$ns/", "", 1)
		c.do(200, "GET", all+"?labelSelector=in=$ns", "")
		c.do(200, "GET", all+"?fieldSelector=metadata.namespace=$ns", "")
	})
	addBoth("list: with a bad selector", func(c *pair, s subject) {
		c.do(400, "GET", s.path+"?labelSelector=a+b", "")
		c.do(400, "GET", s.path+"?fieldSelector=spec.other=a", "")
	})
	addBoth("list: in pages, as it was at the first", func(c *pair, s subject) {
		s.createThree(c)
		first := c.do(200, "GET", s.path+"?limit=1", "")
		c.do(200, "DELETE", s.path+"/b", "")
		s.create(c, "name: d")
		second := c.do(200, "GET", s.path+"?limit=1&continue="+first.at("metadata.continue"), "")
		c.do(200, "GET", s.path+"?limit=1&continue="+second.at("metadata.continue"), "")
	})
	addBoth("list: in pages, with a selector", func(c *pair, s subject) {
		s.createThree(c)
		first := c.do(200, "GET", s.path+"?limit=1&labelSelector=tier", "")
		c.do(200, "GET", s.path+"?limit=5&labelSelector=tier&continue="+first.at("metadata.continue"), "")
	})
	addBoth("list: of any version is not paged", func(c *pair, s subject) {
		s.createThree(c)
		c.eventually(200, "GET", s.path+"?limit=1&resourceVersion=0", "")
	})
	addBoth("list: at an exact version", func(c *pair, s subject) {
		made := s.create(c, "name: a")
		c.do(200, "MERGE", s.path+"/a", "{"+s.two+"}")
		s.create(c, "name: b")
		c.do(200, "GET", s.path+"?resourceVersionMatch=Exact&resourceVersion="+made.rv(), "")
	})
	addBoth("list: with bad options", func(c *pair, s subject) {
		c.do(422, "GET", s.path+"?resourceVersionMatch=Exact", "")
		c.anyMessage = true
		c.do(400, "GET", s.path+"?continue=nonsense", "")
		c.do(400, "GET", s.path+"?limit=many", "")
	})
	addBoth("list: of metadata only", func(c *pair, s subject) {
		s.createThree(c)
		list := strings.Replace(asMetadata, "Metadata", "MetadataList", 1)
		c.do(200, "GET", s.path, "", header("Accept", list))
		c.do(200, "GET", s.path, "", header("Accept", strings.Replace(list, "json", "vnd.kubernetes.protobuf", 1)))
	})
	add("list: at a version to come", func(c *pair) { c.do(504, "GET", configMaps+"?resourceVersion=999999999", "") })
	add("list: by selectable fields", func(c *pair) {
		c.do(201, "POST", widgets, aWidget)
		c.do(201, "POST", widgets, "{"+widgetKind+", metadata: {name: b}, spec: {color: blue}}")
		for _, selector := range []string{"spec.color=blue", "spec.size=1", "spec.size="} {
			c.do(200, "GET", widgets+"?fieldSelector="+selector, "")
		}
	})
	add("list: of pods by node and phase", func(c *pair) {
		runningPod(c, "True")
		c.do(200, "GET", pods+"?fieldSelector=spec.nodeName=node,status.phase=Running", "")
		c.do(200, "GET", pods+"?fieldSelector=spec.nodeName=", "")
		c.do(400, "GET", pods+"?fieldSelector=spec.priority=1", "")
	})

	addBoth("watch: from a version", func(c *pair, s subject) {
		made := s.create(c, "name: a")
		c.do(200, "MERGE", s.path+"/a", "{"+s.two+"}")
		c.do(200, "DELETE", s.path+"/a", "")
		w := c.watch(s.path + "?watch=1&resourceVersion=" + made.rv())
		s.create(c, "name: b")
		w.expect("MODIFIED DELETED ADDED")
	})
	addBoth("watch: begins with what there is", func(c *pair, s subject) {
		s.create(c, "name: a")
		c.do(200, "MERGE", s.path+"/a", "{"+s.two+"}")
		c.eventually(200, "GET", s.path+"?resourceVersion=0", "")
		c.watch(s.path + "?watch=1&resourceVersion=0").expect("ADDED")
	})
	addBoth("watch: follows a label selector", func(c *pair, s subject) {
		w := c.watch(s.path + "?watch=1&labelSelector=on&resourceVersion=" + s.create(c, "name: a").rv())
		for _, labels := range []string{"other: a", "'on': a", "'on': b", "'on': null", "other: b", "'on': c"} {
			c.do(200, "MERGE", s.path+"/a", "{metadata: {labels: {"+labels+"}}}")
		}
		w.expect("ADDED MODIFIED DELETED ADDED")
	})
	addBoth("watch: of one name", func(c *pair, s subject) {
		w := c.watch(s.path + "?watch=1&fieldSelector=metadata.name=b&resourceVersion=0")
		s.createThree(c)
		w.expect("ADDED")
	})
	addBoth("watch: of metadata only", func(c *pair, s subject) {
		w := c.watch(s.path+"?watch=1&resourceVersion=0", header("Accept", strings.Replace(asMetadata, "json", "vnd.kubernetes.protobuf", 1)))
		s.create(c, "name: a")
		w.expect("ADDED")
	})
	addBoth("watch: with bad options", func(c *pair, s subject) { c.do(422, "GET", s.path+"?watch=1&sendInitialEvents=true", "") })
	add("watch: from a forgotten version", func(c *pair) {
		c.simulated.Compact()
		c.watch(widgets + "?watch=1&resourceVersion=1").expect("ERROR end")
	})
	add("watch: follows a selectable field", func(c *pair) {
		w := c.watch(widgets + "?watch=1&resourceVersion=0&fieldSelector=spec.size=1")
		c.do(201, "POST", widgets, aWidget)
		c.do(200, "MERGE", widgets+"/a", "{spec: {size: 2}}")
		w.expect("ADDED DELETED")
	})

	add("protobuf: through the life of a built-in object", func(c *pair) {
		w := c.watch(deployments+"?watch=1&resourceVersion=0", inProtobuf)
		c.do(201, "POST", deployments, aDeployment, inProtobuf)
		c.do(200, "PUT", deployments+"/a", strings.Replace(aDeployment, "image: i", "image: j", 1), inProtobuf)
		c.do(200, "GET", deployments, "", inProtobuf)
		c.do(404, "GET", deployments+"/b", "", inProtobuf)
		c.do(200, "DELETE", deployments+"/a", "{apiVersion: apps/v1, kind: DeleteOptions, propagationPolicy: Orphan}", inProtobuf)
		w.expect("ADDED MODIFIED MODIFIED")
	})
	add("protobuf: is JSON for a custom resource", func(c *pair) {
		c.do(201, "POST", widgets, aWidget)
		c.do(200, "GET", widgets+"/a", "", inProtobuf)
	})

	const coreEvents, newEvents = namespace + "/events", "/apis/events.k8s.io/v1/namespaces/$ns/events"
	add("events: of the core group are seen in events.k8s.io", func(c *pair) {
		w := c.watch(newEvents + "?watch=1&resourceVersion=" + subjects[0].create(c, "name: a").rv())
		c.do(201, "POST", coreEvents, "{metadata: {name: a}, involvedObject: {kind: Pod, namespace: $ns, name: p}, reason: R, message: m, count: 1, "+
			"source: {component: test}, firstTimestamp: '2001-01-01T00:00:00Z', type: Normal}")
		c.do(200, "STRATEGIC", coreEvents+"/a", "{count: 2}")
		c.do(200, "GET", newEvents+"?fieldSelector=regarding.name=p", "")
		w.expect("ADDED MODIFIED")
	})
	add("events: of events.k8s.io are seen in the core group", func(c *pair) {
		c.do(201, "POST", newEvents, "{metadata: {name: a}, regarding: {kind: Pod, namespace: $ns, name: p}, reason: R, action: A, note: m, type: Normal, "+
			"eventTime: '2001-01-01T00:00:00.000001Z', reportingController: x.io/test, reportingInstance: one}")
		c.do(200, "STRATEGIC", newEvents+"/a", "{series: {count: 2, lastObservedTime: '2001-01-01T00:00:01.000000Z'}}")
		c.do(200, "GET", coreEvents+"?fieldSelector=involvedObject.name=p", "")
		c.do(200, "DELETE", coreEvents+"/a", "{propagationPolicy: Orphan}")
	})
}
