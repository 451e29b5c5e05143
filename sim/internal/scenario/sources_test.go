package scenario_test

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/run"
	. "github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/timeline"
)

// tree is files by their paths. Its scenario is test/s.yaml.
type tree map[string]string

func (files tree) with(more tree) tree {
	all := maps.Clone(files)
	maps.Copy(all, more)
	return all
}

func (files tree) fs() fstest.MapFS {
	all := fstest.MapFS{}
	for name, data := range files {
		all[name] = &fstest.MapFile{Data: []byte(data)}
	}
	return all
}

// plan reads the scenario as an embedded one.
func (files tree) plan(body string) (*Plan, error) {
	return planFile("test/s.yaml", body, yamldoc.BesideIn(files.fs(), "test/s.yaml"))
}

func planFile(name, body string, read Files) (*Plan, error) {
	scenarios, err := run.Format.Parse(name, []byte(head+body), read)
	if err != nil {
		return nil, err
	}
	p, err := scenarios[0].Plan(Input{})
	return p, cmp.Or(err, CheckSize(scenarios))
}

func (files tree) mustPlan(t testing.TB, body string) *Plan {
	t.Helper()
	p, err := files.plan(body)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// appliedBy gives a step's objects in their order, and by "Kind namespace/name".
func appliedBy(t testing.TB, p *Plan, step int) (order []string, byName map[string]object) {
	t.Helper()
	byName = map[string]object{}
	for _, m := range actionOf[*timeline.Apply](t, p, step, 0).Manifests {
		u := unstructured.Unstructured{Object: m.Object}
		name := fmt.Sprintf("%s %s/%s", u.GetKind(), u.GetNamespace(), u.GetName())
		order, byName[name] = append(order, name), m.Object
	}
	return order, byName
}

func named(kind, name, rest string) string {
	return "apiVersion: v1\nkind: " + kind + "\nmetadata: {name: " + name + "}\n" + rest + "\n"
}

var kustomized = tree{
	"config/default/kustomization.yaml": `namespace: shop
namePrefix: shop-
resources: [../crd, ../manager]
commonAnnotations: {path: "https://example.com"}
patches: [{path: more.yaml, target: {kind: Deployment}}]
patchesStrategicMerge: [image.yaml]
configMapGenerator: [{name: settings, literals: ["url=https://example.com"], files: [note.txt], options: {disableNameSuffixHash: true}}]
vars: [{name: SERVICE, objref: {apiVersion: v1, kind: Service, name: hooks}}]
replacements:
  - source: {kind: Service, fieldPath: metadata.namespace}
    targets: [{select: {kind: ConfigMap}, fieldPaths: [data.home], options: {create: true}}]
`,
	"config/default/note.txt":           "a &b c: [ builtin",
	"config/default/more.yaml":          "- {op: add, path: /spec/template/spec/containers/0/args/-, value: --more}",
	"config/default/image.yaml":         "{apiVersion: apps/v1, kind: Deployment, metadata: {name: manager}, spec: {template: {spec: {containers: [{name: manager, image: new}]}}}}",
	"config/crd/kustomization.yaml":     "resources: [widgets.yaml]",
	"config/crd/widgets.yaml":           widgetCRD,
	"config/manager/kustomization.yaml": "resources: [all.yaml]",
	"config/manager/all.yaml": "\ufeff" + `apiVersion: apps/v1
kind: Deployment
metadata: {name: manager}
spec: {template: {spec: {containers: [{name: manager, image: old, args: ["--service=$(SERVICE)", "${HOME}"]}]}}}
---
` + named("Service", "hooks", ""),
}

var applyDefault = atZero("apply: {kustomize: ../config/default}")

func TestKustomize(t *testing.T) {
	body := atZero("apply: [{kustomize: ../config/default}, {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}]") + "measures: {m: {count: {kind: Widget}}}"
	p := kustomized.mustPlan(t, body)
	order, objects := appliedBy(t, p, 0)
	equal(t, "objects", order, []string{
		"CustomResourceDefinition /widgets.example.com", "ConfigMap shop/shop-settings", "Service shop/shop-hooks", "Deployment shop/shop-manager", "Widget default/w",
	})
	containers, _, _ := unstructured.NestedSlice(objects[order[3]], "spec", "template", "spec", "containers")
	equal(t, "containers", containers, []any{object{"name": "manager", "image": "new", "args": []any{"--service=shop-hooks", "${HOME}", "--more"}}})
	equal(t, "data", objects[order[1]]["data"], object{"home": "shop", "url": "https://example.com", "note.txt": "a &b c: [ builtin"})

	equal(t, "digest after a comment", kustomized.with(tree{"config/crd/widgets.yaml": "# Words.\n" + widgetCRD}).mustPlan(t, body).Digest, p.Digest)
	if kustomized.with(tree{"config/default/note.txt": "other"}).mustPlan(t, body).Digest == p.Digest {
		t.Error("another rendering gave the same digest")
	}
}

func TestRefusedKustomizations(t *testing.T) {
	const crd, at = "config/crd/kustomization.yaml", "config/crd/kustomization.yaml:1: "
	const plugin = `{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: "https://patches.invalid/p.yaml"}`
	bomb := "a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct {
		files    tree
		at, want string
	}{
		{tree{crd: "resources: [https://bases.invalid/a.yaml]"}, at, `"https://bases.invalid/a.yaml" is remote`},
		{tree{crd: "Bases: ['git@bases.invalid:a/b']"}, at, "is remote"},
		{tree{crd: "components: ['ssh://bases.invalid/a/b?ref=v1']"}, at, "is remote"},
		{tree{crd: "configMapGenerator: [{name: a, files: ['k=https://bases.invalid/k']}]"}, at, "is remote"},
		{tree{crd: "transformers: ['" + plugin + "']"}, at, "is remote"},
		{tree{crd: "transformers: [p.yaml]", "config/crd/p.yaml": plugin}, "config/crd/p.yaml:1: ", "is remote"},
		{tree{crd: "resources: [a"}, "config/crd/kustomization.yaml:", ""},
		{tree{crd: "resources: [gone.yaml]"}, "test/s.yaml:6: ", "config/crd/gone.yaml"},
		{tree{crd: "resources: [../default]"}, "test/s.yaml:6: ", "cycle"},
		{tree{crd: "helmCharts: [{name: a}]"}, "test/s.yaml:6: ", "--enable-helm"},
		{tree{"config/crd/widgets.yaml": named("ConfigMap", "a", "dta: {}")}, "config/default (rendered):", `did you mean "data"`},
		{tree{"config/crd/widgets.yaml": named("ConfigMap", "a", bomb)}, "config/crd/widgets.yaml:", "the limit of"},
		{tree{"config/crd/widgets.yaml": strings.Repeat("#", yamldoc.MaxBytes+1)}, "test/s.yaml:6: ", "limit of 16 MiB"},
	} {
		_, err := kustomized.with(c.files).plan(applyDefault)
		wantBad(t, err, c.at, c.want)
	}
}

