package apiserver

import (
	"bytes"
	"context"
	"fmt"
	"testing"
)

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		newCluster(b, Options{})
	}
}

// BenchmarkWrite sends what a controller does: whole objects, with their managedFields.
func BenchmarkWrite(b *testing.B) {
	const deployments = "/apis/apps/v1/namespaces/default/deployments"
	for _, kind := range []struct{ name, path, body, counter string }{
		{"Widget", widgets, "{" + widget + ", metadata: {generateName: w-, labels: {a: b}}, spec: {size: 1, ports: [{name: a, port: 1}]}}", "seen"},
		{"Deployment", deployments, "{metadata: {generateName: d-}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}}", "replicas"},
	} {
		c := newCluster(b, Options{})
		watching := c.request("GET", kind.path+"?watch=1", "")
		watching.Watcher = func(WatchEvent) {}
		c.Serve(context.Background(), watching)
		name := at(c.must(201, "POST", kind.path, kind.body), "metadata.name")
		repeat := func(name string, requests ...*Request) {
			b.Run(kind.name+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					if err := c.Serve(context.Background(), requests[i%len(requests)]).Err; err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		repeat("create", c.request("POST", kind.path, kind.body))
		status := func(n int) *Request {
			return c.request("MERGE", kind.path+"/"+name+"/status", fmt.Sprintf("{status: {%s: %d}}", kind.counter, n))
		}
		repeat("patch", status(1), status(2))
		b.Run(kind.name+"/update", func(b *testing.B) {
			b.ReportAllocs()
			r := c.request("PUT", kind.path+"/"+name+"/status", "")
			last := c.Serve(context.Background(), status(1))
			for i := 0; b.Loop(); i++ {
				was, next := fmt.Sprintf(`"status":{"%s":%d`, kind.counter, 1+i%2), fmt.Sprintf(`"status":{"%s":%d`, kind.counter, 2-i%2)
				r.Body = bytes.Replace(last.Body, []byte(was), []byte(next), 1)
				if last = c.Serve(context.Background(), r); last.Err != nil {
					b.Fatal(last.Err)
				}
			}
		})
	}
}
