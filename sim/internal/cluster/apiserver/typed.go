package apiserver

import (
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// Typed returns the Go form of an object that the server has handed out, or nil for none.
func Typed[T any](stored Object) *T {
	if stored == nil {
		return nil
	}
	typed := new(T)
	utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(stored, typed))
	return typed
}
