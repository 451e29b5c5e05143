package apiserver

import (
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"pgregory.net/rapid"
)

func TestListsAreDistinctOnlyIfTheLibraryAgrees(t *testing.T) {
	const item = "{type: object, properties: {a: {type: string}, b: {type: integer}, c: {type: array, x-kubernetes-list-type: set, items: {type: string}}}}"
	lists := []string{
		"{type: array, x-kubernetes-list-type: set, items: {type: string}}",
		"{type: array, x-kubernetes-list-type: set, items: {type: object, properties: {a: {type: string}}}}",
		"{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a], items: " + item + "}",
		"{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a, b], items: " + item + "}",
		"{type: array, items: {type: array, x-kubernetes-list-type: set, items: {type: integer}}}",
	}
	verdicts := map[[2]bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		list := rapid.SampledFrom(lists).Draw(t, "list")
		props, structural := parseSchema("{type: object, properties: {a: " + list + ", b: {type: object, additionalProperties: " + list + "}}}")
		for range 20 {
			value, _ := drawValue(t, props).(Object)
			distinct, errs := findKeyedLists(structural).distinct(value), listtype.ValidateListSetsAndMaps(nil, structural, value)
			if distinct && len(errs) > 0 {
				t.Fatalf("%s is distinct, and the library says %v", toJSON(value), errs)
			}
			verdicts[[2]bool{distinct, len(errs) == 0}]++
		}
	})
	if verdicts[[2]bool{true, true}] == 0 || verdicts[[2]bool{false, false}] == 0 {
		t.Errorf("only these verdicts were seen: %v", verdicts)
	}
}
