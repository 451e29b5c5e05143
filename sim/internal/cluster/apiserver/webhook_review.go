package apiserver

import (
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
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/utils/ptr"
)

// review is what one hook is asked, with the objects in the version that it wants.
type review struct {
	admissionv1.AdmissionRequest
	obj, old *entry
}

// review returns what to ask a hook, or nil if the request is none of its business.
func (c *call) review(h *hook, operation admission.Operation, obj, old object) (*review, error) {
	resource := c.wantedForm(h, operation, obj, old)
	if resource == nil {
		return nil, nil
	}
	body := resource
	if c.body != c.kind {
		body = c.body
	}
	r := &review{AdmissionRequest: admissionv1.AdmissionRequest{
		Kind:     metav1.GroupVersionKind(body.GroupVersionKind),
		Resource: metav1.GroupVersionResource(resource.resource()), SubResource: c.Subresource,
		RequestKind:     ptr.To(metav1.GroupVersionKind(c.body.GroupVersionKind)),
		RequestResource: ptr.To(metav1.GroupVersionResource(c.Resource)), RequestSubResource: c.Subresource,
		Name: c.Name, Namespace: c.Namespace, Operation: admissionv1.Operation(operation),
		UserInfo: c.user.info(), DryRun: &c.dryRun, Options: runtime.RawExtension{Object: c.optionsOf(operation)},
	}}
	var err error
	if obj != nil {
		r.Name = cmp.Or(r.Name, obj.GetName())
		r.obj, err = c.recast(newEntry(c.body, obj), body)
	}
	if old != nil && err == nil {
		r.old, err = c.recast(newEntry(c.body, old), body)
	}
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	if c.kind.family.resource == namespaces {
		r.Namespace = r.Name
	}
	if ok, err := c.meetsConditions(h, r); !ok {
		return nil, err
	}
	return r, nil
}

func (c *call) optionsOf(operation admission.Operation) runtime.Object {
	dryRun := c.Query["dryRun"]
	switch operation {
	case admission.Create:
		return &metav1.CreateOptions{TypeMeta: optionsType("CreateOptions"), DryRun: dryRun, FieldManager: c.manager, FieldValidation: c.validation}
	case admission.Update:
		return &metav1.UpdateOptions{TypeMeta: optionsType("UpdateOptions"), DryRun: dryRun, FieldManager: c.manager, FieldValidation: c.validation}
	default:
		return c.deletion
	}
}

func (c *call) send(h *hook, r *review) (*admissionv1.AdmissionResponse, error) {
	r.UID = c.newUID("review")
	if r.obj != nil {
		r.Object.Raw = r.obj.json()
	}
	if r.old != nil {
		r.OldObject.Raw = r.old.json()
	}
	reply, err := c.post(callTo(h.ClientConfig), time.Duration(ptr.Deref(h.TimeoutSeconds, 10))*time.Second, &admissionv1.AdmissionReview{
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

// post sends a review to the manager. Other requests are served while it waits.
func (c *call) post(to WebhookCall, timeout time.Duration, body any) ([]byte, error) {
	if c.options.Webhook == nil {
		c.refusal = unmodelled("the webhook at %s, which no manager serves", to.Path)
		return nil, c.refusal
	}
	to.Body = toJSON(body)
	ctx, cancel := context.WithTimeout(c.ctx, timeout)
	defer cancel()
	c.serving.Unlock()
	defer c.serving.Lock()
	status, reply, err := c.options.Webhook(ctx, to)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	if status != http.StatusOK {
		return nil, errors.New(apierrors.NewGenericServerResponse(status, "", schema.GroupResource{}, "", strings.TrimSpace(string(reply)), 0, true).Error())
	}
	return reply, nil
}
