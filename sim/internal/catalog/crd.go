package catalog

import (
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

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