func TestRefusedSources(t *testing.T) {
	for source, want := range map[string]string{
		"{}":                      `needs the key "file", "kustomize" or "helm"`,
		"{file: a, kustomize: b}": "cannot go together",
		"{kustomise: a}":          `did you mean "kustomize"`,
		"{kustomize: /config}":    "works elsewhere too",
		"{kustomize: nowhere}":    `cannot render "nowhere": file does not exist`,
		"{kustomize: ../config}":  "unable to find one of",
		"{kustomize: ../config/crd/widgets.yaml}":          "found a file",
		"{kustomize: 'https://bases.invalid/a'}":           "is remote",
		"{helm: {chart: 'oci://charts.invalid/a'}}":        "is remote",
		"{file: ../config}":                                "is a directory",
		"{helm: {release: a}}":                             `needs the key "chart"`,
		"{helm: {chart: ../config}}":                       "Chart.yaml",
		"{helm: {chart: ../config/crd/widgets.yaml}}":      "its .tgz",
		"{helm: {chart: ../chart, values: a.yaml}}":        "expected a map",
		"{helm: {chart: ../chart, release: Not_Valid}}":    `release "Not_Valid"`,
		"{helm: {chart: ../chart, namespace: Not_Valid}}":  "cannot be the name",
		"{helm: {chart: ../chart, values: {size: large}}}": "size",
		"{module: example.com/a, kustomize: ../elsewhere}": "leads out of the module",
	} {
		_, err := kustomized.with(charted).plan(atZero("apply: " + source))
		wantBad(t, err, "test/s.yaml:6: ", want)
	}
	_, err := kustomized.plan("timeline:\n" + stepOf(500_000, "apply: {kustomize: ../config/default}"))
	wantBad(t, err, "test/s.yaml:6: ", "limit of 1000000 objects")
}

func hook(kind, name, annotations string) string {
	version := map[string]string{"Job": "batch/"}[kind] + "v1"
	return "---\n{apiVersion: " + version + ", kind: " + kind + ", metadata: {name: " + name + ", annotations: {helm.sh/hook: " + annotations + "}}}\n"
}

