package manifest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func describe(docs []Document) []string {
	var all []string
	for _, d := range docs {
		all = append(all, fmt.Sprintf("%s %s %s", d.Pos, d.Object["apiVersion"], d.Object["kind"]))
	}
	return all
}

func TestRead(t *testing.T) {
	docs, err := Read("f", []byte(`---
---
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Pod, spec: {priority: 1e3}}
  - {apiVersion: apps/v1, kind: DeploymentList, items: [{metadata: {name: a}}]}
---
{apiVersion: example.com/v1, kind: AllowList, metadata: {name: a}, items: [{}]}
`))
	want := []string{"f:6 v1 Pod", "f:7 apps/v1 Deployment", "f:9 example.com/v1 AllowList"}
	if got := describe(docs); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
	if got := docs[0].Object["spec"].(map[string]any)["priority"]; got != int64(1000) {
		t.Errorf("got %#v, want an int64", got)
	}
	for file, want := range map[string]string{"kind: Pod": "f:1: the object has no apiVersion", "- a": "found a list"} {
		if _, err := Read("f", []byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func TestReadFS(t *testing.T) {
	fsys := fstest.MapFS{
		"b/role.YML":         {Data: []byte("{apiVersion: v1, kind: B}")},
		"a.json":             {Data: []byte(`{"apiVersion": "v1", "kind": "A"}`)},
		"patch.yaml":         {Data: []byte("- {op: add, path: /a}")},
		"kustomization.yaml": {Data: []byte("{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}")},
		"README.md":          {Data: []byte("{")},
	}
	docs, err := ReadFS(fsys)
	if got, want := describe(docs), []string{"a.json:1 v1 A", "b/role.YML:1 v1 B"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	fsys["broken.yaml"] = &fstest.MapFile{Data: []byte("{")}
	if _, err := ReadFS(fsys); err == nil || !strings.HasPrefix(err.Error(), "broken.yaml:") {
		t.Errorf("a broken file: got %v", err)
	}
	if docs, err := ReadFS(nil); docs != nil || err != nil {
		t.Errorf("no files: got %v, %v", docs, err)
	}
}
