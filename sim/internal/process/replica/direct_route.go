package replica

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"testing/iotest"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/metrics"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// route is how a directClient sends the writes of one sort, and reads their answers.
type route struct {
	// model has all of a request but its context, its path and its body.
	model *http.Request
	// A path is the prefix, the namespace if there is one, the resource, the name unless it is a POST, and the suffix.
	prefix, resource, suffix string
	namespaced               bool
	encoder                  runtime.Encoder
	decoders                 map[string]runtime.Decoder
}

// newRoute returns nil unless it can make the request that the client has sent for the object of that key.
func (c *directClient) newRoute(sort writeSort, obj client.Object, key client.ObjectKey, sent *http.Request) *route {
	kinds, _, err := c.Scheme().ObjectKinds(obj)
	if err != nil || len(kinds) != 1 || sent == nil || sent.URL.RawQuery != "" || sent.URL.User != nil || sent.Header.Get("User-Agent") != "" {
		return nil
	}
	version := kinds[0].GroupVersion()
	mapping, err := c.RESTMapper().RESTMapping(kinds[0].GroupKind(), version.Version)
	if err != nil {
		return nil
	}
	r := &route{
		model: sent.Clone(context.Background()), prefix: rest.DefaultVersionedAPIPath("/apis", version), resource: "/" + mapping.Resource.Resource,
		namespaced: mapping.Scope.Name() != meta.RESTScopeNameRoot, decoders: map[string]runtime.Decoder{},
	}
	r.model.Header.Set("User-Agent", c.userAgent)
	if version.Group == "" {
		r.prefix = rest.DefaultVersionedAPIPath("/api", version)
	}
	if sort.subresource != "" {
		r.suffix = "/" + sort.subresource
	}
	negotiator := runtime.NewClientNegotiator(c.codecs, version)
	for _, mediaType := range []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf} {
		if r.decoders[mediaType], err = negotiator.Decoder(mediaType, nil); err != nil {
			return nil
		}
	}
	if sort.method != http.MethodPatch {
		r.encoder, err = negotiator.Encoder(sent.Header.Get("Content-Type"), nil)
	}
	if err != nil || sent.Method != sort.method || r.path(key) != sent.URL.Path {
		return nil
	}
	return r
}

// path is empty if there is no route, or if client-go would have something to say of the names.
func (r *route) path(key client.ObjectKey) string {
	if r == nil || r.namespaced && !isSegment(key.Namespace) {
		return ""
	}
	var within, namespace, slash, name string
	if r.namespaced {
		within, namespace = "/namespaces/", key.Namespace
	}
	if r.model.Method != http.MethodPost {
		if slash, name = "/", key.Name; !isSegment(name) {
			return ""
		}
	}
	return r.prefix + within + namespace + r.resource + slash + name + r.suffix
}

func isSegment(name string) bool { return name != "" && len(rest.IsValidPathSegmentName(name)) == 0 }

func (r *route) body(obj client.Object, patch client.Patch) ([]byte, error) {
	if patch == nil {
		return runtime.Encode(r.encoder, obj)
	}
	data, err := patch.Data(obj)
	if err == nil && len(data) == 0 {
		err = io.EOF
	}
	return data, err
}

func (r *route) request(ctx context.Context, path string, body []byte) *http.Request {
	request := r.model.WithContext(ctx)
	request.URL, request.Header = new(*request.URL), request.Header.Clone()
	request.URL.Path, request.URL.RawPath = path, ""
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, _ = request.GetBody()
	request.ContentLength = int64(len(body))
	return request
}

// read takes a success, a conflict or an absence that comes with no warning. It leaves any other response as it was.
func (r *route) read(ctx context.Context, response *http.Response, obj client.Object) (plain bool, err error) {
	if response == nil || response.Body == nil || response.ContentLength <= 0 || len(response.Header["Warning"]) > 0 {
		return false, nil
	}
	status, decoder := response.StatusCode, r.decoders[response.Header.Get("Content-Type")]
	succeeded := status == http.StatusOK || status == http.StatusCreated
	if decoder == nil || !succeeded && status != http.StatusConflict && status != http.StatusNotFound {
		return false, nil
	}
	body, readErr := readAll(response)
	switch {
	case readErr != nil || len(body) == 0:
	case succeeded:
		plain, err = true, decodeInto(decoder, body, obj)
	default:
		if refusal, _, unread := decoder.Decode(body, &schema.GroupVersionKind{Version: "v1"}, nil); unread == nil {
			if failure, ok := refusal.(*metav1.Status); ok && failure.Status == metav1.StatusFailure {
				plain, err = true, apierrors.FromObject(failure)
			}
		}
	}
	if plain {
		metrics.RequestResult.Increment(ctx, strconv.Itoa(status), r.model.Method, r.model.URL.Host)
	} else if response.Body = io.NopCloser(bytes.NewReader(body)); readErr != nil {
		response.Body = io.NopCloser(io.MultiReader(response.Body, iotest.ErrReader(readErr)))
	}
	return plain, err
}

func readAll(response *http.Response) ([]byte, error) {
	const mostExpected = 4 << 20
	defer response.Body.Close()
	body := bytes.NewBuffer(make([]byte, 0, min(response.ContentLength, mostExpected)+bytes.MinRead))
	_, err := body.ReadFrom(response.Body)
	return body.Bytes(), err
}

func decodeInto(decoder runtime.Decoder, body []byte, obj client.Object) error {
	reflect.ValueOf(obj).Elem().SetZero()
	decoded, _, err := decoder.Decode(body, nil, obj)
	if status, ok := decoded.(*metav1.Status); ok && err == nil && status.Status != metav1.StatusSuccess {
		return apierrors.FromObject(status)
	}
	return err
}