var charted = tree{
	"chart/Chart.yaml": `{apiVersion: v2, name: shop, version: 1.0.0, kubeVersion: ">=1.30", dependencies: [
  {name: db, version: 1.0.0, condition: db.enabled}, {name: extra, version: 1.0.0, condition: extra.enabled}]}`,
	"chart/.helmignore":          "*.bak\n",
	"chart/values.yaml":          "{size: 1, color: red, db: {enabled: true}, extra: {enabled: false}}",
	"chart/values.schema.json":   `{"properties": {"size": {"type": "integer"}}}`,
	"chart/crds/widgets.yaml":    widgetCRD,
	"chart/templates/NOTES.txt":  "Enjoy: [",
	"chart/templates/old.bak":    "{{ broken",
	"chart/templates/_names.tpl": `{{ define "name" }}{{ .Release.Name }}-shop{{ end }}`,
	"chart/templates/a.yaml": "\ufeff" + `apiVersion: example.com/v1
kind: Widget
metadata:
  name: {{ include "name" . }}
spec:
  size: {{ .Values.size }}
  free:
    facts: {{ .Values.color }} {{ .Release.Namespace }} {{ .Capabilities.KubeVersion.Minor }}
    has: {{ range list "apps/v1/Deployment" "example.com/v1/Widget" "example.com/v1/Gadget" "policy/v1beta1" }}{{ $.Capabilities.APIVersions.Has . }} {{ end }}
`,
	"chart/templates/b.yaml": named("Namespace", "other", "") + hook("Pod", "test", "test") + hook("Secret", "upgrade", "pre-upgrade") + hook("Job", "last", "post-install") +
		hook("Secret", "second", "pre-install") + hook("Secret", "z-first", "'pre-upgrade, pre-install', helm.sh/hook-weight: '-1'") +
		hook("Secret", "fleeting", "pre-install, helm.sh/hook-delete-policy: hook-succeeded"),
	"chart/charts/db/Chart.yaml":          "{apiVersion: v2, name: db, version: 1.0.0}",
	"chart/charts/db/templates/a.yaml":    named("Service", "db", ""),
	"chart/charts/extra/Chart.yaml":       "{apiVersion: v2, name: extra, version: 1.0.0}",
	"chart/charts/extra/templates/a.yaml": named("Service", "extra", ""),
}

func TestHelm(t *testing.T) {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	archive, files := tar.NewWriter(zip), charted.fs()
	delete(files, "chart/templates/old.bak")
	if err := errors.Join(archive.AddFS(files), archive.Close(), zip.Close()); err != nil {
		t.Fatal(err)
	}
	for _, chart := range []string{"../chart", "shop.tgz"} {
		step := "  - {at: 0s, apply: {helm: {chart: " + chart + ", release: one, namespace: mall, values: {size: '${n}'}}}}\n"
		p := charted.with(tree{"test/shop.tgz": packed.String(), "test/gadget.yaml": string(besideScenario["gadget.yaml"].Data)}).
			mustPlan(t, "params: {n: 3}\ntimeline:\n"+step+"  - {at: 0s, apply: {file: gadget.yaml}}\n"+step)
		order, objects := appliedBy(t, p, 0)
		equal(t, chart, order, []string{
			"CustomResourceDefinition /widgets.example.com", "Secret mall/z-first", "Secret mall/second",
			"Namespace /other", "Service mall/db", "Widget mall/one-shop", "Job mall/last",
		})
		equal(t, "spec", objects[order[5]]["spec"], object{"size": int64(3), "free": object{"facts": "red mall 34", "has": "true true false false"}})
		equal(t, "metadata", objects[order[4]]["metadata"], object{
			"name": "db", "namespace": "mall", "labels": object{"app.kubernetes.io/managed-by": "Helm"},
			"annotations": object{"meta.helm.sh/release-name": "one", "meta.helm.sh/release-namespace": "mall"},
		})
		_, objects = appliedBy(t, p, 2)
		equal(t, "after a CRD", objects[order[5]]["spec"].(object)["free"].(object)["has"], "true true true false")
	}
}

var applyChart = atZero("apply: {helm: {chart: ../chart}}")

