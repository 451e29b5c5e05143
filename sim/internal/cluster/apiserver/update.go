package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"path"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/utils/ptr"
)

// revise makes the object that a request wants from the one that there is, which
// is nil if it is to be created. Both are of the kind of the request's body.
type revise func(old *entry) (object, error)

func (c *call) update() (*Response, error) {
	var options metav1.UpdateOptions
	if err := c.readQuery(&options); err != nil {
		return nil, err
	}
	if err := invalidOptions("UpdateOptions", metavalidation.ValidateUpdateOptions(&options)); err != nil {
		return nil, err
	}
	c.setWriteOptions(options.DryRun, options.FieldManager, options.FieldValidation)
	sent, err := c.updateBody()
	if err != nil {
		return nil, err
	}
	return c.write(c.kind.rules.CreateOnUpdate, sent.GetUID(), func(old *entry) (obj object, err error) {
		// An attempt spoils the object, so a second one decodes it again.
		if obj, sent = sent, nil; obj == nil {
			if obj, err = c.updateBody(); err != nil {
				return nil, err
			}
		}
		if old != nil && stale(obj, old.object()) && len(c.webhooks().mutating) == 0 {
			return obj, nil // it will be refused before anyone sees who owns what
		}
		return obj, c.trackFields(obj, old)
	})
}

// stale says that obj names a resourceVersion, and not that of old.
func stale(obj, old object) bool {
	sent := obj.GetResourceVersion()
	return sent != "" && sent != "0" && sent != old.GetResourceVersion()
}

func (c *call) updateBody() (object, error) {
	obj, err := c.decodeBody()
	if err != nil {
		return nil, err
	}
	return obj, c.checkIdentity(obj)
}

// write reads, revises and stores the object that the request names. A uid that
// is not empty must be the stored object's.
func (c *call) write(mayCreate bool, uid types.UID, next revise) (*Response, error) {
	for {
		stored := c.stored()
		status, attempt := http.StatusOK, c.replace
		if stored == nil {
			if !mayCreate || c.Subresource != "" {
				return nil, c.notFound()
			}
			status, attempt = http.StatusCreated, c.createInstead
		}
		if err := c.checkUID(uid, stored); err != nil {
			return nil, err
		}
		written, err := attempt(stored, next)
		if errors.Is(err, errRaced) {
			continue
		} else if err != nil {
			return nil, err
		}
		return c.show(status, written)
	}
}

func (c *call) checkUID(wanted types.UID, stored *entry) error {
	var found types.UID
	if stored != nil {
		found = stored.object().GetUID()
	}
	if wanted == "" || wanted == found {
		return nil
	}
	key := path.Join("/", c.kind.Resource, c.Namespace, c.Name)
	if c.kind.CRD != nil {
		key = "/" + c.kind.Group + key
	}
	if !c.dryRun {
		key = "/registry" + key
	}
	return c.conflict(fmt.Errorf("StorageError: invalid object, Code: 4, Key: %s, ResourceVersion: 0, "+
		"AdditionalErrorMsg: Precondition failed: UID in precondition: %s, UID in object meta: %s", key, wanted, found))
}

// createInstead serves an update or an apply of an object that does not exist.
func (c *call) createInstead(_ *entry, next revise) (*entry, error) {
	obj, err := next(nil)
	if err != nil {
		return nil, err
	}
	if obj, err = c.mutate(admission.Create, obj, nil); err != nil {
		return nil, err
	}
	c.dropDoubledOwners(obj)
	creation := *c.Request
	creation.Verb = "create"
	if err := c.authorize(c.user, &creation); err != nil {
		return nil, err
	}
	forgetSystemFields(obj)
	obj.SetResourceVersion("")
	return c.insert(obj)
}

func (c *call) replace(stored *entry, next revise) (*entry, error) {
	old, err := c.view(stored, c.kind)
	if err != nil {
		return nil, err
	}
	shown := old
	if c.Subresource == "scale" {
		if shown, err = editableScale(old); err != nil {
			return nil, err
		}
	}
	obj, err := next(shown)
	if err != nil {
		return nil, err
	}
	if obj, err = c.mutate(admission.Update, obj, shown.object()); err != nil {
		return nil, err
	}
	c.dropDoubledOwners(obj)
	sent := obj
	if c.Subresource == "scale" {
		if obj, err = scaled(old, sent); err != nil {
			return nil, err
		}
	}
	if err := c.checkRevision(obj, old.object()); err != nil {
		return nil, err
	}
	if err := c.prepareUpdate(obj, old.object()); err != nil {
		return nil, err
	}
	if err := c.validate(obj, old.object()); err != nil {
		return nil, err
	}
	if c.Subresource == "scale" {
		// Validating webhooks see both scales without their managers.
		sent.SetManagedFields(nil)
		shown = newEntry(shown.form, scaleOf(old))
	}
	if err := c.admit(admission.Update, sent, shown.object()); err != nil {
		return nil, err
	}
	if !released(obj, old.object()) {
		return c.save(obj, stored)
	}
	// The write that takes the last finalizer is never stored, but it is the answer.
	_, err = c.remove(stored)
	return newEntry(c.kind, obj), err
}

func (c *call) checkRevision(obj, old object) error {
	sent := obj.GetResourceVersion()
	switch _, err := strconv.ParseUint(sent, 10, 64); {
	case sent == old.GetResourceVersion():
		return nil
	case sent != "" && err != nil:
		return err
	case stale(obj, old):
		return c.conflict(errModified)
	case c.kind.rules.UnconditionalUpdate:
		obj.SetResourceVersion(old.GetResourceVersion())
		return nil
	default:
		return invalid(schema.GroupKind{Group: c.kind.Group, Kind: c.kind.Resource}, c.Name,
			field.ErrorList{field.Invalid(metadataPath.Child("resourceVersion"), uint64(0), "must be specified for an update")})
	}
}

// prepareUpdate gives obj what only the server may set.
func (c *call) prepareUpdate(obj, old object) error {
	meta, before := metaOf(obj), metaOf(old)
	obj.SetSelfLink("")
	meta.Generation = before.Generation
	if err := c.kind.model.prepare(obj, old, c.ruledAs(), world{c.Server}); err != nil {
		return err
	}
	meta.CreationTimestamp = before.CreationTimestamp
	if meta.UID == "" {
		meta.UID = before.UID
	}
	if before.DeletionTimestamp != nil {
		meta.DeletionTimestamp = before.DeletionTimestamp
	}
	if meta.DeletionGracePeriodSeconds == nil {
		meta.DeletionGracePeriodSeconds = before.DeletionGracePeriodSeconds
	}
	return nil
}

// released says that an update takes away the last thing that held up a deletion.
func released(obj, old object) bool {
	if ns, ok := obj.(*corev1.Namespace); ok && len(ns.Spec.Finalizers) > 0 {
		return false
	}
	return old.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0 && ptr.Deref(old.GetDeletionGracePeriodSeconds(), 0) == 0
}
