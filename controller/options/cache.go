// Package options holds the manager's options that the deployment and the
// scenarios share, so that a scenario makes the requests that production does.
package options

import (
	"reflect"

	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Scope is the part of one kind that a system reads, and that its roles let it list and watch.
type Scope struct {
	// Kind is an empty object of the kind.
	Kind client.Object
	// Namespace is for a namespaced kind. A kind may have several such scopes.
	Namespace string
	// Name is for a cluster-scoped kind, which may have only one scope.
	Name string
}

// Cache confines each kind to its scopes. A kind that has none is cached whole. No
// system reads managedFields, which would be half of each cached object.
func Cache(scopes []Scope) cache.Options {
	byObject := map[client.Object]cache.ByObject{}
	keys := map[reflect.Type]client.Object{}
	for _, scope := range scopes {
		if scope.Name != "" {
			byObject[scope.Kind] = cache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", scope.Name)}
			continue
		}
		kind := reflect.TypeOf(scope.Kind)
		if keys[kind] == nil {
			keys[kind] = scope.Kind
			byObject[scope.Kind] = cache.ByObject{Namespaces: map[string]cache.Config{}}
		}
		byObject[keys[kind]].Namespaces[scope.Namespace] = cache.Config{}
	}
	return cache.Options{ByObject: byObject, DefaultTransform: cache.TransformStripManagedFields()}
}
