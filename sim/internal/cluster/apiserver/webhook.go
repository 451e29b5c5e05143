package apiserver

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"
	webhookerrors "k8s.io/apiserver/pkg/admission/plugin/webhook/errors"
	"k8s.io/utils/ptr"
)

// callMutatingWebhooks calls each matching hook in order, and then once more
// those that asked for it, if the object has changed since they saw it.
func (c *call) callMutatingWebhooks(operation admission.Operation, obj, old object) (object, error) {
	all := c.webhooks().mutating
	if len(all) == 0 {
		return obj, nil
	}
	changes, seen := 0, map[*hook]int{}
	for _, again := range []bool{false, true} {
		for _, h := range all {
			at, called := seen[h]
			if again && (!called || at == changes || ptr.Deref(h.ReinvocationPolicy, "") != admissionregistrationv1.IfNeededReinvocationPolicy) {
				continue
			}
			r, err := c.review(h, operation, obj, old)
			if err != nil {
				return nil, err
			} else if r == nil {
				continue
			}
			patch, err := c.consult(h, r, true)
			if err != nil {
				return nil, err
			}
			if changed, err := c.patchedByWebhook(h, r, patch); err != nil {
				return nil, apierrors.NewInternalError(err)
			} else if changed != nil {
				obj = changed
				changes++
			}
			seen[h] = changes
		}
	}
	return obj, nil
}

// patchedByWebhook returns the object with a hook's patch, or nil if that changes nothing.
func (c *call) patchedByWebhook(h *hook, r *review, data []byte) (object, error) {
	if len(data) == 0 {
		return nil, nil
	}
	patch, err := jsonpatch.DecodePatch(data)
	if err != nil || len(patch) == 0 {
		return nil, err
	}
	if r.obj == nil {
		return nil, fmt.Errorf("admission webhook %q attempted to modify the object, which is not supported for this operation", h.Name)
	}
	if data, err = patch.Apply(r.obj.json()); err != nil {
		return nil, err
	}
	f := r.obj.form
	obj, _, err := f.model.decode(data)
	if err != nil {
		return nil, err
	}
	f.model.setDefaults(obj)
	if managedfields.ValidateManagedFields(obj.GetManagedFields()) != nil {
		obj.SetManagedFields(r.obj.object().GetManagedFields())
	}
	patched := newEntry(f, obj)
	if bytes.Equal(patched.json(), r.obj.json()) {
		return nil, nil
	}
	if patched, err = c.recast(patched, c.body); err != nil {
		return nil, err
	}
	return patched.object(), c.checkNamespace(patched.object())
}

// callValidatingWebhooks calls every matching hook, as a real server does even
// when one has refused, and returns the first refusal.
func (c *call) callValidatingWebhooks(operation admission.Operation, obj, old object) error {
	var first error
	for _, h := range c.webhooks().validating {
		r, err := c.review(h, operation, obj, old)
		if err != nil {
			return err
		}
		if r != nil {
			_, err = c.consult(h, r, false)
			first = cmp.Or(first, err)
		}
	}
	return first
}

// consult asks a hook, and returns its patch or its refusal.
func (c *call) consult(h *hook, r *review, mutating bool) ([]byte, error) {
	effects := ptr.Deref(h.SideEffects, admissionregistrationv1.SideEffectClassNone)
	if c.dryRun && effects != admissionregistrationv1.SideEffectClassNone && effects != admissionregistrationv1.SideEffectClassNoneOnDryRun {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("admission webhook %q does not support dry run", h.Name))
	}
	response, err := c.send(h, r)
	switch {
	case err != nil:
	case !mutating && len(response.Patch) > 0:
		err = errors.New("received invalid webhook response: validating webhook may not return response.patch")
	case len(response.Patch) > 0 && response.PatchType == nil:
		err = errors.New("received invalid webhook response: webhook returned response.patch but not response.patchType")
	}
	if err != nil && ptr.Deref(h.FailurePolicy, "") == admissionregistrationv1.Ignore {
		return nil, nil
	} else if err != nil {
		return nil, apierrors.NewInternalError(fmt.Errorf("failed calling webhook %q: %w", h.Name, err))
	}
	c.warn(response.Warnings...)
	if !response.Allowed {
		return nil, webhookerrors.ToStatusErr(h.Name, response.Result)
	}
	return response.Patch, nil
}
