package apiserver

import (
	"context"
	"testing"
)

func TestQuickMergingAgreesWithTheLibrary(t *testing.T) {
	const services = "/api/v1/namespaces/default/services"
	c := newCluster(t, Options{})
	c.must(201, "POST", widgets, "{"+widget+", metadata: {name: x, labels: {a: x}}, spec: {size: 1, tags: {a: x}, ports: [{name: a}]}}")
	c.must(201, "POST", services, "{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {ports: [{port: 80}]}}")
	for _, one := range []struct {
		path, patch string
		quick       bool
	}{
		{widgets, "{}", true},
		{widgets, "{spec: {size: 2, tags: {a: null, b: '<&>'}}, metadata: {labels: {a: null}, finalizers: [a.b/c]}}", true},
		{widgets, "{spec: {tags: null, ports: [{name: b, port: 1}]}}", true},
		{widgets, "{spec: {ports: [], tags: {}}}", true},
		{widgets, "{spec: {size: 2}, metadata: {resourceVersion: '7'}}", true},
		{widgets, "{metadata: {resourceVersion: null}}", true},
		{widgets, "{metadata: {resourceVersion: '7', labels: {b: x}}}", true},
		{widgets, "{kind: Other}", true},
		{widgets, "{spec: null, status: {phase: a, seen: null}}", true},
		{widgets, "{spec: {size: {a: null}, tags: text}}", true},
		{services, "{spec: {selector: {a: b, c: null}, ports: [{port: 1, targetPort: web}]}, metadata: {resourceVersion: '7'}}", true},
		{widgets, "{spec: {ports: [{name: b, port: null}]}}", false},
		{widgets, "{spec: {size: 1.5}}", false},
		{widgets, "{spec: {unknown: 1}}", false},
		{widgets, "{metadata: {managedFields: [{}]}}", false},
		{widgets, "{metadata: null}", false},
		{services, "{spec: {ports: text}}", false},
	} {
		p := c.newPipeline(call{ctx: context.Background(), Request: c.request("MERGE", one.path+"/x", one.patch)})
		p.kind = c.store.served(p.Resource)
		p.body = p.kind
		before := string(toJSON(p.storer.stored().fields()))
		got := p.decoder.mergeQuickly(p.storer.stored())
		equal(t, "quick for "+one.patch, got != nil, one.quick)
		equal(t, "stored after "+one.patch, string(toJSON(p.storer.stored().fields())), before)
		if got != nil {
			want, err := p.decoder.decodePatched(p.storer.stored(), p.decoder.mergePatched)
			if err != nil {
				t.Fatal(err)
			}
			equal(t, one.patch, string(toJSON(got)), string(toJSON(want)))
		}
	}
}
