package apiserver

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// Admin may do anything.
var Admin = User{Name: "system:admin", Groups: []string{"system:masters", "system:authenticated"}}

// Server is one cluster's API server and store.
type Server struct{}

// New returns a server that holds what a new cluster holds.
func New(Options) (*Server, error) { return &Server{}, nil }

// Parse reads an HTTP request, body included. User is left to the caller.
func Parse(r *http.Request) (*Request, error) { return &Request{Path: r.URL.Path}, nil }

// Serve answers one request.
func (s *Server) Serve(_ context.Context, r *Request) *Response {
	return &Response{Status: http.StatusNotImplemented, Unmodelled: r.Verb + " " + r.Path}
}

// Kind returns the kind served at gvr, or nil.
func (s *Server) Kind(schema.GroupVersionResource) *catalog.Kind { return nil }

// Kinds returns one version of each served kind, sorted.
func (s *Server) Kinds() []*catalog.Kind { return nil }

// Get returns a stored object, or nil.
func (s *Server) Get(gr schema.GroupResource, namespace, name string) Object { return nil }

// List returns stored objects, sorted. The namespace "" is all of them.
func (s *Server) List(gr schema.GroupResource, namespace string) []Object { return nil }

// Compact forgets watch history, so that a resumed watch gets 410 Gone.
func (s *Server) Compact() {}

// Failure returns the answer that a real server gives to r when it fails with status.
func Failure(status int, _ *Request) *Response { return &Response{Status: status} }