func TestAChartRepeats(t *testing.T) {
	template := `{{ $ca := genCA "ca" 10 }}{{ $pair := genSignedCert "a" (list "192.0.2.1") (list "a.svc") 2 $ca }}` + named("ConfigMap", "a", `data:
  ca: {{ quote $ca.Cert }}
  cert: {{ quote $pair.Cert }}
  key: {{ quote $pair.Key }}
  one: {{ list (randAlphaNum 20) (randAlpha 3) (randNumeric 3) (randAscii 3) (randBytes 3) (randInt 1 99) uuidv4 | toString | quote }}
  day: {{ now | date "Jan 2 2006" }}
  keys: {{ keys .Values | join "," }}`)
	var all []object
	for _, comment := range []string{"# Rendered", "# anew."} {
		_, objects := appliedBy(t, charted.with(tree{"chart/templates/c.yaml": template + comment}).mustPlan(t, "start: 2030-05-06\n"+applyChart), 0)
		all = append(all, objects["ConfigMap default/a"]["data"].(object))
	}
	data := all[0]
	equal(t, "the second rendering", all[1], data)
	equal(t, "day and keys", []any{data["day"], data["keys"]}, []any{"May 6 2030", "color,db,extra,size"})
	pair, err := tls.X509KeyPair([]byte(data["cert"].(string)), []byte(data["key"].(string)))
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(data["ca"].(string)))
	for day, valid := range map[int]bool{7: true, 9: false} {
		if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "a.svc", CurrentTime: time.Date(2030, 5, day, 0, 0, 0, 0, time.UTC)}); (err == nil) != valid {
			t.Errorf("on May %d: %v", day, err)
		}
	}
}

func TestRefusedCharts(t *testing.T) {
	const template, meta, step = "chart/templates/c.yaml", "chart/Chart.yaml", "test/s.yaml:6: "
	for _, c := range []struct{ file, text, at, want string }{
		{template, `{{ lookup "v1" "Secret" "a" "b" }}`, step, "not modelled: the template function lookup"},
		{template, `{{ tpl "{{ htpasswd 1 2 }}" . }}`, step, "not modelled: the template function htpasswd"},
		{template, `{{ required "give a name" .Values.name }}`, step, "templates/c.yaml:1:3): give a name"},
		{template, "{{ until 2000000000 }}", step, "above the limit"},
		{template, named("ConfigMap", "a", "dta: {}"), template + " (rendered):4: ", `did you mean "data"`},
		{template, "a: b", template + " (rendered):1: ", "has no apiVersion"},
		{template, hook("Job", "first", "pre-install"), template + " (rendered):2: ", `pre-install hook "first"`},
		{meta, "{apiVersion: v2, name: a, version: 1.0.0, kubeVersion: <1.20}", step, "requires Kubernetes <1.20"},
		{meta, "{apiVersion: v2, name: a, version: 1.0.0, type: library}", step, "library chart"},
		{meta, "{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{name: b}]}", step, `"b" is not in charts/`},
		{"chart/charts/db/values.schema.json", `{"$ref": "https://schemas.invalid/a.json"}`, step, "refers to https://schemas.invalid/a.json"},
	} {
		_, err := charted.with(tree{c.file: c.text}).plan(applyChart)
		wantBad(t, err, c.at, c.want)
	}
}

func TestPathsInAModule(t *testing.T) {
	files := tree{"go.mod": "module example.com/tests\ngo 1.24\nrequire example.com/shop v1.0.0\nreplace example.com/shop => ./shop\n", "test/.keep": ""}
	for name, data := range kustomized.with(charted).with(tree{"go.mod": "module example.com/shop\n", "bad.yaml": "a: b"}) {
		files["shop/"+name] = data
	}
	var digests []string
	for range 2 {
		root, err := filepath.EvalSymlinks(t.TempDir())
		if err := cmp.Or(err, os.CopyFS(root, files.fs())); err != nil {
			t.Fatal(err)
		}
		name := filepath.Join(root, "test", "s.yaml")
		p, err := planFile(name, `programs: {shop: {module: example.com/shop, dir: config}}
timeline:
  - {at: 0s, apply: {module: example.com/shop, file: config/crd/widgets.yaml}}
  - {at: 0s, apply: {module: example.com/shop, kustomize: config/default}}
  - {at: 0s, apply: {module: example.com/shop, helm: {chart: chart}}}
`, yamldoc.Beside(name))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "dir", p.Programs[0].Dir, filepath.Join(root, "shop", "config"))
		for step, want := range []int{1, 4, 7} {
			order, _ := appliedBy(t, p, step)
			equal(t, "objects", len(order), want)
		}
		digests = append(digests, p.Digest)
		_, err = planFile(name, atZero("apply: {module: example.com/shop, file: bad.yaml}"), yamldoc.Beside(name))
		wantBad(t, err, "example.com/shop/bad.yaml:1: ", "has no apiVersion")
		_, err = planFile(name, atZero("apply: {module: example.com/other, file: a.yaml}"), yamldoc.Beside(name))
		wantBad(t, err, name+":6: ", "cannot find example.com/other")
	}
	equal(t, "the digest in another folder", digests[1], digests[0])
}

func BenchmarkKustomize(b *testing.B) {
	for i := 0; b.Loop(); i++ {
		kustomized.with(tree{"config/default/note.txt": fmt.Sprint(i)}).mustPlan(b, applyDefault)
	}
}
