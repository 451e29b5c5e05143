// Package v1 holds the Guestbook API.
package v1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AddToScheme registers the kinds of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "webapp.example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Guestbook{}, &GuestbookList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}

// GuestbookSpec is what a user asks for.
type GuestbookSpec struct {
	Greeting string `json:"greeting,omitempty"`
}

// GuestbookStatus is what the controller has done.
type GuestbookStatus struct {
	// Page is the name of the ConfigMap that holds the greeting.
	Page       string             `json:"page,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Guestbook is a web page with a greeting.
type Guestbook struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              GuestbookSpec   `json:"spec"`
	Status            GuestbookStatus `json:"status,omitzero"`
}

// GuestbookList is a list of Guestbooks.
type GuestbookList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Guestbook `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (in *Guestbook) DeepCopyObject() runtime.Object {
	out := *in
	in.DeepCopyInto(&out.ObjectMeta)
	out.Status.Conditions = slices.Clone(in.Status.Conditions)
	return &out
}

// DeepCopyObject implements runtime.Object.
func (in *GuestbookList) DeepCopyObject() runtime.Object {
	out := *in
	out.Items = nil
	for i := range in.Items {
		out.Items = append(out.Items, *in.Items[i].DeepCopyObject().(*Guestbook))
	}
	return &out
}
