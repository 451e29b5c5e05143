package main

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Widget is the custom resource that the cases share.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   WidgetSpec   `json:"spec,omitzero"`
	Status WidgetStatus `json:"status,omitzero"`
}

// WidgetSpec has a field for each case that needs one.
type WidgetSpec struct {
	Replicas int32  `json:"replicas,omitempty"`
	Size     string `json:"size,omitempty"`
	// Needs names a ConfigMap without which the widget cannot become ready.
	Needs string `json:"needs,omitempty"`
}

// WidgetStatus is what the controllers report.
type WidgetStatus struct {
	Ready    bool        `json:"ready,omitempty"`
	Message  string      `json:"message,omitempty"`
	LastSync metav1.Time `json:"lastSync,omitzero"`
}

// WidgetList is a list of Widgets.
type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Widget `json:"items"`
}

func (w *Widget) deepCopy() *Widget {
	out := *w
	w.DeepCopyInto(&out.ObjectMeta)
	return &out
}

// DeepCopyObject implements runtime.Object.
func (w *Widget) DeepCopyObject() runtime.Object { return w.deepCopy() }

// DeepCopyObject implements runtime.Object.
func (l *WidgetList) DeepCopyObject() runtime.Object {
	out := &WidgetList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].deepCopy())
	}
	return out
}

func addWidget(scheme *runtime.Scheme) {
	version := schema.GroupVersion{Group: "gallery.ctrlsim.dev", Version: "v1"}
	scheme.AddKnownTypes(version, &Widget{}, &WidgetList{})
	metav1.AddToGroupVersion(scheme, version)
}

// setStatus writes nothing if the status is as given already.
func setStatus(ctx context.Context, c client.Client, w *Widget, status WidgetStatus) error {
	if w.Status == status {
		return nil
	}
	patch := client.MergeFrom(w.deepCopy())
	w.Status = status
	return c.Status().Patch(ctx, w, patch)
}
