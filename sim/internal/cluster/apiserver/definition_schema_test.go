package apiserver

import (
	"reflect"
	"strings"
	"testing"
)

func TestAnUpdateOfACRDIsValidatedWithOrWithoutItsSchemas(t *testing.T) {
	const path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
	c := newCluster(t, Options{})
	version := func(size string) string {
		return "versions: [{name: v1, served: true, storage: true, selectableFields: [{jsonPath: .size}], " +
			"schema: {openAPIV3Schema: {type: object, properties: {size: {type: " + size + ", default: 1}}}}}]"
	}
	c.must(201, "POST", path, "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gears.example.com}, "+
		"spec: {group: example.com, scope: Cluster, names: {kind: Gear, plural: gears}, "+version("integer")+"}}")
	for spec, want := range map[string]string{
		version("string"):                   "properties[size].default",
		"preserveUnknownFields: true":       "in order to use defaults",
		"conversion: {strategy: Webhook}":   "spec.conversion.webhookClientConfig",
		"scope: Namespaced":                 "immutable",
		"names: {shortNames: [Not_a_name]}": "spec.names.shortNames[0]",
	} {
		if response := c.do("MERGE", path+"/gears.example.com", "spec: {"+spec+"}"); response.Status != 422 || !strings.Contains(string(response.Body), want) {
			t.Errorf("%s: got %d %s, want a 422 about %s", spec, response.Status, response.Body, want)
		}
	}
	equal(t, "the generation after a label", at(c.must(200, "MERGE", path+"/gears.example.com", "metadata: {labels: {a: b}}"), "metadata.generation"), "1")
	equal(t, "the generation after a short name", at(c.must(200, "MERGE", path+"/gears.example.com", "spec: {names: {shortNames: [gr]}}"), "metadata.generation"), "2")
	equal(t, "the default", at(c.must(201, "POST", "/apis/example.com/v1/gears", "{apiVersion: example.com/v1, kind: Gear, metadata: {name: a}}"), "size"), "1")
}

func TestCRDsShareOnlyEqualSchemas(t *testing.T) {
	other := parseCRD(strings.Replace(widgetDefinition, "default: red", "default: blue", 1))
	other.Spec.Versions[1].Schema = nil
	for _, crd := range []*definition{widgetCRD, other, widgetCRD} {
		if got, want := wholeMap(crd), toMap(crd); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %#v\nwant %#v", got, want)
		}
	}
}
