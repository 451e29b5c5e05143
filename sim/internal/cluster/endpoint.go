package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/execstream"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/sandbox"
	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

const (
	// HostName is reserved, so it can resolve to nothing real.
	HostName = "kubernetes.ctrlsim.invalid"
	// URL is plain HTTP, which makes client-go choose http.DefaultTransport for a
	// configuration with no transport of its own.
	URL = "http://" + HostName
	// UserAgent is also the name of the controller's field manager, as it is for
	// a kubebuilder project's binary.
	UserAgent = "manager"
)

// endpoint is the API server as a host on the network.
type endpoint struct {
	*Cluster
	// discover serves a request for no resource, on any goroutine.
	discover func(context.Context, *apiserver.Request) *apiserver.Response
	watches  []*watch
	// bookmarksDue says that a round of bookmarks is scheduled.
	bookmarksDue bool
	// eventNames counts the uses of the latest names of Events.
	eventNames map[string]int
}

// apiCall is one request to the API server.
type apiCall struct {
	*endpoint
	request  *apiserver.Request
	response *apiserver.Response
	watch    *watch
}

var defaultUserAgent = rest.DefaultKubernetesUserAgent()

// RESTConfig returns a peer's configuration for client-go.
func (c *Cluster) RESTConfig(peer *network.Peer, userAgent string) *rest.Config {
	// The QPS is as ctrl.GetConfig has it. Zero would mean five a second.
	config := &rest.Config{Host: URL, Transport: peer.Transport(c.endpoint), UserAgent: userAgent, QPS: -1}
	config.WrapTransport = execstream.WrapTransport(func(ctx context.Context, _, address string) (net.Conn, error) {
		return sandbox.Pipe(ctx, peer.Transport(c.endpoint), func() { _ = c.unmodelled("a protocol other than plain HTTP/1.1, spoken to " + address) }), nil
	})
	if c.config.Real != nil {
		// A real server's watch is cut into events, for faults to choose from, only in JSON.
		config.ContentType = runtime.ContentTypeJSON
	}
	return config
}

func (c *Cluster) hostName() string {
	if c.Name() == "" {
		return HostName
	}
	return c.config.Further.Host()
}

func (e *endpoint) RoundTrip(from *network.Peer, httpRequest *http.Request) (*http.Response, error) {
	ctx := httpRequest.Context()
	if host := strings.ToLower(httpRequest.URL.Hostname()); host != e.hostName() && (e.config.Runtime == nil || !slices.Contains(Aliases, host)) {
		// A copy of the manager's configuration keeps its transport, whatever host it is given.
		if other, ok := e.config.Network.Lookup(host).(*endpoint); ok && other != e {
			return other.RoundTrip(from, httpRequest)
		}
		return nil, e.unmodelled(fmt.Sprintf("a second cluster at %s; list it under `clusters`, and reach it by ${clusters.NAME.kubeconfig}", httpRequest.URL.Host))
	}
	request, err := apiserver.Parse(httpRequest)
	if err != nil {
		return nil, e.unmodelled(fmt.Sprintf("%s %s: %v", httpRequest.Method, httpRequest.URL.Path, err))
	}
	if request.User = apiserver.User(from.User); request.User.Name == "" && e.config.Runtime != nil {
		request.User = apiserver.User{Name: user.Anonymous, Groups: []string{user.AllUnauthenticated}} // unless it bears a token
	}
	if e.Name() != "" {
		e.config.Further.authenticate(request)
	}
	// The default names the binary, which would reach managedFields.
	if strings.HasPrefix(request.Header.Get("User-Agent"), defaultUserAgent) {
		request.Header = request.Header.Clone()
		request.Header.Set("User-Agent", UserAgent)
	}
	call := &apiCall{endpoint: e, request: request}
	// Discovery is answered at once and meets no fault but an outage: the REST mapper holds a lock
	// meanwhile, and a goroutine that waited for that would freeze the clock.
	if request.Resource.Empty() {
		if from.Silenced() {
			return nil, network.ErrKilled
		}
		if from.CutOff(e.Name()) {
			call.response = apiserver.Failure(http.StatusServiceUnavailable, request)
		} else if call.response = e.discover(ctx, request); call.response.Unmodelled != "" {
			return nil, e.unmodelled(call.response.Unmodelled)
		}
		return call.httpResponse(httpRequest), nil
	}
	if request.Connects() {
		return call.connect(from, httpRequest)
	}
	if request.Resource.Resource == "events" {
		dropHostName(request)
	}
	if request.Verb == "watch" {
		call.watch = &watch{endpoint: e, peer: from, ctx: ctx, request: request, readable: make(chan struct{}, 1)}
	}
	// Not the whole query: a watch's timeout is drawn from a generator that informers share.
	what := strings.Join([]string{request.Verb, request.Path, request.Query.Get("labelSelector"), request.Query.Get("fieldSelector")}, " ") + trace.InCluster(e.Name())
	if err := from.Send(ctx, &network.Call{Exchange: call, What: what, Body: request.Body}); err != nil {
		return nil, err
	}
	return call.httpResponse(httpRequest), nil
}

