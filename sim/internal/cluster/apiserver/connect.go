package apiserver

import (
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// Connects reports whether a request is for something behind a pod or a Service: exec, log or proxy. The
// server takes it only as far as that object, which it puts in the Response. The rest is the caller's to do.
func (r *Request) Connects() bool {
	if r.Resource.Group != "" || r.Resource.Version != "v1" || r.Namespace == "" {
		return false
	}
	switch r.Resource.Resource + "/" + r.Subresource {
	case "pods/exec", "pods/log", "pods/proxy", "services/proxy":
		return true
	}
	return false
}

// Refusal returns the answer to a request that Connects, and that has failed behind the server.
func Refusal(err error) *Response { return failure(err) }

func serveConnect(p *pipeline) (*Response, error) {
	name := p.Name
	switch {
	case p.Subresource == "proxy":
		var valid bool
		if _, name, _, valid = utilnet.SplitSchemeNamePort(name); !valid {
			return nil, apierrors.NewBadRequest(fmt.Sprintf("invalid %s request %q", p.kind.Singular, p.Name))
		}
	case p.Verb != "get" && (p.Verb != "create" || p.Subresource != "exec"):
		return nil, errNoSuchMethod
	}
	object := p.store.Get(p.kind.GroupResource(), p.Namespace, name)
	if object == nil {
		return nil, apierrors.NewNotFound(p.kind.GroupResource(), name)
	}
	return &Response{Status: http.StatusOK, Header: http.Header{}, Object: object}, nil
}
