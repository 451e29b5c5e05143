// Package catalog owns the kinds that a system knows, built in or from CRDs:
// their names, their scope and their fields.
package catalog

import (
	"cmp"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

// Kind is one served version of a kind. It is never modified once made.
type Kind struct {
	schema.GroupVersionKind
	// Resource is the plural name in URLs and RBAC rules.
	Resource   string
	Singular   string
	ShortNames []string
	Namespaced bool
	// Status and Scale say which subresources the kind has.
	Status bool
	Scale  bool
	// CreateOnly marks a kind that is a question or an order, such as a
	// TokenReview or a Binding: it is answered, and never stored.
	CreateOnly bool
	// CRD is nil for a built-in kind.
	CRD *apiextensionsv1.CustomResourceDefinition

	schemaFields func() *Field
	// stored is a CRD's storage version, which need not be served.
	stored *Kind
}

// Stored returns the kind as the store holds it, and so as its changes are told.
func (k *Kind) Stored() *Kind {
	if k.Alias() {
		all := Builtin()
		return all[slices.IndexFunc(all, func(other *Kind) bool { return other.GroupKind() == coreEvent })]
	}
	return cmp.Or(k.stored, k)
}

// StoredAs names the collection that holds a resource's objects.
func StoredAs(resource schema.GroupResource) schema.GroupResource {
	if resource.Group == newEvent.Group && resource.Resource == "events" {
		resource.Group = coreEvent.Group
	}
	return resource
}

// Alias reports whether the kind only shows objects that another group stores.
func (k *Kind) Alias() bool { return k.GroupKind() == newEvent }

// Covers reports whether a request for gk is about this kind. Two groups serve the same Events.
func (k *Kind) Covers(gk schema.GroupKind) bool {
	return k.GroupKind() == gk || k.GroupKind() == coreEvent && gk == newEvent
}

var (
	coreEvent = schema.GroupKind{Kind: "Event"}
	newEvent  = schema.GroupKind{Group: "events.k8s.io", Kind: "Event"}
)

// QualifiedName returns the name that fits this kind alone: "Pod", "Deployment.apps".
func (k *Kind) QualifiedName() string { return k.GroupKind().String() }

// GroupResource returns the kind's group and plural name.
func (k *Kind) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}
}

// Shape is the JSON type of a field.
type Shape int

// The shapes of a field.
const (
	// Open is a field of which nothing is known: anything may stand in or under it.
	Open Shape = iota
	Struct
	Map
	List
	String
	Integer
	Number
	Boolean
	// Scalar is a string or a number, such as a quantity.
	Scalar
)

// Field describes one place in an object. Fields may form a cycle.
type Field struct {
	Shape Shape
	// Fields holds the members of a Struct.
	Fields map[string]*Field
	// Elem describes the values of a Map or a List.
	Elem *Field
}

// KindsOf returns the served versions of a defaulted CRD, in the order in
// which discovery prefers them.
func KindsOf(crd *apiextensionsv1.CustomResourceDefinition) []*Kind {
	var kinds []*Kind
	var stored *Kind
	names := crd.Spec.Names
	for _, v := range crd.Spec.Versions {
		kind := &Kind{
			GroupVersionKind: schema.GroupVersionKind{Group: crd.Spec.Group, Version: v.Name, Kind: names.Kind},
			Resource:         names.Plural,
			Singular:         names.Singular,
			ShortNames:       names.ShortNames,
			Namespaced:       crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
			Status:           v.Subresources != nil && v.Subresources.Status != nil,
			Scale:            v.Subresources != nil && v.Subresources.Scale != nil,
			CRD:              crd,
			schemaFields: sync.OnceValue(func() *Field {
				if v.Schema == nil {
					return &Field{}
				}
				return fieldsOfSchema(v.Schema.OpenAPIV3Schema, true)
			}),
		}
		if v.Served {
			kinds = append(kinds, kind)
		}
		if v.Storage {
			stored = kind
		}
	}
	for _, kind := range kinds {
		kind.stored = stored
	}
	slices.SortStableFunc(kinds, func(a, b *Kind) int {
		return version.CompareKubeAwareVersionStrings(b.Version, a.Version)
	})
	return kinds
}