func (c *apiCall) Describe(e *trace.Event) chance.Delay {
	request := c.request
	e.Call.Operation, e.Call.Resource, e.Call.Subresource = request.Verb, request.Resource.Resource, request.Subresource
	e.Call.DryRun = isDryRun(request)
	e.Object = trace.Ref{Cluster: c.Name(), Group: request.Resource.Group, Namespace: request.Namespace, Name: request.Name}
	if kind := c.Kind(request.Resource); kind != nil {
		if e.Object.Kind = kind.Kind; !kind.Namespaced {
			e.Object.Namespace = ""
		}
	}
	if request.Verb == "create" && request.Name == "" {
		_, e.Object.Name = wire.Names(request.Body)
		if e.Object.Kind == "Event" && e.Object.Bookkeeping() {
			e.Object.Name = c.renameEvent(request, e.Object.Name)
		}
	}
	return c.config.Latency
}

func (c *apiCall) Serve(call *network.Call) {
	if c.watch != nil {
		c.request.Watcher = c.watch.send
	}
	c.answer(call, c.Cluster.Serve(Writer{Actor: call.Event.Actor, Reconcile: call.Caller.Reconcile}, c.request))
	c.news.answered(call.Event)
	if c.response.Stop != nil {
		c.watch.open(call, c.response)
	}
	if object := &call.Event.Object; object.Name == "" && c.request.Verb == "create" {
		object.Name = RefOf(nil, c.response.Object).Name
	}
}

func (c *apiCall) Refuse(call *network.Call, status int) {
	c.answer(call, apiserver.Failure(status, c.request))
}

func (c *apiCall) answer(call *network.Call, response *apiserver.Response) {
	c.response, call.Event.Call.Status = response, response.Status
	if response.Err != nil {
		call.Event.Call.Error = response.Err.Error()
	}
}

func (c *apiCall) LoseReply() {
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

// peek decodes as much of a body as it can. Refusing a bad one is the server's business.
func peek(body []byte, into interface{ Unmarshal([]byte) error }) {
	if _, raw, err := wire.Unwrap(body); err == nil {
		_ = into.Unmarshal(raw)
	} else {
		_ = json.Unmarshal(body, into)
	}
}

// isDryRun looks in the body too, which is where a deletion has its options.
func isDryRun(request *apiserver.Request) bool {
	options := &metav1.DeleteOptions{}
	switch {
	case request.Subresource == "eviction":
		peek(request.Body, &policyv1.Eviction{DeleteOptions: options})
	case request.Verb == "delete" || request.Verb == "deletecollection":
		peek(request.Body, options)
	}
	return len(options.DryRun) > 0 || request.Query.Has("dryRun")
}
