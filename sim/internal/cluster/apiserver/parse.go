package apiserver

import (
	"fmt"
	"io"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
)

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
