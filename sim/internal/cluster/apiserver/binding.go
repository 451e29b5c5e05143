package apiserver

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// bind gives a pod its node.
func (c *call) bind(binding *corev1.Binding) (*Response, error) {
	if c.Name != "" && c.Name != binding.Name {
		return nil, apierrors.NewBadRequest("name in URL does not match name in Binding object")
	}
	if kind := binding.Target.Kind; kind != "" && kind != "Node" {
		return nil, field.NotSupported(field.NewPath("target", "kind"), kind, []string{"Node", "<empty>"})
	}
	if binding.Target.Name == "" {
		return nil, field.Required(field.NewPath("target", "name"), "")
	}
	own := c.on(builtinFamilies()[pods].storage, "update", c.Namespace, binding.Name)
	own.Subresource = "binding"
	stored := own.stored()
	if stored == nil {
		return nil, own.notFound()
	}
	if err := own.checkUID(binding.UID, stored); err != nil {
		return nil, err
	}
	pod := deepCopy(stored.object()).(*corev1.Pod)
	if err := unbindable(pod); err != nil {
		return nil, apierrors.NewConflict(schema.GroupResource{Resource: "pods/binding"}, pod.Name, err)
	}
	pod.Spec.NodeName = binding.Target.Name
	for key, value := range binding.Annotations {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value)
	}
	setPodCondition(pod, corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue})
	if _, err := own.save(pod, stored); err != nil {
		return nil, err
	}
	return obeyed(), nil
}

func unbindable(pod *corev1.Pod) error {
	switch {
	case pod.DeletionTimestamp != nil:
		return fmt.Errorf("pod %s is being deleted, cannot be assigned to a host", pod.Name)
	case pod.Spec.NodeName != "":
		return fmt.Errorf("pod %s is already assigned to node %q", pod.Name, pod.Spec.NodeName)
	case len(pod.Spec.SchedulingGates) > 0:
		return fmt.Errorf("pod %s has non-empty .spec.schedulingGates", pod.Name)
	default:
		return nil
	}
}
