package apiserver

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// Object is an API object in its JSON form, with integers as int64. One that
// the server hands out is shared, and must not be modified.
type Object = map[string]any

// User is who sends a request.
type User struct {
	Name   string
	Groups []string
}

// Request is one API request.
type Request struct {
	User User
	// Verb is get, list, watch, create, update, patch, delete or deletecollection.
	Verb string
	// Resource is zero for discovery and other requests that have only a Path.
	Resource    schema.GroupVersionResource
	Namespace   string
	Name        string
	Subresource string
	Path        string
	Query       url.Values
	// Header holds Content-Type, Accept, User-Agent, Authorization and the Impersonate headers.
	Header http.Header
	Body   []byte
	// FromScenario lets a write give an object a status that is incomplete, or without the steps that lead to it.
	FromScenario bool
	// ObjectOnly says that the sender reads the Object of the Response, which then needs no Body.
	ObjectOnly bool
	// Watcher takes the events of a watch: those that open it during Serve, and
	// later ones as they are stored. It must not block or call the server.
	Watcher func(WatchEvent)
}

// WatchEvent is one event of a watch.
type WatchEvent struct {
	// Frame is the event as it goes on the wire. It must not be modified.
	Frame []byte
	// Last says that the server ends the watch here; Frame may then be empty.
	Last bool
	// Periodic marks a bookmark that Response.Bookmark has asked for.
	Periodic bool
}

// Response is the answer to a Request.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	// Object is the single object in Body, if there is one and Err is nil.
	Object Object
	// Err is the *errors.StatusError in Body, when Status is 400 or more.
	Err error
	// Stop ends a watch. It is nil unless a watch was opened.
	Stop func()
	// Bookmark tells a watch the present resourceVersion: if it has not heard of that one, or always.
	// It is nil unless the watch allows bookmarks.
	Bookmark func(always bool)
	// Timeout is how long a watch asked to last, or zero. The server keeps no
	// timers, so ending the watch then is up to the caller.
	Timeout time.Duration
	// Unmodelled names what the request asked for that the simulator cannot
	// model. The run must not go on.
	Unmodelled string
}

// Change is one write that reached the store.
type Change struct {
	// Kind is the version that Old and New are in.
	Kind *catalog.Kind
	// Old is nil for a creation, and New for a deletion.
	Old, New Object
	// Typed is New in its Go type, if it is of a built-in kind. It may be nil, and is shared too.
	Typed       runtime.Object
	Subresource string
}

// WebhookCall is an admission or conversion review, and where its webhook is configured to be.
type WebhookCall struct {
	// Service is nil for a webhook that is given by URL.
	Service *types.NamespacedName
	// Port is that of the Service or in the URL, and 443 by default.
	Port     int32
	URL      string
	CABundle []byte
	// Path is that of the Service or in the URL, and "/" by default.
	Path string
	Body []byte
}

// Options sets a server up.
type Options struct {
	// Key seeds UIDs and generated names.
	Key chance.Key
	// FirstRevision is the resourceVersion of the empty store.
	FirstRevision int64
	// CRDs are served from the start. They must not be modified afterwards.
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// OnChange sees each change in order, with the context of its request,
	// before Serve returns. It may read from the server, but not write.
	OnChange func(context.Context, Change)
	// Webhook sends a review to a webhook server. It may block,
	// and other requests may be served meanwhile.
	Webhook func(ctx context.Context, call WebhookCall) (status int, reply []byte, err error)
	// Proxy may be nil. Then no aggregated API has a server.
	Proxy Proxy
	// Deny refuses what RBAC would allow.
	Deny func(User, *Request) bool
	// EnforceOwnerReferences turns the OwnerReferencesPermissionEnforcement plugin on.
	EnforceOwnerReferences bool
}

// bodyLimit is the largest request that a real server reads.
const bodyLimit = 3 << 20

var paths = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// Parse reads an HTTP request, body included. User is left to the caller. As on
// a real server, a list or watch that selects one name has that Name.
func Parse(r *http.Request) (*Request, error) {
	info, err := paths.NewRequestInfo(r)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", r.Method, r.URL.Path, err)
	}
	parsed := &Request{Verb: info.Verb, Path: r.URL.Path, Query: r.URL.Query(), Header: r.Header}
	if info.IsResourceRequest {
		parsed.Resource = schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource}
		parsed.Name, parsed.Subresource = info.Name, info.Subresource
		if parsed.Resource.GroupResource() != namespaces {
			parsed.Namespace = info.Namespace
		}
	}
	if r.Body != nil {
		if parsed.Body, err = readBody(r); err != nil {
			return nil, fmt.Errorf("%s %s: %w", r.Method, r.URL.Path, err)
		}
	}
	return parsed, nil
}

// readBody stops one byte past the limit.
func readBody(r *http.Request) ([]byte, error) {
	if r.ContentLength <= 0 || r.ContentLength > bodyLimit {
		return io.ReadAll(io.LimitReader(r.Body, bodyLimit+1))
	}
	body := make([]byte, r.ContentLength)
	_, err := io.ReadFull(r.Body, body)
	return body, err
}

// URLPath returns Path, or for a request that was not parsed from HTTP the path that it would have had.
func (r *Request) URLPath() string {
	if r.Path != "" {
		return r.Path
	}
	parts := []string{"/apis", r.Resource.Group, r.Resource.Version}
	if r.Resource.Group == "" {
		parts[0] = "/api"
	}
	if r.Namespace != "" {
		parts = append(parts, "namespaces", r.Namespace)
	}
	return path.Join(append(parts, r.Resource.Resource, r.Name, r.Subresource)...)
}
