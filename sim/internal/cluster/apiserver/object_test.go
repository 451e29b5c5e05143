package apiserver

import (
	"maps"
	"math/rand"
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/randfill"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// Random values reach every field, so this also notices one that Kubernetes adds.
func TestMapsAreThoseOfTheConverter(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0.3).NumElements(0, 2).Funcs(
		func(f *metav1.FieldsV1, _ randfill.Continue) { *f = *metav1.NewFieldsV1(`{"f:data":{".":{}}}`) },
	)
	for i := range 300 {
		obj := &corev1.ConfigMap{}
		if i > 0 {
			filler.Fill(obj)
		}
		if got, want := wholeMap(obj), toMap(obj); !reflect.DeepEqual(got, want) {
			t.Fatalf("got  %#v\nwant %#v", got, want)
		}
	}
}

func TestEveryBuiltInKindHasTheConvertersMap(t *testing.T) {
	filler := fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(1), scheme.Codecs).NilChance(0.3).NumElements(0, 1).MaxDepth(4)
	for _, kind := range catalog.Builtin() {
		obj := findKind(maps.Values(builtinResourceTypes()), kind.GroupVersionKind).model.empty()
		filler.Fill(obj)
		obj.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
		obj.SetManagedFields(nil)
		if got, want := wholeMap(obj), toMap(obj); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %#v\nwant %#v", got, want)
		}
	}
}

func TestOwnableMetadataIsComparedInEveryField(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0)
	for field := range reflect.TypeFor[metav1.ObjectMeta]().Fields() {
		var a, b metav1.ObjectMeta
		filler.Fill(&a)
		b = *a.DeepCopy()
		filler.Fill(reflect.ValueOf(&b).Elem().FieldByIndex(field.Index).Addr().Interface())
		if got, want := sameOwnable(&a, &b), reflect.DeepEqual(ownableMetadata(&a), ownableMetadata(&b)); got != want {
			t.Errorf("with another %s, they are the same: %t", field.Name, got)
		}
	}
}

func TestManagersShareOnlyWhatIsAlike(t *testing.T) {
	for _, e := range []metav1.ManagedFieldsEntry{
		{Manager: "a"}, {Manager: "a", Time: new(metav1.Unix(1, 0))}, {Manager: "a", Time: new(metav1.Unix(2, 0))}, {Manager: "b", Time: new(metav1.Unix(2, 0))},
	} {
		e.FieldsV1 = metav1.NewFieldsV1(`{"f:data":{}}`)
		for range 2 {
			if got, want := managerMap(e), toMap(&e); !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
	}
}

// Random values reach every field, so this also notices one that Kubernetes adds.
func TestAnEventLosesNothingOnItsWayThroughTheOtherGroup(t *testing.T) {
	filler, groups := randfill.NewWithSeed(1).NilChance(0).Funcs(func(*metav1.FieldsV1, randfill.Continue) {}), builtinResourceTypes()[events].served
	for i, own := range groups {
		event := own.model.empty()
		filler.Fill(event)
		event.GetObjectKind().SetGroupVersionKind(own.GroupVersionKind)
		other := convertEvent(event, groups[1-i])
		if back := convertEvent(other, own); reflect.TypeOf(other) != reflect.TypeOf(groups[1-i].model.empty()) || !reflect.DeepEqual(back, event) {
			t.Errorf("%+v\nbecame a %T, and came back as\n%+v", event, other, back)
		}
	}
}
