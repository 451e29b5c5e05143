package apiserver

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"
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
