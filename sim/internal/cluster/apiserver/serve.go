package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// call is one request while it is served.
type call struct {
	*Server
	*Request
	ctx context.Context
	// user is who the request counts as, after tokens and impersonation.
	user User
	// kind is the resource that the request names, and body the kind that it
	// sends and gets back. They differ for a subresource such as scale.
	kind, body *form
	encoding   encoding

	// The options of a write.
	dryRun     bool
	manager    string
	validation string
	deletion   *metav1.DeleteOptions

	warnings []string
	// refusal is set by a step that cannot pass an unmodelled error up unharmed.
	refusal error
	// unsettled names the CRDs that this request has given work to do.
	unsettled []string
}

type handler func(*call) (*Response, error)

// Serve answers one request. It is safe for concurrent use.
func (s *Server) Serve(ctx context.Context, r *Request) *Response {
	s.serving.Lock()
	defer s.serving.Unlock()
	c := &call{Server: s, Request: r, ctx: ctx}
	response, err := c.serve()
	if unsettled := c.settleDefinitions(); err == nil {
		err = unsettled
	}
	if c.refusal != nil {
		err = c.refusal
	}
	if err != nil {
		response = failure(err)
	}
	if errors.Is(err, errNoSuchPage) {
		response.Header.Set("Content-Type", "text/plain; charset=utf-8")
		response.Body = []byte("404 page not found\n")
	}
	slices.Sort(c.warnings)
	for _, warning := range slices.Compact(c.warnings) {
		if header, err := utilnet.NewWarningHeader(299, "", warning); err == nil {
			response.Header.Add("Warning", header)
		}
	}
	return response
}

func (c *call) serve() (*Response, error) {
	if err := c.authenticate(); err != nil {
		return nil, err
	}
	if c.Resource.Resource == "" {
		return c.discover()
	}
	if err := c.authorize(c.user, c.Request); err != nil {
		return nil, err
	}
	if c.kind = c.form(c.Resource); c.kind == nil {
		return nil, c.unserved()
	}
	c.body = c.kind
	handle, err := c.route()
	if err != nil {
		return nil, err
	}
	if err := c.checkQuery(); err != nil {
		return nil, err
	}
	if err := c.negotiate(); err != nil {
		return nil, err
	}
	if len(c.Body) > bodyLimit {
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", bodyLimit))
	}
	if len(c.Body) > 0 {
		if err := c.kind.family.compile(); err != nil {
			return nil, err
		}
	}
	c.warnIfDeprecated()
	return handle(c)
}

// route finds the handler of a request, and sets the kind of its body.
func (c *call) route() (handler, error) {
	listing := c.Verb == "list" || c.Verb == "watch"
	switch {
	case c.kind.Namespaced == (c.Namespace != "") || c.Namespace == "" && listing:
	case c.kind.CRD == nil && c.Namespace == "" && c.Name == "":
		return nil, errNoSuchMethod
	default:
		return nil, noSuchPath(c.Resource.GroupVersion())
	}
	switch {
	case c.Subresource != "":
		return c.routeSubresource()
	case c.kind.CreateOnly && c.Verb == "create":
		return (*call).answer, nil
	case c.kind.CreateOnly:
		return nil, errNoSuchMethod
	}
	named := c.Name != ""
	switch {
	case c.Verb == "get":
		return (*call).get, nil
	case c.Verb == "list":
		return (*call).list, nil
	case c.Verb == "watch":
		return (*call).watch, nil
	case c.Verb == "create" && (!named || c.Path == "" || c.kind.CRD != nil):
		return (*call).create, nil
	case c.Verb == "update" && named:
		return (*call).update, nil
	case c.Verb == "patch" && named:
		return (*call).patch, nil
	case c.Verb == "delete":
		return (*call).delete, nil
	case c.Verb == "deletecollection" && !c.kind.rules.NoDeleteCollection:
		return (*call).deleteCollection, nil
	default:
		return nil, errNoSuchMethod
	}
}

func (c *call) warn(warnings ...string) { c.warnings = append(c.warnings, warnings...) }

// AddWarning takes the warnings of Kubernetes' libraries.
func (c *call) AddWarning(_, text string) { c.warn(text) }

// stored returns the object that the request names, or nil.
func (c *call) stored() *entry {
	return c.collections[c.kind.family.resource].get(c.Namespace, c.Name)
}

// on returns the request that the server makes of itself, as part of this one.
func (c *call) on(f *form, verb, namespace, name string) *call {
	return &call{
		Server: c.Server, ctx: c.ctx, user: Admin, kind: f, body: f, dryRun: c.dryRun, manager: "kube-apiserver",
		Request: &Request{Verb: verb, Resource: f.resource(), Namespace: namespace, Name: name, Header: http.Header{}},
	}
}
