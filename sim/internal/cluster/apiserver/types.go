package apiserver

import (
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/generated/openapi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	openapicommon "k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// models holds OpenAPI schemas by name, from which field management learns how
// each list and map merges.
type models map[string]*spec.Schema

var (
	publishedModels = sync.OnceValue(func() map[string]openapicommon.OpenAPIDefinition { return openapi.GetOpenAPIDefinitions(modelRef) })
	objectMetaModel = metav1.ObjectMeta{}.OpenAPIModelName()
)

func modelRef(name string) spec.Ref { return spec.MustCreateRef("#/components/schemas/" + name) }

// include adds a published model and all that it refers to.
func (m models) include(name string) {
	if m[name] != nil {
		return
	}
	published := publishedModels()[name]
	m[name] = &published.Schema
	for _, needed := range published.Dependencies {
		m.include(needed)
	}
}

func (m models) addKind(gvk schema.GroupVersionKind, root spec.Schema) {
	root.Extensions = spec.Extensions{
		"x-kubernetes-preserve-unknown-fields": root.Extensions["x-kubernetes-preserve-unknown-fields"] == true,
		"x-kubernetes-group-version-kind":      []any{map[string]any{"group": gvk.Group, "version": gvk.Version, "kind": gvk.Kind}},
	}
	m[gvk.Version+"."+gvk.Kind] = &root
}

func (f *family) customTypes() (managedfields.TypeConverter, error) {
	types, err := f.schemaTypes()
	if err != nil {
		return nil, err
	}
	return withNamedTypes(types, f.forms())
}

func (f *family) schemaTypes() (managedfields.TypeConverter, error) {
	m := models{}
	m.include(objectMetaModel)
	for _, version := range f.forms() {
		m.addKind(version.GroupVersionKind, withObjectMeta(*version.model.(*customModel).structural.ToKubeOpenAPI(), true))
	}
	return managedfields.NewTypeConverter(m, false)
}

// withObjectMeta adds the fields that a CRD's schema leaves unsaid, at its root
// and in each embedded resource.
func withObjectMeta(s spec.Schema, resource bool) spec.Schema {
	for name, property := range s.Properties {
		s.Properties[name] = withObjectMeta(property, false)
	}
	if s.Items != nil && s.Items.Schema != nil {
		*s.Items.Schema = withObjectMeta(*s.Items.Schema, false)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		*s.AdditionalProperties.Schema = withObjectMeta(*s.AdditionalProperties.Schema, false)
	}
	if embedded, _ := s.Extensions.GetBool("x-kubernetes-embedded-resource"); resource || embedded {
		s.SetProperty("apiVersion", *spec.StringProperty())
		s.SetProperty("kind", *spec.StringProperty())
		s.SetProperty("metadata", spec.Schema{SchemaProps: spec.SchemaProps{Ref: modelRef(objectMetaModel)}})
	}
	return s
}

// typeOf returns a value that has the type of a kind.
func typeOf(types managedfields.TypeConverter, gvk schema.GroupVersionKind) (*typed.TypedValue, error) {
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(gvk)
	return types.ObjectToTyped(empty)
}
