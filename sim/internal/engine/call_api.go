package engine

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/replica"
	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// apiTransport takes a REST client's requests to the API server.
type apiTransport struct{ env *Env }

// apiCall is one request to the API server.
type apiCall struct {
	run      *run
	request  *apiserver.Request
	response *apiserver.Response
	watch    *watch
}

var defaultUserAgent = rest.DefaultKubernetesUserAgent()

func (t *apiTransport) RoundTrip(httpRequest *http.Request) (*http.Response, error) {
	e, r, ctx := t.env, t.env.run, httpRequest.Context()
	if httpRequest.Body != nil {
		defer httpRequest.Body.Close()
	}
	if httpRequest.URL.Hostname() != apiServerHost {
		return nil, r.unmodelled(fmt.Sprintf("a second cluster at %s; a scenario has one", httpRequest.URL.Host))
	}
	request, err := apiserver.Parse(httpRequest)
	if err != nil {
		return nil, r.unmodelled(fmt.Sprintf("%s %s: %v", httpRequest.Method, httpRequest.URL.Path, err))
	}
	request.User = e.user
	// The default names the binary, which would reach managedFields.
	if strings.HasPrefix(request.Header.Get("User-Agent"), defaultUserAgent) {
		request.Header = request.Header.Clone()
		request.Header.Set("User-Agent", userAgent)
	}
	call := &apiCall{run: r, request: request}
	if request.Resource.Empty() {
		return call.discover(e, httpRequest)
	}
	if request.Resource.Resource == "events" {
		dropHostName(request)
	}
	if request.Verb == "watch" {
		call.watch = newWatch(ctx, e, request)
	}
	// Not the whole query: a watch's timeout is drawn from a generator that informers share.
	what := strings.Join([]string{request.Verb, request.Path, request.Query.Get("labelSelector"), request.Query.Get("fieldSelector")}, " ")
	if err := e.fly(ctx, &flight{exchange: call}, what, request.Body); err != nil {
		return nil, err
	}
	return call.httpResponse(httpRequest), nil
}

// discover answers at once and meets no fault: the REST mapper holds a lock
// meanwhile, and a goroutine that waited for that would freeze the clock.
func (c *apiCall) discover(e *Env, httpRequest *http.Request) (*http.Response, error) {
	if e.killed() {
		return nil, replica.ErrKilled
	}
	if c.response = c.run.cluster.Discover(httpRequest.Context(), c.request); c.response.Unmodelled != "" {
		return nil, c.run.unmodelled(c.response.Unmodelled)
	}
	return c.httpResponse(httpRequest), nil
}

func (c *apiCall) describe(e *trace.Event) chance.Delay {
	request := c.request
	e.Call.Operation, e.Call.Resource, e.Call.Subresource = request.Verb, request.Resource.Resource, request.Subresource
	e.Call.DryRun = isDryRun(request)
	e.Object = trace.Ref{Group: request.Resource.Group, Namespace: request.Namespace, Name: request.Name}
	if kind := c.run.cluster.Kind(request.Resource); kind != nil {
		if e.Object.Kind = kind.Kind; !kind.Namespaced {
			e.Object.Namespace = ""
		}
	}
	if request.Verb == "create" && request.Name == "" {
		_, e.Object.Name = wire.Names(request.Body)
		if e.Object.Kind == "Event" && e.Object.Bookkeeping() {
			e.Object.Name = c.run.renameEvent(request, e.Object.Name)
		}
	}
	return c.run.Plan.Cluster.Latency
}

func (c *apiCall) serve(f *flight) {
	if c.watch != nil {
		c.request.Watcher = c.watch.send
	}
	c.answer(f, c.run.serve(writer{actor: f.event.Actor, reconcile: f.caller.Reconcile}, c.request))
	if c.response.Stop != nil {
		c.watch.open(f, c.response)
	}
	if object := &f.event.Object; object.Name == "" && c.request.Verb == "create" {
		object.Name = refOf(nil, c.response.Object).Name
	}
}

func (c *apiCall) refuse(f *flight, status int) { c.answer(f, apiserver.Failure(status, c.request)) }

func (c *apiCall) answer(f *flight, response *apiserver.Response) {
	c.response, f.event.Call.Status = response, response.Status
	if response.Err != nil {
		f.event.Call.Error = response.Err.Error()
	}
}

func (c *apiCall) loseReply() {
	if c.watch != nil {
		c.watch.end()
	}
	c.response = apiserver.Failure(http.StatusGatewayTimeout, c.request)
	// With this header client-go would send the request again, unseen by its caller.
	c.response.Header.Del("Retry-After")
}

func (c *apiCall) httpResponse(request *http.Request) *http.Response {
	response := &http.Response{
		StatusCode: c.response.Status, Status: http.StatusText(c.response.Status),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: c.response.Header, Request: request,
		Body: io.NopCloser(bytes.NewReader(c.response.Body)), ContentLength: int64(len(c.response.Body)),
	}
	if c.response.Stop != nil {
		response.Body, response.ContentLength = c.watch, -1
	}
	return response
}
