package apiserver

import (
	"reflect"
	"testing"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"
)

// Random values reach every field, so this also notices a check that Kubernetes adds.
func TestAPlainUpdateOfValidMetadataIsValid(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0)
	plain := 0
	for field := range reflect.TypeFor[metav1.ObjectMeta]().Fields() {
		for round := range 20 {
			both := [2]metav1.ObjectMeta{{Name: "a", UID: "u", ResourceVersion: "1", Generation: 2, CreationTimestamp: metav1.Unix(1, 0)}}
			both[1] = both[0]
			if changed := reflect.ValueOf(&both[round%2]).Elem().FieldByIndex(field.Index); round < 2 {
				changed.SetZero()
			} else {
				filler.Fill(changed.Addr().Interface())
			}
			meta, old := &both[0], &both[1]
			if !followsPlainly(meta, old) || len(apivalidation.ValidateObjectMeta(meta, false, apivalidation.NameIsDNSSubdomain, metadataPath)) > 0 {
				continue
			}
			plain++
			if errs := apivalidation.ValidateObjectMetaUpdate(meta, old, metadataPath); len(errs) > 0 {
				t.Errorf("another %s follows plainly, and the library says %v", field.Name, errs)
			}
		}
	}
	if plain == 0 {
		t.Error("no update was plain")
	}
}
