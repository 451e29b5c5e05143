package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
)

func serveCreate(p *pipeline) (*Response, error) {
	obj, err := p.decoder.createBody()
	if err != nil {
		return nil, err
	}
	forgetSystemFields(obj)
	p.validator.dropDoubledOwners(obj)
	if err := p.fields.trackFields(obj, nil); err != nil {
		return nil, err
	}
	if obj, err = p.admitter.mutate(admission.Create, obj, nil); err != nil {
		return nil, err
	}
	if obj.GetName() == "" && obj.GetGenerateName() != "" {
		obj.SetName(p.store.generateName(p.kind.resourceType, p.Namespace, obj.GetGenerateName()))
	}
	for {
		created, err := insert(p, obj)
		if errors.Is(err, errRaced) {
			continue
		} else if err != nil {
			return nil, err
		}
		return p.reader.show(http.StatusCreated, created)
	}
}

// insert stores a new object that has passed mutating admission.
func insert(p *pipeline, obj object) (*entry, error) {
	if err := p.validator.prepareCreate(obj); err != nil {
		return nil, err
	}
	if err := p.validator.validate(obj, nil); err != nil {
		return nil, err
	}
	if err := p.admitter.admit(admission.Create, obj, nil); err != nil {
		return nil, err
	}
	return p.storer.saveNew(obj)
}

func forgetSystemFields(obj object) {
	meta := metaOf(obj)
	obj.SetSelfLink("")
	meta.CreationTimestamp, meta.UID = metav1.Time{}, ""
	meta.DeletionTimestamp, meta.DeletionGracePeriodSeconds = nil, nil
}

// revise makes the object that a request wants from the one that there is, which
// is nil if it is to be created. Both are of the kind of the request's body.
type revise func(old *entry) (object, error)

func serveUpdate(p *pipeline) (*Response, error) {
	if err := p.decoder.updateOptions(); err != nil {
		return nil, err
	}
	sent, err := p.decoder.updateBody()
	if err != nil {
		return nil, err
	}
	return write(p, p.kind.rules.CreateOnUpdate, sent.GetUID(), func(old *entry) (obj object, err error) {
		// An attempt spoils the object, so a second one decodes it again.
		if obj, sent = sent, nil; obj == nil {
			if obj, err = p.decoder.updateBody(); err != nil {
				return nil, err
			}
		}
		if shortcut.On() && old != nil && stale(obj, old.object()) && len(p.server.webhookConfigs.current().mutating) == 0 {
			return obj, nil // it will be refused before anyone sees who owns what
		}
		return obj, p.fields.trackFields(obj, old)
	})
}

func servePatch(p *pipeline) (*Response, error) {
	force, err := p.decoder.patchOptions()
	if err != nil {
		return nil, err
	}
	if p.contentType() == string(types.ApplyYAMLPatchType) {
		return serveApply(p, force)
	}
	return write(p, false, "", func(old *entry) (object, error) {
		obj, err := p.decoder.patchedObject(old)
		if err != nil {
			return nil, err
		}
		if err := p.fields.trackFields(obj, old); err != nil {
			return nil, err
		}
		return obj, p.decoder.checkIdentity(obj)
	})
}

// write reads, revises and stores the object that the request names. A uid that
// is not empty must be the stored object's.
func write(p *pipeline, mayCreate bool, uid types.UID, next revise) (*Response, error) {
	for {
		stored := p.storer.stored()
		status, attempt := http.StatusOK, replace
		if stored == nil {
			if !mayCreate || p.Subresource != "" {
				return nil, p.notFound()
			}
			status, attempt = http.StatusCreated, createInstead
		}
		if err := p.validator.checkUID(uid, stored); err != nil {
			return nil, err
		}
		written, err := attempt(p, stored, next)
		if errors.Is(err, errRaced) {
			continue
		} else if err != nil {
			return nil, err
		}
		return p.reader.show(status, written)
	}
}

