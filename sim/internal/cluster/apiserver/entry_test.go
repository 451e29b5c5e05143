package apiserver

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"
)

func TestPackingChangesNothing(t *testing.T) {
	metadata := []string{"metadata: {name: NAME}", "metadata: {name: NAME, labels: {a: b}}", "metadata: {name: NAME, labels: {}, finalizers: [a.b/c]}"}
	kinds := []struct {
		path, head string
		rests      []string
	}{
		{widgets, widget, []string{"spec: null", "spec: {size: 1.0, tags: {}}", "spec: {ports: [{name: 'a<b'}]}", "spec: {tags: {'&': x}}, status: {seen: 1}"}},
		{"/apis/test.ctrlsim.dev/v2/namespaces/default/widgets", "apiVersion: test.ctrlsim.dev/v2, kind: Widget", []string{"spec: {size: 2}"}},
		{"/api/v1/namespaces/default/secrets", "apiVersion: v1, kind: Secret", []string{"data: {}", "stringData: {a: ''}"}},
		{podsPath, "apiVersion: v1, kind: Pod", []string{"spec: {containers: [{name: c, image: i}]}", "spec: {nodeName: n1, containers: [{name: c, image: j}]}"}},
		{"/apis/events.k8s.io/v1/namespaces/default/events", "apiVersion: events.k8s.io/v1, kind: Event", []string{
			"eventTime: '2026-01-01T00:00:00.000001Z', type: Normal, reason: R, action: A, reportingController: a.b/c, reportingInstance: i, regarding: {namespace: default}",
		}},
	}
	var packed int
	synctest.Test(t, func(*testing.T) {
		rapid.Check(noDeadline{t}, func(rt *rapid.T) {
			var told [2][]string
			var clusters [2]*cluster
			for i := range clusters {
				clusters[i] = newCluster(t, Options{OnChange: func(_ context.Context, ch Change) { told[i] = append(told[i], fmt.Sprintf("%#v %#v", ch.Old, ch.New)) }})
			}
			clusters[1].store.cache.size = 1
			kind := rapid.SampledFrom(kinds).Draw(rt, "kind")
			for range 30 {
				name := rapid.SampledFrom([]string{"a", "b"}).Draw(rt, "name")
				body := fmt.Sprintf("{%s, %s, %s}", kind.head, rapid.SampledFrom(metadata).Draw(rt, "metadata"), rapid.SampledFrom(kind.rests).Draw(rt, "rest"))
				body = strings.ReplaceAll(body, "NAME", name)
				one := kind.path + "/" + name
				sent := rapid.SampledFrom([][3]string{
					{"POST", kind.path, body}, {"MERGE", one, body}, {"MERGE", one + "/status", body}, {"APPLY", one + "?fieldManager=a&force=true", body},
					{"GET", one}, {"GET", kind.path}, {"GET", kind.path + "?labelSelector=a"}, {"DELETE", one},
				}).Draw(rt, "request")
				accept := rapid.SampledFrom([]string{"application/json", "application/vnd.kubernetes.protobuf,application/json"}).Draw(rt, "accept")
				for i, c := range clusters {
					request := c.request(sent[0], sent[1], sent[2])
					request.Header.Set("Accept", accept)
					told[i] = append(told[i], string(c.Serve(context.Background(), request).Body))
				}
				if !slices.Equal(told[0], told[1]) {
					rt.Fatalf("open:   %q\npacked: %q", told[0], told[1])
				}
				told = [2][]string{}
			}
			packed += countPacked(clusters[1].Server)
		})
	})
	if packed == 0 {
		t.Error("nothing was packed")
	}
}

func TestAStoreThatIsReadOverAndOverStaysOpen(t *testing.T) {
	const objects = 5
	c := newCluster(t, Options{})
	c.store.cache.size = 2
	for i := range objects {
		c.must(201, "POST", configMaps, fmt.Sprintf("{metadata: {name: c%d}}", i))
	}
	equal(t, "packed after the writes", countPacked(c.Server), objects-c.store.cache.size)
	for range mostPackings + 1 {
		c.must(200, "GET", configMaps+"?labelSelector=a", "")
	}
	equal(t, "packed after the lists", countPacked(c.Server), 0)
}

func countPacked(s *Server) (n int) {
	for _, stored := range s.store.collections {
		for _, e := range stored.list("") {
			if e.open.Load() == nil {
				n++
			}
		}
	}
	return n
}

func TestALargeStoreIsPackedAgainstItsOwnSamples(t *testing.T) {
	const objects = 400
	c := newCluster(t, Options{})
	c.store.cache.size = 2
	var created []Object
	for i := range objects {
		created = append(created, c.must(201, "POST", configMaps, fmt.Sprintf("{metadata: {name: c%d, labels: {odd: '%d'}}}", i, i%2)))
	}
	resource := corev1.Resource("configmaps")
	equal(t, "selected", len(c.Select(resource, "", labels.SelectorFromSet(labels.Set{"odd": "1"}))), objects/2)
	equal(t, "packed after that", countPacked(c.Server), objects-c.store.cache.size)
	if late := c.store.get(resource, "default", fmt.Sprint("c", objects-10)); len(late.packed) > len(late.protobuf())/2 {
		t.Errorf("%d bytes are packed into %d", len(late.protobuf()), len(late.packed))
	}
	for i, want := range created {
		if got := c.Get(resource, "default", fmt.Sprint("c", i)); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
