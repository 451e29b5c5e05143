package apiserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"
	webhookerrors "k8s.io/apiserver/pkg/admission/plugin/webhook/errors"
	"k8s.io/utils/ptr"
)

// admissionWebhooks is the part of the admit stage that asks webhooks.
type admissionWebhooks struct {
	*call
	store      *store
	authorizer *authorizer
	converter  *converter
	configs    *webhookConfigs
	client     *webhookClient
}

// callMutatingWebhooks calls each matching hook in order, and then once more
// those that asked for it, if the object has changed since they saw it.
func (w *admissionWebhooks) callMutatingWebhooks(operation admission.Operation, obj, old object) (object, error) {
	all := w.configs.current().mutating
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
			r, err := w.review(h, operation, obj, old)
			if err != nil {
				return nil, err
			} else if r == nil {
				continue
			}
			patch, err := w.consult(h, r, true)
			if err != nil {
				return nil, err
			}
			if changed, err := w.patchedByWebhook(h, r, patch); err != nil {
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
func (w *admissionWebhooks) patchedByWebhook(h *hook, r *review, data []byte) (object, error) {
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
	kv := r.obj.kind
	obj, _, err := kv.model.decode(data)
	if err != nil {
		return nil, err
	}
	kv.model.setDefaults(obj)
	if managedfields.ValidateManagedFields(obj.GetManagedFields()) != nil {
		obj.SetManagedFields(r.obj.object().GetManagedFields())
	}
	patched := newEntry(kv, obj)
	if bytes.Equal(patched.json(), r.obj.json()) {
		return nil, nil
	}
	if patched, err = w.converter.viewUnpruned(patched, w.body); err != nil {
		return nil, err
	}
	return patched.object(), w.checkNamespace(patched.object())
}

// callValidatingWebhooks calls every matching hook, as a real server does even
// when one has refused, and returns the first refusal.
func (w *admissionWebhooks) callValidatingWebhooks(operation admission.Operation, obj, old object) error {
	var first error
	for _, h := range w.configs.current().validating {
		r, err := w.review(h, operation, obj, old)
		if err != nil {
			return err
		}
		if r != nil {
			_, err = w.consult(h, r, false)
			first = cmp.Or(first, err)
		}
	}
	return first
}

// consult asks a hook, and returns its patch or its refusal.
func (w *admissionWebhooks) consult(h *hook, r *review, mutating bool) ([]byte, error) {
	effects := ptr.Deref(h.SideEffects, admissionregistrationv1.SideEffectClassNone)
	if w.dryRun && effects != admissionregistrationv1.SideEffectClassNone && effects != admissionregistrationv1.SideEffectClassNoneOnDryRun {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("admission webhook %q does not support dry run", h.Name))
	}
	response, err := w.send(h, r)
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
	w.warn(response.Warnings...)
	if !response.Allowed {
		return nil, webhookerrors.ToStatusErr(h.Name, response.Result)
	}
	return response.Patch, nil
}

// review is what one hook is asked, with the objects in the version that it wants.
type review struct {
	admissionv1.AdmissionRequest
	obj, old *entry
}

// review returns what to ask a hook, or nil if the request is none of its business.
func (w *admissionWebhooks) review(h *hook, operation admission.Operation, obj, old object) (*review, error) {
	resource := w.wantedVersion(h, operation, obj, old)
	if resource == nil {
		return nil, nil
	}
	r, err := w.reviewIn(resource, operation, obj, old)
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	if ok, err := w.meetsConditions(h, r); !ok {
		return nil, err
	}
	return r, nil
}

// reviewIn describes the request in one version of its resource.
func (w *admissionWebhooks) reviewIn(resource *kindVersion, operation admission.Operation, obj, old object) (*review, error) {
	body := resource
	if w.body != w.kind {
		body = w.body
	}
	r := &review{AdmissionRequest: admissionv1.AdmissionRequest{
		Kind:     metav1.GroupVersionKind(body.GroupVersionKind),
		Resource: metav1.GroupVersionResource(resource.resource()), SubResource: w.Subresource,
		RequestKind:     new(metav1.GroupVersionKind(w.body.GroupVersionKind)),
		RequestResource: new(metav1.GroupVersionResource(w.Resource)), RequestSubResource: w.Subresource,
		Name: w.Name, Namespace: w.Namespace, Operation: admissionv1.Operation(operation),
		UserInfo: w.user.info(), DryRun: &w.dryRun, Options: runtime.RawExtension{Object: w.optionsOf(operation)},
	}}
	var err error
	if obj != nil {
		r.Name = cmp.Or(r.Name, obj.GetName())
		r.obj, err = w.converter.viewUnpruned(newEntry(w.body, obj), body)
	}
	if old != nil && err == nil {
		r.old, err = w.converter.viewUnpruned(newEntry(w.body, old), body)
	}
	if w.kind.resourceType.resource == namespaces {
		r.Namespace = r.Name
	}
	return r, err
}

func (w *admissionWebhooks) optionsOf(operation admission.Operation) runtime.Object {
	dryRun := w.Query["dryRun"]
	switch operation {
	case admission.Create:
		return &metav1.CreateOptions{TypeMeta: optionsType("CreateOptions"), DryRun: dryRun, FieldManager: w.manager, FieldValidation: w.validation}
	case admission.Update:
		return &metav1.UpdateOptions{TypeMeta: optionsType("UpdateOptions"), DryRun: dryRun, FieldManager: w.manager, FieldValidation: w.validation}
	default:
		return w.deletion
	}
}

func (w *admissionWebhooks) send(h *hook, r *review) (*admissionv1.AdmissionResponse, error) {
	r.UID = w.store.newUID("review")
	if r.obj != nil {
		r.Object.Raw = r.obj.json()
	}
	if r.old != nil {
		r.OldObject.Raw = r.old.json()
	}
	reply, err := w.client.post(w.call, callTo(h.ClientConfig), time.Duration(ptr.Deref(h.TimeoutSeconds, 10))*time.Second, &admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.GroupName + "/" + reviewVersion(h.AdmissionReviewVersions), Kind: "AdmissionReview"},
		Request:  &r.AdmissionRequest,
	})
	var answered admissionv1.AdmissionReview
	if err == nil {
		err = json.Unmarshal(reply, &answered)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("failed to call webhook: %w", err)
	case answered.Response == nil:
		return nil, errors.New("received invalid webhook response: webhook response was absent")
	case answered.Response.UID != r.UID:
		return nil, fmt.Errorf("received invalid webhook response: expected response.uid=%q, got %q", r.UID, answered.Response.UID)
	}
	return answered.Response, nil
}

