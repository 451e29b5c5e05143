package apiserver

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/warning"
)

var (
	metadataPath      = field.NewPath("metadata")
	managedFieldsPath = metadataPath.Child("managedFields")
)

// validate checks a prepared object. old is nil on create.
func (c *call) validate(obj, old object) error {
	if c.kind.rules.Unvalidated {
		return unmodelled("the validation of a %s, so it cannot tell whether a real server would take this one", c.kind.Kind.Kind)
	}
	errs := c.kind.model.validate(warning.WithWarningRecorder(c.ctx, c), obj, old, c.ruledAs(), c.validateMetadata(obj, old))
	if check := c.kind.rules.ValidateProgress; check != nil && c.Subresource == "status" && !c.FromScenario {
		errs = append(errs, check(obj, old)...)
	}
	if len(errs) == 0 && c.kind.CRD != nil {
		c.warnOfBareFinalizers(obj, old)
	}
	kind := c.kind.family.storage.GroupKind()
	kind.Kind = obj.GetObjectKind().GroupVersionKind().Kind
	return invalid(kind, obj.GetName(), errs)
}

func (c *call) validateMetadata(obj, old object) field.ErrorList {
	if c.kind.CRD != nil && c.Subresource == "status" {
		// The rest is the stored object's.
		return metavalidation.ValidateManagedFields(obj.GetManagedFields(), managedFieldsPath)
	}
	errs := validation.ValidateObjectMetaAccessor(obj, c.kind.Namespaced, c.kind.rules.Name, metadataPath)
	if old != nil {
		errs = append(errs, validation.ValidateObjectMetaAccessorUpdate(obj, old, metadataPath)...)
	}
	return errs
}

// ruledAs names the subresource whose rules a write follows. Scaling is an ordinary update.
func (c *call) ruledAs() string {
	if c.Subresource == "scale" {
		return ""
	}
	return c.Subresource
}

// warnOfBareFinalizers is for custom resources. Most built-in kinds refuse a finalizer without a domain.
func (c *call) warnOfBareFinalizers(obj, old object) {
	for _, name := range obj.GetFinalizers() {
		switch {
		case strings.Contains(name, "/") || name == "kubernetes" || name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents:
		case old != nil && slices.Contains(old.GetFinalizers(), name):
		case strings.Contains(name, "."):
			c.warn(fmt.Sprintf("metadata.finalizers: %q: prefer a domain-qualified finalizer name including a path (/) to avoid accidental conflicts with other finalizer writers", name))
		default:
			c.warn(fmt.Sprintf("metadata.finalizers: %q: prefer a domain-qualified finalizer name to avoid accidental conflicts with other finalizer writers", name))
		}
	}
}

// checkNamespace puts obj in the namespace of the request, unless it names another.
func (c *call) checkNamespace(obj object) error {
	if own := obj.GetNamespace(); own != "" && c.Namespace != "" && own != c.Namespace {
		return apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	obj.SetNamespace(c.Namespace)
	return nil
}

// checkIdentity makes sure that obj is the object that the request names.
func (c *call) checkIdentity(obj object) error {
	if err := c.checkNamespace(obj); err != nil {
		return err
	}
	switch name := obj.GetName(); name {
	case c.Name:
		return nil
	case "":
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s based on URL) was undeterminable: name must be provided", c.Name))
	default:
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", name, c.Name))
	}
}

func (c *call) dropDoubledOwners(obj object) {
	if len(obj.GetOwnerReferences()) < 2 {
		return
	}
	var kept []metav1.OwnerReference
	var doubled []string
	for _, owner := range obj.GetOwnerReferences() {
		if slices.ContainsFunc(kept, func(seen metav1.OwnerReference) bool { return reflect.DeepEqual(seen, owner) }) {
			doubled = append(doubled, string(owner.UID))
		} else {
			kept = append(kept, owner)
		}
	}
	if len(doubled) > 0 {
		obj.SetOwnerReferences(kept)
		c.warn(".metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, " +
			"and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: " + strings.Join(doubled, ", "))
	}
}
