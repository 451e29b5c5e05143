package apiserver

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

var widgetResource = schema.GroupResource{Group: "test.ctrlsim.dev", Resource: "widgets"}

func TestLifeOfAnObject(t *testing.T) {
	var told []string
	var c *cluster
	c = newCluster(t, Options{OnChange: func(_ context.Context, ch Change) {
		stored := c.Get(widgetResource, "default", "w")
		told = append(told, fmt.Sprintf("%s/%s:%s>%s=%s", ch.Kind.Kind, ch.Subresource, at(ch.Old, "spec.size"), at(ch.New, "spec.size"), at(stored, "spec.size")))
	}})
	seen, _ := c.watch(widgets + "?watch=1")

	made := c.must(201, "POST", widgets, "{"+widget+", metadata: {name: w, finalizers: [a.b/c]}, spec: {size: 1, other: 1}, status: {phase: x}}")
	equal(t, "pruned and defaulted", at(made, "spec")+at(made, "status"), "map[color:red size:1]")
	equal(t, "generation after a change", at(c.must(200, "MERGE", widgets+"/w", "{spec: {size: 2}}"), "metadata.generation"), 2)
	status := c.must(200, "MERGE", widgets+"/w/status", "{spec: {size: 9}, status: {phase: up}}")
	equal(t, "after a status write", at(status, "metadata.generation")+at(status, "spec.size")+at(status, "status.phase"), "22up")
	equal(t, "a write that changes nothing", at(c.must(200, "MERGE", widgets+"/w", "{spec: {size: 2}}"), "metadata.resourceVersion"), at(status, "metadata.resourceVersion"))
	c.must(409, "PUT", widgets+"/w", string(toJSON(made)))
	c.must(422, "MERGE", widgets+"/w", "{spec: {size: -1}}")
	c.must(200, "DELETE", widgets+"/w", "")
	c.must(200, "MERGE", widgets+"/w", "{metadata: {finalizers: null}}")
	c.must(404, "GET", widgets+"/w", "")

	equal(t, "events", *seen, "[ADDED w MODIFIED w MODIFIED w MODIFIED w DELETED w]")
	equal(t, "changes", told, "[Widget/:>1=1 Widget/:1>2=2 Widget/status:2>2=2 Widget/:2>2=2 Widget/:2>=]")
}

func TestSameRequestsGiveSameBytes(t *testing.T) {
	transcript := func(seed int64) (text string) {
		synctest.Test(t, func(t *testing.T) {
			c := newCluster(t, Options{Key: chance.Seed(seed)})
			many := "{a: AAAA, b: BBBB, c: CCCC, d: DDDD}"
			for _, r := range [][3]string{
				{"POST", configMaps, "{metadata: {generateName: c-}, data: " + many + "}"},
				{"POST", configMaps, "{metadata: {name: c, labels: {'a a': x, 'b b': x, 'c c': x}}}"},
				{"POST", widgets, "{" + widget + ", metadata: {name: w}, spec: {tags: " + many + "}}"},
				{"APPLY", widgets + "/w?fieldManager=a", "{" + widget + ", metadata: {name: w}, spec: " + many + "}"},
				{"APPLY", configMaps + "/c?fieldManager=a", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: x, b: x}}"},
				{"APPLY", configMaps + "/c?fieldManager=b", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {c: x, d: x}}"},
				{"APPLY", configMaps + "/c?fieldManager=c", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: " + many + "}"},
				{"GET", configMaps, ""},
				{"GET", "/apis", ""},
			} {
				text += string(c.do(r[0], r[1], r[2]).Body)
			}
		})
		return text
	}
	first := transcript(1)
	for range 20 {
		equal(t, "transcript", transcript(1), first)
	}
	if transcript(2) == first {
		t.Error("another seed gave the same names and UIDs")
	}
}

func TestUnmodelledRequestsAreNamed(t *testing.T) {
	for _, tc := range []struct {
		method, path string
		body, want   string
	}{
		{method: "POST", path: podsPath + "/p/attach", want: "pods/attach"},
		{method: "GET", path: podsPath + "/p/portforward", want: "pods/portforward"},
		{method: "GET", path: "/api/v1/nodes/n/proxy/stats", want: "nodes/proxy"},
		{method: "GET", path: "/apis/metrics.k8s.io/v1beta1/nodes", want: "metrics.k8s.io"},
		{method: "GET", path: "/apis/custom.metrics.k8s.io/v1beta2", want: "custom.metrics.k8s.io"},
		{method: "GET", path: "/apis/apiregistration.k8s.io/v1/apiservices/v1.apps", want: "own APIService v1.apps"},
		{method: "GET", path: "/openapi/v3", want: "/openapi/v3"},
		{method: "GET", path: configMaps + "?shardSelector=x", want: "shardSelector"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			c := newCluster(t, Options{})
			if got := c.do(tc.method, tc.path, tc.body); !strings.Contains(got.Unmodelled, tc.want) || got.Err == nil {
				t.Errorf("got %q and %s", got.Unmodelled, got.Body)
			}
		})
	}
}

func TestAbsentGroupIsNotFound(t *testing.T) {
	c := newCluster(t, Options{})
	for _, path := range []string{"/apis/route.openshift.io/v1", "/apis/route.openshift.io/v1/routes", "/apis/batch/v1beta1/cronjobs"} {
		got := c.do("GET", path, "")
		equal(t, path, fmt.Sprint(got.Status, got.Unmodelled), 404)
	}
}

func TestCRDThatARealServerRefusesStopsTheRun(t *testing.T) {
	crd := parseCRD(strings.Replace(widgetDefinition, "default: red", "default: 7", 1))
	got := newCluster(t, Options{CRDs: []*apiextensionsv1.CustomResourceDefinition{crd}}).do("POST", widgets, "{"+widget+", metadata: {name: w}}")
	if !strings.Contains(got.Unmodelled, "properties[color].default") {
		t.Errorf("got %s", got.Body)
	}
}

func TestInjectedFailures(t *testing.T) {
	c := newCluster(t, Options{})
	for _, tc := range []struct {
		status       int
		method, want string
	}{
		{409, "POST", "AlreadyExists"}, {409, "PUT", "Conflict"}, {404, "GET", "NotFound"}, {403, "GET", "Forbidden"},
		{429, "GET", "TooManyRequests1"}, {500, "GET", "InternalError"}, {503, "GET", "ServiceUnavailable"}, {504, "GET", "Timeout"},
	} {
		got := Failure(tc.status, c.request(tc.method, configMaps+"/c", ""))
		equal(t, "status", got.Status, tc.status)
		equal(t, "reason and wait", string(statusOf(got.Err).Reason)+got.Header.Get("Retry-After"), tc.want)
	}
}

func TestConcurrentWritesAllCount(t *testing.T) {
	c := newCluster(t, Options{})
	c.must(201, "POST", configMaps, "{metadata: {name: c}}")
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			c.do("MERGE", configMaps+"/c", fmt.Sprintf("{data: {k%d: v}}", i))
			c.List(schema.GroupResource{Resource: "configmaps"}, "")
		})
	}
	writers.Wait()
	equal(t, "keys", len(c.must(200, "GET", configMaps+"/c", "")["data"].(Object)), 8)
}
