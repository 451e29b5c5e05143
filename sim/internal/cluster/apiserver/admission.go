package apiserver

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
)

// mutate is the admission that comes before validation. obj is nil on delete,
// and old on create. It returns the object as webhooks have left it.
func (c *call) mutate(operation admission.Operation, obj, old object) (object, error) {
	if err := c.checkLifecycle(operation, obj); err != nil {
		return nil, err
	}
	return c.callMutatingWebhooks(operation, obj, old)
}

// admit is the admission that has the last word on an object.
func (c *call) admit(operation admission.Operation, obj, old object) error {
	if err := c.checkEscalation(obj, old); err != nil {
		return err
	}
	if c.options.EnforceOwnerReferences && obj != nil {
		if err := c.checkOwners(obj, old); err != nil {
			return c.refused(obj, err)
		}
	}
	if err := c.checkPolicies(operation, obj, old); err != nil {
		return err
	}
	return c.callValidatingWebhooks(operation, obj, old)
}

// checkLifecycle keeps new objects out of a namespace or a CRD that is absent or going.
func (c *call) checkLifecycle(operation admission.Operation, obj object) error {
	if operation == admission.Delete && c.kind.family.resource == namespaces {
		if c.Name == metav1.NamespaceDefault || c.Name == metav1.NamespaceSystem || c.Name == metav1.NamespacePublic {
			return apierrors.NewForbidden(namespaces, c.Name, errors.New("this namespace may not be deleted"))
		}
	}
	if operation != admission.Create {
		return nil
	}
	if c.kind.CRD != nil && c.terminating(c.kind) {
		return c.refused(obj, errors.New("create not allowed while custom resource definition is terminating"))
	}
	if c.Namespace == "" || c.kind.Resource == "localsubjectaccessreviews" {
		return nil
	}
	ns := c.collections[namespaces].get("", c.Namespace)
	if ns == nil {
		return apierrors.NewNotFound(namespaces, c.Namespace)
	}
	if ns.object().(*corev1.Namespace).Status.Phase != corev1.NamespaceTerminating {
		return nil
	}
	err := c.refused(obj, fmt.Errorf("unable to create new content in namespace %s because it is being terminated", c.Namespace))
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{
		Type: corev1.NamespaceTerminatingCause, Message: fmt.Sprintf("namespace %s is being terminated", c.Namespace), Field: "metadata.namespace",
	}}
	return err
}

func (c *call) refused(obj object, cause error) *apierrors.StatusError {
	return apierrors.NewForbidden(c.kind.GroupResource(), cmp.Or(obj.GetName(), obj.GetGenerateName(), "Unknown"), cause)
}
