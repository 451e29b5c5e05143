package story

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// Owner is an object that controls another.
type Owner struct {
	trace.Ref
	// Known says that the trace tells of it, and Managed that a controller under test has changed it.
	Known, Managed bool
}

// Owners returns an object's controlling owner, that one's, and so on, as each was last stored.
func (r *Reader) Owners(ref trace.Ref) (chain []Owner) {
	seen := map[trace.Ref]bool{ref: true}
	for {
		controller := r.objects[ref].history().controller()
		if controller == nil {
			return chain
		}
		ref.Group, ref.Kind, ref.Name = schema.FromAPIVersionAndKind(controller.APIVersion, controller.Kind).Group, controller.Kind, controller.Name
		// A reference does not say whether its kind has namespaces.
		global := ref
		if global.Namespace = ""; r.objects[ref] == nil && r.objects[global] != nil {
			ref = global
		}
		if seen[ref] {
			return chain
		}
		o := r.objects[ref]
		seen[ref], chain = true, append(chain, Owner{ref, o != nil, o != nil && o.managed})
	}
}

// controller is the controlling owner that the object has, or had when it was deleted.
func (h history) controller() *metav1.OwnerReference {
	last := h.state()
	if last == nil && len(h) > 0 {
		last = h[len(h)-1].Change.Old
	}
	return metav1.GetControllerOf(&unstructured.Unstructured{Object: last})
}
