package builtin

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// lookUp returns a stored object in its Go form, or nil. The resource is
// written as kubectl takes it: "storageclasses.storage.k8s.io".
func lookUp[T any](cluster Cluster, resource, namespace, name string) *T {
	obj := cluster.Get(schema.ParseGroupResource(resource), namespace, name)
	if obj == nil {
		return nil
	}
	return typed[T](obj)
}

func listAll[T any](cluster Cluster, resource string) []*T {
	var all []*T
	for _, obj := range cluster.List(schema.ParseGroupResource(resource), "") {
		all = append(all, typed[T](obj))
	}
	return all
}

func typed[T any](stored map[string]any) *T {
	obj := new(T)
	utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(stored, obj))
	return obj
}
