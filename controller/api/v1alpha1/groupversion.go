// Package v1alpha1 holds the reference controller's API types.
//
// +kubebuilder:object:generate=true
// +groupName=ctrlsim.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "ctrlsim.dev", Version: "v1alpha1"}

var knownTypes []runtime.Object

// register is called from the file of each kind, with the kind and its list.
func register(types ...runtime.Object) { knownTypes = append(knownTypes, types...) }

// AddToScheme adds every kind of this API to a scheme.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, knownTypes...)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
