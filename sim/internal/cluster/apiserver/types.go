package apiserver

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	yaml "go.yaml.in/yaml/v2"
	"k8s.io/apiextensions-apiserver/pkg/generated/openapi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	registration "k8s.io/kube-aggregator/pkg/client/applyconfiguration"
	openapicommon "k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/validation/spec"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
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

func (rt *resourceType) customTypes() (managedfields.TypeConverter, error) {
	types, err := rt.schemaTypes()
	if err != nil {
		return nil, err
	}
	return withNamedTypes(types, rt.versions())
}

func (rt *resourceType) schemaTypes() (managedfields.TypeConverter, error) {
	m := models{}
	m.include(objectMetaModel)
	for _, version := range rt.versions() {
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

// namedTypes gives each struct in a CRD's merge types a name. At every field, a merge
// compares the field's type with itself, down to the next name, and a CRD has none.
type namedTypes struct {
	managedfields.TypeConverter
	kinds map[schema.GroupVersionKind]typed.ParseableType
}

func withNamedTypes(types managedfields.TypeConverter, versions []*kindVersion) (managedfields.TypeConverter, error) {
	named, all := namedTypes{types, map[schema.GroupVersionKind]typed.ParseableType{}}, &typeNamer{}
	for i, kv := range versions {
		kind, err := typeOf(types, kv.GroupVersionKind)
		if err != nil {
			return nil, err
		}
		if i == 0 { // they share one schema
			for _, given := range kind.Schema().Types {
				all.add(given.Name, given.Atom)
			}
		}
		named.kinds[kv.GroupVersionKind] = typed.ParseableType{Schema: &all.Schema, TypeRef: kind.TypeRef()}
	}
	return named, nil
}

func (n namedTypes) ObjectToTyped(obj runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	if kind, ok := n.kinds[obj.GetObjectKind().GroupVersionKind()]; ok {
		return kind.FromUnstructured(obj.(*unstructured.Unstructured).Object, options...)
	}
	return n.TypeConverter.ObjectToTyped(obj, options...)
}

type typeNamer struct {
	smdschema.Schema
	made int
}

func (n *typeNamer) add(name string, atom smdschema.Atom) {
	atom = n.within(atom)
	n.Types = append(n.Types, smdschema.TypeDef{Name: name, Atom: atom})
}

func (n *typeNamer) within(atom smdschema.Atom) smdschema.Atom {
	if atom.List != nil {
		atom.List = new(*atom.List)
		atom.List.ElementType = n.refer(atom.List.ElementType)
	}
	if m := atom.Map; m != nil {
		atom.Map = &smdschema.Map{Fields: slices.Clone(m.Fields), Unions: m.Unions, ElementType: n.refer(m.ElementType), ElementRelationship: m.ElementRelationship}
		for i, field := range m.Fields {
			atom.Map.Fields[i].Type = n.refer(field.Type)
		}
	}
	return atom
}

func (n *typeNamer) refer(ref smdschema.TypeRef) smdschema.TypeRef {
	if ref.Inlined.Map == nil || len(ref.Inlined.Fields) == 0 {
		ref.Inlined = n.within(ref.Inlined)
		return ref
	}
	n.made++
	name := fmt.Sprint("struct ", n.made)
	n.add(name, ref.Inlined)
	ref.NamedType, ref.Inlined = &name, smdschema.Atom{}
	return ref
}

// builtinTypes holds client-go's merge types, one to a line, so that a process
// reads only those of the kinds that it writes. client-go reads all of its own
// at once, which takes longer than most runs. A test keeps the two alike.
//
//go:embed types_builtin.yaml
var builtinTypes string

var (
	builtinTypeLines = sync.OnceValue(func() map[string]string {
		lines := map[string]string{}
		for line := range strings.Lines(builtinTypes) {
			if rest, ok := strings.CutPrefix(line, "- {name: "); ok {
				name, _, _ := strings.Cut(rest, ",")
				lines[name] = line
			}
		}
		return lines
	})
	namedType = regexp.MustCompile(`"namedType":"([^"]+)"`)
)

func (rt *resourceType) builtinTypes() (managedfields.TypeConverter, error) {
	if rt.resource == apiServices {
		return registration.NewTypeConverter(catalog.Scheme()), nil
	}
	var needed []string
	for _, served := range rt.served {
		name, err := catalog.Scheme().ToOpenAPIDefinitionName(served.GroupVersionKind)
		if err != nil {
			return nil, err
		}
		needed = append(needed, name)
	}
	if rt.resource == definitions || rt.storage.Kind.Kind == "Scale" { // client-go lacks these
		m := models{}
		m.include(needed[0])
		m.addKind(rt.storage.GroupVersionKind, *m[needed[0]])
		return managedfields.NewTypeConverter(m, false)
	}
	var text []byte
	for seen := map[string]bool{}; len(needed) > 0; needed = needed[1:] {
		if name := needed[0]; !seen[name] {
			seen[name] = true
			line := builtinTypeLines()[name]
			text = append(text, line...)
			for _, match := range namedType.FindAllStringSubmatch(line, -1) {
				needed = append(needed, match[1])
			}
		}
	}
	parser := &typed.Parser{}
	if err := yaml.Unmarshal(text, &parser.Schema.Types); err != nil {
		return nil, err
	}
	return managedfields.NewSchemeTypeConverter(catalog.Scheme(), parser), nil
}