// createInstead serves an update or an apply of an object that does not exist.
func createInstead(p *pipeline, _ *entry, next revise) (*entry, error) {
	obj, err := next(nil)
	if err != nil {
		return nil, err
	}
	if obj, err = p.admitter.mutate(admission.Create, obj, nil); err != nil {
		return nil, err
	}
	p.validator.dropDoubledOwners(obj)
	creation := *p.Request
	creation.Verb = "create"
	if err := p.authorizer.authorize(p.user, &creation); err != nil {
		return nil, err
	}
	forgetSystemFields(obj)
	obj.SetResourceVersion("")
	return insert(p, obj)
}

func replace(p *pipeline, stored *entry, next revise) (*entry, error) {
	old, err := p.converter.view(stored, p.kind)
	if err != nil {
		return nil, err
	}
	shown := old
	if p.Subresource == "scale" {
		if shown, err = editableScale(old); err != nil {
			return nil, err
		}
	}
	obj, err := next(shown)
	if err != nil {
		return nil, err
	}
	if obj, err = p.admitter.mutate(admission.Update, obj, shown.object()); err != nil {
		return nil, err
	}
	p.validator.dropDoubledOwners(obj)
	sent := obj
	if p.Subresource == "scale" {
		if obj, err = scaled(old, sent); err != nil {
			return nil, err
		}
	}
	if err := p.validator.checkRevision(obj, old.object()); err != nil {
		return nil, err
	}
	if err := p.validator.prepareUpdate(obj, old.object()); err != nil {
		return nil, err
	}
	if err := p.validator.validate(obj, old.object()); err != nil {
		return nil, err
	}
	if p.Subresource == "scale" {
		// Validating webhooks see both scales without their managers.
		sent.SetManagedFields(nil)
		shown = newEntry(shown.kind, scaleOf(old))
	}
	if err := p.admitter.admit(admission.Update, sent, shown.object()); err != nil {
		return nil, err
	}
	if !released(obj, old.object()) {
		return p.storer.save(obj, stored)
	}
	// The write that takes the last finalizer is never stored, but it is the answer.
	_, err = p.storer.remove(stored)
	return newEntry(p.kind, obj), err
}

// released says that an update takes away the last thing that held up a deletion.
func released(obj, old object) bool {
	if ns, ok := obj.(*corev1.Namespace); ok && len(ns.Spec.Finalizers) > 0 {
		return false
	}
	return old.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0 && ptr.Deref(old.GetDeletionGracePeriodSeconds(), 0) == 0
}

// serveApply is server-side apply.
func serveApply(p *pipeline, force bool) (*Response, error) {
	return write(p, true, "", func(old *entry) (object, error) {
		applied := &unstructured.Unstructured{Object: Object{}}
		if err := yaml.Unmarshal(p.Body, &applied.Object); err != nil {
			return nil, apierrors.NewBadRequest("error decoding YAML: " + err.Error())
		}
		manager, err := p.fields.fieldManager()
		if err != nil {
			return nil, err
		}
		live := p.body.model.empty()
		if old != nil {
			live = old.object()
		}
		merged, err := manager.Apply(live, applied, p.manager, force)
		if err != nil {
			return nil, inFixedOrder(err)
		}
		obj := merged.(object)
		if old == nil && obj.GetUID() != "" {
			return nil, p.conflict(fmt.Errorf("uid mismatch: the provided object specified uid %s, and no existing object was found", obj.GetUID()))
		}
		return obj, p.decoder.checkIdentity(obj)
	})
}

// inFixedOrder sorts what the field manager lists in map order: conflicts, and
// the fields that do not fit the schema.
func inFixedOrder(err error) error {
	var conflict *apierrors.StatusError
	if !errors.As(err, &conflict) {
		lines := strings.Split(err.Error(), "\n")
		slices.Sort(lines[1:])
		return errors.New(strings.Join(lines, "\n"))
	}
	if details := conflict.ErrStatus.Details; details != nil {
		slices.SortFunc(details.Causes, func(a, b metav1.StatusCause) int { return strings.Compare(a.Field+a.Message, b.Field+b.Message) })
	}
	return conflict
}
