package apiserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// converter gives objects in another version of their kind, for any stage that needs one.
type converter struct {
	*call
	store  *store
	client *webhookClient
}

// view returns e in version kv. A nil e stays nil.
func (c *converter) view(e *entry, kv *kindVersion) (*entry, error) {
	if err := c.convert(kv, e); err != nil {
		return nil, err
	}
	return e.in(kv), nil
}

// viewUnpruned is view for an object that is on its way to storage, and is not pruned until it gets there.
func (c *converter) viewUnpruned(e *entry, kv *kindVersion) (*entry, error) {
	if e.kind == kv || kv.CRD == nil || kv.resourceType.convertsByWebhook() {
		return c.view(e, kv)
	}
	obj := shallowCopy(e.object())
	obj.GetObjectKind().SetGroupVersionKind(kv.GroupVersionKind)
	return newEntry(kv, obj), nil
}

// convert gives each entry a view in version kv. It may call a webhook, during
// which the store may change.
func (c *converter) convert(kv *kindVersion, entries ...*entry) error {
	var remote []*entry
	for _, e := range entries {
		if e == nil || e.in(kv) != nil {
			continue
		}
		if err := kv.resourceType.compile(); err != nil {
			return err
		}
		if e.kind.Version != kv.Version && kv.resourceType.convertsByWebhook() {
			remote = append(remote, e)
			continue
		}
		obj, err := convertLocally(e, kv)
		if err != nil {
			return err
		}
		e.addView(newEntry(kv, obj))
	}
	if len(remote) == 0 {
		return nil
	}
	return c.convertByWebhook(kv, remote)
}

func convertLocally(e *entry, kv *kindVersion) (object, error) {
	switch {
	case kv.CRD != nil:
		return fitSchema(deepCopy(e.object()).(*custom), kv)
	case kv.resourceType.resource == events:
		return convertEvent(e.object(), kv), nil
	default:
		return nil, unmodelled("converting %s from %s to %s", kv.Kind.Kind, e.kind.GroupVersion(), kv.GroupVersion())
	}
}

// fitSchema makes obj an object of version kv. As on a real server, it gets the
// present defaults of the version that it was stored in, and not those of kv.
func fitSchema(obj *custom, kv *kindVersion) (object, error) {
	for _, stored := range kv.resourceType.versions() {
		if stored.GroupVersionKind == obj.GroupVersionKind() {
			stored.model.setDefaults(obj)
		}
	}
	obj.SetGroupVersionKind(kv.GroupVersionKind)
	_, err := kv.model.(*customModel).prune(obj)
	return obj, err
}

// convertEvent goes between core and events.k8s.io, which hold the same under other names. The two share their parts.
func convertEvent(obj object, kv *kindVersion) object {
	switch e := obj.(type) {
	case *corev1.Event:
		obj = &eventsv1.Event{
			ObjectMeta: e.ObjectMeta, EventTime: e.EventTime, Series: (*eventsv1.EventSeries)(e.Series), Action: e.Action, Reason: e.Reason, Type: e.Type,
			ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance, Regarding: e.InvolvedObject, Related: e.Related, Note: e.Message,
			DeprecatedSource: e.Source, DeprecatedFirstTimestamp: e.FirstTimestamp, DeprecatedLastTimestamp: e.LastTimestamp, DeprecatedCount: e.Count,
		}
	case *eventsv1.Event:
		obj = &corev1.Event{
			ObjectMeta: e.ObjectMeta, EventTime: e.EventTime, Series: (*corev1.EventSeries)(e.Series), Action: e.Action, Reason: e.Reason, Type: e.Type,
			ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance, InvolvedObject: e.Regarding, Related: e.Related, Message: e.Note,
			Source: e.DeprecatedSource, FirstTimestamp: e.DeprecatedFirstTimestamp, LastTimestamp: e.DeprecatedLastTimestamp, Count: e.DeprecatedCount,
		}
	}
	obj.GetObjectKind().SetGroupVersionKind(kv.GroupVersionKind)
	return obj
}

// conversionTimeout is what a real server allows a conversion webhook.
const conversionTimeout = 30 * time.Second

func (c *converter) convertByWebhook(kv *kindVersion, entries []*entry) error {
	converted, err := c.askConversion(kv, entries)
	if err != nil {
		return fmt.Errorf("conversion webhook for %s failed: %w", entries[0].kind.GroupVersionKind, err)
	}
	for i, e := range entries {
		e.addView(newEntry(kv, converted[i]))
	}
	return nil
}

func (c *converter) askConversion(kv *kindVersion, entries []*entry) ([]object, error) {
	request := &apiextensionsv1.ConversionRequest{UID: c.store.newUID("review"), DesiredAPIVersion: kv.GroupVersion().String()}
	for _, e := range entries {
		request.Objects = append(request.Objects, runtime.RawExtension{Raw: e.json()})
	}
	hook := kv.CRD.Spec.Conversion.Webhook
	to := callTo(admissionregistrationv1.WebhookClientConfig{
		URL: hook.ClientConfig.URL, CABundle: hook.ClientConfig.CABundle,
		Service: (*admissionregistrationv1.ServiceReference)(hook.ClientConfig.Service),
	})
	reply, err := c.client.post(c.call, to, conversionTimeout, &apiextensionsv1.ConversionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: apiextensionsv1.GroupName + "/" + reviewVersion(hook.ConversionReviewVersions), Kind: "ConversionReview"},
		Request:  request,
	})
	if err != nil {
		return nil, err
	}
	var review apiextensionsv1.ConversionReview
	if err := json.Unmarshal(reply, &review); err != nil {
		return nil, err
	}
	switch response := review.Response; {
	case response == nil:
		return nil, errors.New("no response provided")
	case response.UID != request.UID:
		return nil, fmt.Errorf("expected response.uid=%q, got %q", request.UID, response.UID)
	case response.Result.Status != metav1.StatusSuccess && response.Result.Message != "":
		return nil, errors.New(response.Result.Message)
	case response.Result.Status != metav1.StatusSuccess:
		return nil, fmt.Errorf("response.result.status was '%s', not 'Success'", response.Result.Status)
	case len(response.ConvertedObjects) != len(entries):
		return nil, fmt.Errorf("returned %d objects, expected %d", len(response.ConvertedObjects), len(entries))
	}
	converted := make([]object, len(entries))
	for i, raw := range review.Response.ConvertedObjects {
		if converted[i], err = acceptConverted(kv, entries[i].object(), raw.Raw); err != nil {
			return nil, fmt.Errorf("returned invalid object: %w", err)
		}
	}
	return converted, nil
}

// acceptConverted takes from a webhook's object what it may change: the content,
// the labels and the annotations.
func acceptConverted(kv *kindVersion, original object, data []byte) (object, error) {
	obj, _, err := kv.model.decode(data)
	if err != nil {
		return nil, err
	}
	if gvk := obj.GetObjectKind().GroupVersionKind(); gvk != kv.GroupVersionKind {
		return nil, fmt.Errorf("invalid groupVersion or kind (expected %s, received %s)", kv.GroupVersionKind, gvk)
	}
	meta, given := *metaOf(original), metaOf(obj)
	if given.Name != meta.Name || given.Namespace != meta.Namespace || given.UID != meta.UID {
		return nil, errors.New("must have the same name, namespace and UID")
	}
	meta.Labels, meta.Annotations = given.Labels, given.Annotations
	*given = meta
	return obj, nil
}
