package apiserver

import (
	"context"
	"errors"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// pipeline is the stages of one request. Each stage holds only what it may use.
type pipeline struct {
	call
	server *Server
	store  *store

	decoder    decoder
	authorizer *authorizer
	admitter   admitter
	validator  validator
	storer     storer
	notifier   notifier

	reader    reader
	fields    fieldTracker
	converter converter
	webhooks  admissionWebhooks
}

// handler leads the requests of one verb through the stages.
type handler func(*pipeline) (*Response, error)

func (s *Server) newPipeline(request call) *pipeline {
	p := &pipeline{call: request, server: s, store: &s.store, authorizer: &s.authorizer}
	c := &p.call
	p.decoder = decoder{c}
	p.admitter = admitter{c, p.store, p.authorizer, &p.webhooks, s.options.EnforceOwnerReferences, p.saveUsage}
	p.validator = validator{c, p.store}
	p.storer = storer{c, p.store, &p.converter, &p.notifier}
	p.notifier = notifier{c, p.store, &p.converter, s.authorizer.roles, &s.webhookConfigs, s.options.OnChange, nil}
	p.reader = reader{c, p.store, &p.decoder, &p.converter}
	p.fields = fieldTracker{c, p.store, &p.converter}
	p.converter = converter{c, p.store, &s.webhookClient}
	p.webhooks = admissionWebhooks{c, p.store, p.authorizer, &p.converter, &s.webhookConfigs, &s.webhookClient}
	return p
}

// on returns the pipeline of a request that the server makes of itself, as part of this one.
func (p *pipeline) on(kv *kindVersion, verb, namespace, name string) *pipeline {
	return p.server.newPipeline(call{
		ctx: p.ctx, user: Admin, kind: kv, body: kv, dryRun: p.dryRun, manager: "kube-apiserver",
		Request: &Request{Verb: verb, Resource: kv.resource(), Namespace: namespace, Name: name, Header: http.Header{}},
	})
}

// Serve answers one request. It is safe for concurrent use.
func (s *Server) Serve(ctx context.Context, r *Request) *Response {
	s.serving.Lock()
	defer s.serving.Unlock()
	p := s.newPipeline(call{Request: r, ctx: ctx})
	response, err := p.serve()
	if unsettled := settleDefinitions(p); err == nil {
		err = unsettled
	}
	if p.refusal != nil {
		err = p.refusal
	}
	if err != nil {
		response = failure(err)
	}
	if errors.Is(err, errNoSuchPage) {
		response.Header.Set("Content-Type", "text/plain; charset=utf-8")
		response.Body = []byte("404 page not found\n")
	}
	slices.Sort(p.warnings)
	for _, warning := range slices.Compact(p.warnings) {
		if header, err := utilnet.NewWarningHeader(299, "", warning); err == nil {
			response.Header.Add("Warning", header)
		}
	}
	return response
}

// serve takes a request as far as the handler of its verb, which leads it through the other stages.
func (p *pipeline) serve() (_ *Response, err error) {
	if p.user, err = p.server.authenticator.authenticate(p.Request); err != nil {
		return nil, err
	}
	if p.Resource.Resource == "" {
		return discover(p.Request, p.store)
	}
	if err := p.authorizer.authorize(p.user, p.Request); err != nil {
		return nil, err
	}
	if to := p.store.aggregatedBy(p.Resource.GroupVersion()); to != nil {
		return forward(p, to), nil
	}
	if err := checkNotLocal(p.store, p.Request); err != nil {
		return nil, err
	}
	if p.kind = p.store.served(p.Resource); p.kind == nil {
		return nil, unserved(p.Resource)
	}
	if p.Connects() {
		return serveConnect(p)
	}
	p.body = p.kind
	handle, err := p.route()
	if err != nil {
		return nil, err
	}
	if err := p.decoder.accept(); err != nil {
		return nil, err
	}
	p.warnIfDeprecated()
	return handle(p)
}

// route finds the handler of a request, and sets the kind of its body.
func (p *pipeline) route() (handler, error) {
	listing := p.Verb == "list" || p.Verb == "watch"
	switch {
	case p.kind.Namespaced == (p.Namespace != "") || p.Namespace == "" && listing:
	case p.kind.CRD == nil && p.Namespace == "" && p.Name == "":
		return nil, errNoSuchMethod
	default:
		return nil, noSuchPath(p.Resource.GroupVersion())
	}
	switch {
	case p.Subresource != "":
		return p.routeSubresource()
	case p.kind.CreateOnly && p.Verb == "create":
		return serveAction, nil
	case p.kind.CreateOnly:
		return nil, errNoSuchMethod
	}
	named := p.Name != ""
	switch {
	case p.Verb == "get":
		return serveGet, nil
	case p.Verb == "list":
		return serveList, nil
	case p.Verb == "watch":
		return serveWatch, nil
	case p.Verb == "create" && (!named || p.Path == "" || p.kind.CRD != nil):
		return serveCreate, nil
	case p.Verb == "update" && named:
		return serveUpdate, nil
	case p.Verb == "patch" && named:
		return servePatch, nil
	case p.Verb == "delete":
		return serveDelete, nil
	case p.Verb == "deletecollection" && !p.kind.rules.NoDeleteCollection:
		return serveDeleteCollection, nil
	default:
		return nil, errNoSuchMethod
	}
}

// subresource is a path below an object.
type subresource struct {
	name string
	// body is nil if the subresource takes the object itself.
	body func() *kindVersion
	// verbs is nil for one that a real server has and this one does not model, or that Connects.
	verbs map[string]handler
}

var (
	scaleKind    = payloadKind("autoscaling/v1", "Scale")
	evictionKind = payloadKind("policy/v1", "Eviction")
	bindingKind  = payloadKind("v1", "Binding")
	tokenKind    = payloadKind("authentication.k8s.io/v1", "TokenRequest")
)

// objectVerb returns the handler of a verb on a status or a scale, or nil.
func objectVerb(verb string) handler {
	switch verb {
	case "get":
		return serveGet
	case "update":
		return serveUpdate
	case "patch":
		return servePatch
	}
	return nil
}

func (kv *kindVersion) subresources() []subresource {
	var all []subresource
	if kv.Status || kv.Scale {
		verbs := map[string]handler{"get": objectVerb("get"), "update": objectVerb("update"), "patch": objectVerb("patch")}
		if kv.Status {
			all = append(all, subresource{name: "status", verbs: verbs})
		}
		if kv.Scale {
			all = append(all, subresource{name: "scale", body: scaleKind, verbs: verbs})
		}
	}
	switch kv.GroupResource() {
	case namespaces:
		return append(all, subresource{name: "finalize", verbs: map[string]handler{"update": serveUpdate}})
	case serviceAccounts:
		return append(all, subresource{name: "token", body: tokenKind, verbs: map[string]handler{"create": serveToken}})
	case pods:
		return append(all,
			subresource{name: "binding", body: bindingKind, verbs: map[string]handler{"create": serveAction}},
			subresource{name: "eviction", body: evictionKind, verbs: map[string]handler{"create": serveEviction}},
			subresource{name: "attach"}, subresource{name: "ephemeralcontainers"}, subresource{name: "exec"}, subresource{name: "log"},
			subresource{name: "portforward"}, subresource{name: "proxy"}, subresource{name: "resize"})
	case schema.GroupResource{Resource: "nodes"}, schema.GroupResource{Resource: "services"}:
		return append(all, subresource{name: "proxy"})
	case schema.GroupResource{Group: "certificates.k8s.io", Resource: "certificatesigningrequests"}:
		return append(all, subresource{name: "approval"})
	default:
		return all
	}
}

func (p *pipeline) routeSubresource() (handler, error) {
	if p.Subresource == "status" && p.kind.Status && objectVerb(p.Verb) != nil {
		return objectVerb(p.Verb), nil
	}
	all := p.kind.subresources()
	i := slices.IndexFunc(all, func(s subresource) bool { return s.name == p.Subresource })
	switch {
	case i < 0 && p.kind.CRD != nil:
		return nil, p.notFound()
	case i < 0:
		return nil, errNoSuchPath
	case all[i].verbs == nil:
		return nil, unmodelled("the subresource %s/%s", p.Resource.Resource, p.Subresource)
	case all[i].verbs[p.Verb] == nil && p.kind.CRD != nil:
		return nil, apierrors.NewMethodNotSupported(p.kind.GroupResource(), p.Verb)
	case all[i].verbs[p.Verb] == nil:
		return nil, errNoSuchMethod
	case all[i].body != nil:
		p.body = all[i].body()
	}
	return all[i].verbs[p.Verb], nil
}
