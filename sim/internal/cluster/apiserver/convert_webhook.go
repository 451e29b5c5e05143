package apiserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// conversionTimeout is what a real server allows a conversion webhook.
const conversionTimeout = 30 * time.Second

func (c *call) convertByWebhook(f *form, entries []*entry) error {
	converted, err := c.askConversion(f, entries)
	if err != nil {
		return fmt.Errorf("conversion webhook for %s failed: %w", entries[0].form.GroupVersionKind, err)
	}
	for i, e := range entries {
		e.addView(newEntry(f, converted[i]))
	}
	return nil
}

func (c *call) askConversion(f *form, entries []*entry) ([]object, error) {
	request := &apiextensionsv1.ConversionRequest{UID: c.newUID("review"), DesiredAPIVersion: f.GroupVersion().String()}
	for _, e := range entries {
		request.Objects = append(request.Objects, runtime.RawExtension{Raw: e.json()})
	}
	hook := f.CRD.Spec.Conversion.Webhook
	to := callTo(admissionregistrationv1.WebhookClientConfig{
		URL: hook.ClientConfig.URL, CABundle: hook.ClientConfig.CABundle,
		Service: (*admissionregistrationv1.ServiceReference)(hook.ClientConfig.Service),
	})
	reply, err := c.post(to, conversionTimeout, &apiextensionsv1.ConversionReview{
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
		if converted[i], err = acceptConverted(f, entries[i].object(), raw.Raw); err != nil {
			return nil, fmt.Errorf("returned invalid object: %w", err)
		}
	}
	return converted, nil
}

// acceptConverted takes from a webhook's object what it may change: the content,
// the labels and the annotations.
func acceptConverted(f *form, original object, data []byte) (object, error) {
	obj, _, err := f.model.decode(data)
	if err != nil {
		return nil, err
	}
	if gvk := obj.GetObjectKind().GroupVersionKind(); gvk != f.GroupVersionKind {
		return nil, fmt.Errorf("invalid groupVersion or kind (expected %s, received %s)", f.GroupVersionKind, gvk)
	}
	meta, given := *metaOf(original), metaOf(obj)
	if given.Name != meta.Name || given.Namespace != meta.Namespace || given.UID != meta.UID {
		return nil, errors.New("must have the same name, namespace and UID")
	}
	meta.Labels, meta.Annotations = given.Labels, given.Annotations
	*given = meta
	return obj, nil
}