// reviewVersion picks the first that the server knows. The two have the same fields.
func reviewVersion(accepted []string) string {
	if i := slices.IndexFunc(accepted, func(v string) bool { return v == "v1" || v == "v1beta1" }); i >= 0 {
		return accepted[i]
	}
	return "v1"
}

// callTo returns a call, without its body, to where a webhook is configured to be.
func callTo(config admissionregistrationv1.WebhookClientConfig) WebhookCall {
	to := WebhookCall{URL: ptr.Deref(config.URL, ""), CABundle: config.CABundle}
	if service := config.Service; service != nil {
		to.Service = &types.NamespacedName{Namespace: service.Namespace, Name: service.Name}
		to.Port, to.Path = ptr.Deref(service.Port, 0), ptr.Deref(service.Path, "")
	} else if parsed, err := url.Parse(to.URL); err == nil {
		port, _ := strconv.ParseInt(parsed.Port(), 10, 32) // 0 if there is none
		to.Port, to.Path = int32(port), parsed.Path
	}
	to.Port, to.Path = cmp.Or(to.Port, 443), cmp.Or(to.Path, "/")
	return to
}

// webhookClient carries admission and conversion reviews out of the server.
type webhookClient struct {
	send    func(context.Context, WebhookCall) (status int, reply []byte, err error)
	serving *sync.Mutex
}

// post sends a review as part of a request. Other requests are served while it waits.
func (w *webhookClient) post(c *call, to WebhookCall, timeout time.Duration, body any) ([]byte, error) {
	if w.send == nil {
		c.refusal = unmodelled("the webhook at %s, which no manager serves", to.Path)
		return nil, c.refusal
	}
	to.Body = toJSON(body)
	ctx, cancel := context.WithTimeout(c.ctx, timeout)
	defer cancel()
	w.serving.Unlock()
	defer w.serving.Lock()
	status, reply, err := w.send(ctx, to)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	if status != http.StatusOK {
		return nil, errors.New(apierrors.NewGenericServerResponse(status, "", schema.GroupResource{}, "", strings.TrimSpace(string(reply)), 0, true).Error())
	}
	return reply, nil
}
