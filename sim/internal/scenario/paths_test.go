package scenario_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

func TestPathsInAProgramsModule(t *testing.T) {
	const one = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n"
	files := tree{}
	for version, objects := range map[string]string{"old": one, "new": one + "---\n" + strings.Replace(one, "name: a", "name: b", 1)} {
		files[version+"/go.mod"] = "module example.com/tests\ngo 1.24\nrequire example.com/shop v1.0.0\nreplace example.com/shop => ./shop\n"
		files[version+"/shop/go.mod"], files[version+"/shop/install.yaml"] = "module example.com/shop\n", objects
	}
	root := t.TempDir()
	if err := os.CopyFS(root, files.fs()); err != nil {
		t.Fatal(err)
	}
	name := filepath.Join(root, "s.yaml")
	const programs = "programs: {old: {dir: old}, new: {dir: new}}\n"
	p, err := planFile(name, programs+`timeline:
  - {at: 0s, apply: {module: example.com/shop, program: old, file: install.yaml}}
  - {at: 0s, apply: {module: example.com/shop, program: new, file: install.yaml}}
`, yamldoc.Beside(name))
	if err != nil {
		t.Fatal(err)
	}
	for step, want := range []int{1, 2} {
		order, _ := appliedBy(t, p, step)
		equal(t, "objects", len(order), want)
	}
	for text, want := range map[string]string{
		programs + atZero("apply: {module: example.com/shop, program: olt, file: install.yaml}"):  `unknown program "olt"`,
		programs + atZero("apply: {module: example.com/other, program: old, file: install.yaml}"): "cannot find example.com/other",
		programs + atZero("apply: {program: old, file: install.yaml}"):                            `needs the key "module"`,
		atZero("apply: {module: example.com/shop, program: old, file: install.yaml}"):             "has no programs",
	} {
		_, err := planFile(name, text, yamldoc.Beside(name))
		wantBad(t, err, name+":", want)
	}
}

func TestASourcesNamespaceIsForObjectsThatNameNone(t *testing.T) {
	files := tree{"test/install.yaml": `
{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: listed}}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: placed, namespace: own}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: empty, namespace: ""}}
---
{apiVersion: v1, kind: Node, metadata: {name: global}}
`}
	p := files.mustPlan(t, `timeline:
  - {at: 0s, apply: {file: install.yaml, namespace: shop}}
  - {at: 0s, apply: {file: install.yaml}}
`)
	for step, fallback := range []string{"shop", "default"} {
		got := map[string]string{}
		_, objects := appliedBy(t, p, step)
		for _, object := range objects {
			u := unstructured.Unstructured{Object: object}
			got[u.GetName()] = u.GetNamespace()
		}
		equal(t, "namespaces", got, map[string]string{"listed": fallback, "placed": "own", "empty": fallback, "global": ""})
	}
	_, err := files.plan(atZero("apply: {file: install.yaml, namespace: Not_One}"))
	wantBad(t, err, "", `"Not_One" cannot be the name of one`)
	_, err = charted.plan(atZero("apply: {helm: {chart: chart}, namespace: shop}"))
	wantBad(t, err, "", "goes inside helm")
}
