package replica

import (
	"context"
	"net/http"
	"os"
	"reflect"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// directClient is controller-runtime's client, with a short cut for the usual write: one of a
// typed object, with no options. client-go builds the URL of each request eight times, and copies
// its headers thrice, which is a tenth of a busy run.
//
// The first write of each sort is the client's own, and later ones copy its request. They go
// through the same transport, with whatever the system has wrapped around that. An answer that is
// not plain goes back to the client as the answer to its own first attempt, so retries,
// warnings and the words of errors stay client-go's.
type directClient struct {
	client.Client
	transport http.RoundTripper
	userAgent string
	codecs    runtime.NegotiatedSerializer
	// routes has a *route for each writeSort that has succeeded once. It is nil where there is no short cut.
	routes sync.Map
}

// writeSort is what two writes must share for one to copy the other.
type writeSort struct {
	of          reflect.Type
	method      string
	subresource string
	patch       types.PatchType
}

// newDirectClient gives controller-runtime's client as it is, if that is set up to do more than send a write.
// The HTTP client must have been made for the config.
func newDirectClient(config *rest.Config, options client.Options) (client.Client, error) {
	if !sendsPlainly(config, options) {
		return client.New(config, options)
	}
	transport := options.HTTPClient.Transport
	options.HTTPClient = new(*options.HTTPClient)
	options.HTTPClient.Transport = attemptTransport{transport}
	own, err := client.New(config, options)
	if err != nil {
		return nil, err
	}
	codecs := serializer.NewCodecFactory(own.Scheme())
	replaceJSON(codecs, own.Scheme())
	return &directClient{Client: own, transport: transport, userAgent: config.UserAgent, codecs: codecs.WithoutConversion()}, nil
}

func sendsPlainly(config *rest.Config, options client.Options) bool {
	h := options.HTTPClient
	return h != nil && h.Transport != nil && h.Timeout == 0 && h.Jar == nil &&
		config.QPS < 0 && config.RateLimiter == nil && config.Timeout == 0 && config.UserAgent != "" && os.Getenv("KUBE_CLIENT_BACKOFF_BASE") == "" &&
		!ptr.Deref(options.DryRun, false) && options.FieldOwner == "" && options.FieldValidation == "" &&
		(options.Cache == nil || !ptr.Deref(options.Cache.EnableReadYourWritesConsistency, false))
}

func (c *directClient) Create(ctx context.Context, obj client.Object, options ...client.CreateOption) error {
	if len(options) > 0 {
		return c.Client.Create(ctx, obj, options...)
	}
	return c.write(ctx, writeSort{method: http.MethodPost}, obj, nil, func(ctx context.Context, _ client.Patch) error { return c.Client.Create(ctx, obj) })
}

func (c *directClient) Update(ctx context.Context, obj client.Object, options ...client.UpdateOption) error {
	if len(options) > 0 {
		return c.Client.Update(ctx, obj, options...)
	}
	return c.write(ctx, writeSort{method: http.MethodPut}, obj, nil, func(ctx context.Context, _ client.Patch) error { return c.Client.Update(ctx, obj) })
}

func (c *directClient) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	if len(options) > 0 {
		return c.Client.Patch(ctx, obj, patch, options...)
	}
	return c.write(ctx, writeSort{method: http.MethodPatch, patch: patch.Type()}, obj, patch, func(ctx context.Context, patch client.Patch) error {
		return c.Client.Patch(ctx, obj, patch)
	})
}

func (c *directClient) Status() client.SubResourceWriter { return &directStatus{c.Client.Status(), c} }

type directStatus struct {
	client.SubResourceWriter
	client *directClient
}

func (s *directStatus) Update(ctx context.Context, obj client.Object, options ...client.SubResourceUpdateOption) error {
	if len(options) > 0 {
		return s.SubResourceWriter.Update(ctx, obj, options...)
	}
	return s.client.write(ctx, writeSort{method: http.MethodPut, subresource: "status"}, obj, nil, func(ctx context.Context, _ client.Patch) error {
		return s.SubResourceWriter.Update(ctx, obj)
	})
}

func (s *directStatus) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	if len(options) > 0 {
		return s.SubResourceWriter.Patch(ctx, obj, patch, options...)
	}
	sort := writeSort{method: http.MethodPatch, subresource: "status", patch: patch.Type()}
	return s.client.write(ctx, sort, obj, patch, func(ctx context.Context, patch client.Patch) error { return s.SubResourceWriter.Patch(ctx, obj, patch) })
}

// ownWrite is a write as controller-runtime's client makes it.
type ownWrite func(context.Context, client.Patch) error

func (c *directClient) write(ctx context.Context, sort writeSort, obj client.Object, patch client.Patch, own ownWrite) error {
	if !isTyped(obj) || ctx == nil {
		return own(ctx, patch)
	}
	sort.of = reflect.TypeOf(obj)
	known, ok := c.routes.Load(sort)
	if !ok {
		first, key := &attempt{Context: ctx}, client.ObjectKeyFromObject(obj)
		err := own(first, patch)
		if err == nil {
			c.routes.Store(sort, c.newRoute(sort, obj, key, first.request))
		}
		return err
	}
	r := known.(*route)
	path := r.path(client.ObjectKeyFromObject(obj))
	if path == "" || ctx.Err() != nil {
		return own(ctx, patch)
	}
	body, err := r.body(obj, patch)
	if err != nil {
		return own(ctx, patch)
	}
	if patch != nil {
		patch = client.RawPatch(sort.patch, body)
	}
	kind := obj.GetObjectKind().GroupVersionKind()
	response, err := c.transport.RoundTrip(r.request(ctx, path, body)) //nolint:bodyclose // whoever reads it closes it
	if err == nil {
		if plain, err := r.read(ctx, response, obj); plain {
			keepKind(obj, kind, sort)
			return err
		}
	}
	return own(&attempt{Context: ctx, made: true, response: response, err: err}, patch)
}

func isTyped(obj client.Object) bool {
	switch obj.(type) {
	case nil, runtime.Unstructured, *metav1.PartialObjectMetadata:
		return false
	}
	value := reflect.ValueOf(obj)
	return value.Kind() == reflect.Pointer && !value.IsNil()
}

// keepKind gives an object back the kind that decoding has cleared, as the client does except on creation.
func keepKind(obj client.Object, kind schema.GroupVersionKind, sort writeSort) {
	if typed, ok := obj.(schema.ObjectKind); ok && !kind.Empty() && sort.method != http.MethodPost {
		typed.SetGroupVersionKind(kind)
	}
}

// attempt is the context of a write that goes through controller-runtime's client.
type attempt struct {
	context.Context
	// request is the last that the client has sent.
	request *http.Request
	// made says that the next request was sent already, and came to this response or error.
	made     bool
	response *http.Response
	err      error
}

type attemptKey struct{}

func (a *attempt) Value(key any) any {
	if key == (attemptKey{}) {
		return a
	}
	return a.Context.Value(key)
}

// Err is nil until the client has its answer, as it was when the request was sent.
func (a *attempt) Err() error {
	if a.made {
		return nil
	}
	return a.Context.Err()
}

type attemptTransport struct{ http.RoundTripper }

func (t attemptTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if a, ok := request.Context().Value(attemptKey{}).(*attempt); ok {
		if a.request = request; a.made {
			a.made = false
			return a.response, a.err
		}
	}
	return t.RoundTripper.RoundTrip(request)
}
