package catalog

import (
	"errors"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

const widgets = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - {name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  - {name: v2, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}
  - name: v1
    served: true
    storage: false
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          metadata: {type: object}
          spec:
            type: object
            properties:
              sizes: {type: array, items: {type: integer}}
              weights: {type: object, additionalProperties: {type: number}}
              port: {x-kubernetes-int-or-string: true}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

func read(t *testing.T, texts ...string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	t.Helper()
	docs, err := manifest.Read("crds.yaml", []byte(strings.Join(texts, "---\n")))
	if err != nil {
		t.Fatal(err)
	}
	return CRDs(docs)
}

func catalogOf(t *testing.T, texts ...string) *Catalog {
	t.Helper()
	crds, err := read(t, texts...)
	if err != nil {
		t.Fatal(err)
	}
	return New(nil).With(crds...)
}

func outcome(k *Kind, err error) string {
	if err != nil {
		return err.Error()
	}
	return k.GroupVersion().String() + " " + k.Resource
}

func TestByName(t *testing.T) {
	c := catalogOf(t, widgets, strings.NewReplacer("Widget", "Service", "widget", "service").Replace(widgets))
	for name, want := range map[string]string{
		"Pod":                     "v1 pods",
		"Deployment.apps":         "apps/v1 deployments",
		"HorizontalPodAutoscaler": "autoscaling/v2 horizontalpodautoscalers",
		"Event":                   "v1 events",
		"Event.events.k8s.io":     "events.k8s.io/v1 events",
		"Widget":                  "example.com/v1 widgets",
		"Service.core":            "v1 services",
		"Service":                 `kind "Service" is in more than one group: write Service.core or Service.example.com`,
		"widgets":                 `unknown kind "widgets" (did you mean "Widget"?)`,
		"Widget.example.con":      `unknown kind "Widget.example.con" (did you mean "Widget.example.com"?)`,
		"Job.cluster.x-k8s.io":    `unknown kind "Job.cluster.x-k8s.io" (did you mean "Job.batch"?)`,
		"Machine":                 `unknown kind "Machine": it is not built in, and none of the system's CRDs defines it`,
	} {
		if got := outcome(c.ByName(name)); got != want {
			t.Errorf("ByName(%q) = %s, want %s", name, got, want)
		}
	}
}

func TestByGVK(t *testing.T) {
	c := catalogOf(t, widgets)
	for gvk, want := range map[[2]string]string{
		{"example.com/v1beta1", "Widget"}: "example.com/v1beta1 widgets",
		{"example.com/v2", "Widget"}:      `kind "Widget" is not served in apiVersion "example.com/v2" (it is in example.com/v1, example.com/v1beta1)`,
		{"v1", "Deployment"}:              `kind "Deployment" is not served in apiVersion "v1" (it is in apps/v1)`,
		{"v1", "Configmap"}:               `unknown kind "Configmap" (did you mean "ConfigMap"?)`,
	} {
		if got := outcome(c.ByGVK(schema.FromAPIVersionAndKind(gvk[0], gvk[1]))); got != want {
			t.Errorf("ByGVK(%v) = %s, want %s", gvk, got, want)
		}
	}
}

func TestWithReplacesACRDInTheCopyAlone(t *testing.T) {
	before := catalogOf(t, widgets)
	crds, err := read(t, strings.Replace(widgets, "Namespaced", "Cluster", 1))
	if err != nil {
		t.Fatal(err)
	}
	for c, want := range map[*Catalog]bool{before.With(crds...): false, before: true} {
		found := slices.DeleteFunc(c.Kinds(), func(k *Kind) bool { return k.Kind != "Widget" })
		if len(found) != 1 || found[0].Namespaced != want || !found[0].Status || found[0].Singular != "widget" {
			t.Errorf("found %+v, want one with Namespaced %t", found, want)
		}
	}
}

func TestCRDsLeavesOutPatchesAndRepeats(t *testing.T) {
	const head = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.com}\n"
	crds, err := read(t, head, head+"spec: {conversion: {strategy: Webhook}}\n", widgets, widgets, "apiVersion: v1\nkind: Service\n")
	if err != nil || len(crds) != 1 {
		t.Errorf("got %d CRDs and %v, want one", len(crds), err)
	}
}

func TestCRDsRefusesWhatCannotBeServed(t *testing.T) {
	for _, test := range [][3]string{
		{"k8s.io/v1", "k8s.io/v1beta1", "serves only apiextensions.k8s.io/v1"},
		{"name: widgets.example.com", "name: widgets", `its name must be "widgets.example.com"`},
		{"scope: Namespaced", "scope: namespaced", "spec.scope"},
		{"kind: Widget, ", "", "spec.names.kind"},
		{"storage: true", "storage: false", "exactly one"},
		{"served: true", "served: 3", "cannot read"},
		{", schema: {openAPIV3Schema: {type: object}}", "", `version "v1beta1" has no schema`},
		{"type: integer", "type: string", "differs from the one at crds.yaml:1"},
	} {
		_, err := read(t, widgets, strings.Replace(widgets, test[0], test[1], 1))
		if !errors.Is(err, input.ErrBad) || !strings.HasPrefix(err.Error(), "crds.yaml:28: ") || !strings.Contains(err.Error(), test[2]) {
			t.Errorf("with %q: %v, want %q at line 28", test[1], err, test[2])
		}
	}
}

func TestFields(t *testing.T) {
	c := catalogOf(t, widgets)
	for path, want := range map[string]Shape{
		"Pod kind":                                 String,
		"Pod metadata creationTimestamp":           String,
		"Pod metadata managedFields * fieldsV1":    Open,
		"Pod spec containers * resources limits *": Scalar,
		"Pod spec volumes * secret optional":       Boolean,
		"Secret data *":                            String,
		"Service spec ports * targetPort":          Scalar,
		"Deployment spec replicas":                 Integer,
		"ControllerRevision data":                  Open,
		"Widget metadata labels":                   Map,
		"Widget spec sizes *":                      Integer,
		"Widget spec weights *":                    Number,
		"Widget spec port":                         Scalar,
		"Widget spec free":                         Open,
		"CustomResourceDefinition spec versions * schema openAPIV3Schema not not required": List,
	} {
		steps := strings.Fields(path)
		kind, err := c.ByName(steps[0])
		if err != nil {
			t.Fatal(err)
		}
		field := kind.Fields()
		for _, step := range steps[1:] {
			if next := field.Fields[step]; next != nil {
				field = next
			} else if field = field.Elem; step != "*" || field == nil {
				t.Fatalf("%s: no %s", path, step)
			}
		}
		if field.Shape != want {
			t.Errorf("%s has shape %d, want %d", path, field.Shape, want)
		}
	}
	for _, kind := range Builtin() {
		if kind.Fields().Fields["metadata"] == nil {
			t.Errorf("%s has no metadata", kind.QualifiedName())
		}
	}
}
