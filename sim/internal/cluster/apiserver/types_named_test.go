package apiserver

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"pgregory.net/rapid"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// mergeOutcome tells what field management makes of two objects, or nothing if one does not fit.
func mergeOutcome(types managedfields.TypeConverter, a, b Object) string {
	left, leftErr := types.ObjectToTyped(&unstructured.Unstructured{Object: a})
	right, rightErr := types.ObjectToTyped(&unstructured.Unstructured{Object: b})
	if leftErr != nil || rightErr != nil {
		return ""
	}
	fields, _ := right.ToFieldSet()
	changes, _ := left.Compare(right)
	merged, _ := left.Merge(right)
	return fmt.Sprint(fields, changes, merged.AsValue().Unstructured(), left.RemoveItems(fields).AsValue().Unstructured())
}

func TestNamedTypesMergeAsNamelessOnesDo(t *testing.T) {
	gvk, merges := schema.GroupVersionKind{Group: "g", Version: "v1", Kind: "K"}, 0
	rapid.Check(t, func(t *rapid.T) {
		props, structural := parseSchema("{type: object, properties: {spec: {type: object, properties: {a: " + drawSchema(t, 3) + "}}}}")
		m := models{}
		m.include(objectMetaModel)
		m.addKind(gvk, withObjectMeta(*structural.ToKubeOpenAPI(), true))
		nameless, err := managedfields.NewTypeConverter(m, false)
		utilruntime.Must(err)
		named, err := withNamedTypes(nameless, []*kindVersion{{Kind: &catalog.Kind{GroupVersionKind: gvk}}})
		utilruntime.Must(err)

		kind, _ := typeOf(named, gvk)
		root, _ := kind.Schema().Resolve(kind.TypeRef())
		if spec, _ := root.FindField("spec"); spec.Type.NamedType == nil {
			t.Fatal("the spec's type has no name")
		}
		draw := func() Object {
			return Object{"apiVersion": "g/v1", "kind": "K", "spec": Object{"a": drawValue(t, new(props.Properties["spec"].Properties["a"]))}}
		}
		for range 10 {
			a, b := draw(), draw()
			got, want := mergeOutcome(named, a, b), mergeOutcome(nameless, a, b)
			if got != want {
				t.Fatalf("%v and %v gave\n%s\nwant\n%s", a, b, got, want)
			}
			if got != "" {
				merges++
			}
		}
	})
	if merges < 100 {
		t.Errorf("only %d pairs fitted their schema", merges)
	}
}
