package aggregator

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/actors"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/outbound"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

// requestTimeout is how long a real server waits for the answer to anything but a watch.
const requestTimeout = time.Minute

// errUnserved says that a Service leads to no program and no model.
var errUnserved = errors.New("nothing serves the Service")

var methods = map[string]string{
	"get": http.MethodGet, "list": http.MethodGet, "watch": http.MethodGet, "create": http.MethodPost, "update": http.MethodPut,
	"patch": http.MethodPatch, "delete": http.MethodDelete, "deletecollection": http.MethodDelete,
}

// Forward is an apiserver.Proxy. It suspends the task until the answer.
func (a *Aggregator) Forward(ctx context.Context, to *registrationv1.APIService, from apiserver.User, r *apiserver.Request) *apiserver.Response {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	switch response, err := a.send(ctx, a.peer(&a.caller, false), to, from, r); {
	case errors.Is(err, errUnserved):
		return apiserver.Unserved(to)
	case ctx.Err() != nil:
		return apiserver.Failure(http.StatusGatewayTimeout, r)
	case err != nil:
		return apiserver.Unreachable(err)
	default:
		return response
	}
}

// peer joins the network when it is first needed.
func (a *Aggregator) peer(joined **network.Peer, unseen bool) *network.Peer {
	if *joined == nil {
		*joined = a.Network.Join(network.PeerConfig{Actor: Actor, Exempt: unseen, Remote: true, Crash: func(time.Duration) {
			_ = a.Kernel.Unmodelled("a crash of the API server, at a call that it passes on to an aggregated API")
		}})
	}
	return *joined
}

func nameOf(ref registrationv1.ServiceReference) string {
	return ref.Name + "." + ref.Namespace + ".svc"
}

func hostOf(ref registrationv1.ServiceReference) string {
	return fmt.Sprint(nameOf(ref), ":", *ref.Port)
}

// model returns the service that lists a Service's host, or nil.
func (a *Aggregator) model(ref registrationv1.ServiceReference) network.Host {
	return cmp.Or(a.Network.Lookup(hostOf(ref)), a.Network.Lookup(fmt.Sprint(nameOf(ref), ".cluster.local:", *ref.Port)))
}

func (a *Aggregator) send(ctx context.Context, peer *network.Peer, to *registrationv1.APIService, from apiserver.User, r *apiserver.Request) (*apiserver.Response, error) {
	model := a.model(*to.Spec.Service)
	switch {
	case model == nil && a.Programs == nil:
		return nil, errUnserved
	case r.Header.Get("Upgrade") != "":
		return nil, a.Kernel.Unmodelled("a connection that is upgraded, to the aggregated API " + r.Resource.GroupVersion().String())
	case model != nil && r.Verb == "watch":
		return nil, a.Kernel.Unmodelled("a watch of the aggregated API " + r.Resource.GroupVersion().String() + ", whose service model gives only whole answers; read it without a cache")
	}
	address := url.URL{Scheme: "https", Host: hostOf(*to.Spec.Service), Path: r.URLPath(), RawQuery: r.Query.Encode()}
	request, err := http.NewRequestWithContext(ctx, methods[r.Verb], address.String(), bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	request.Header = inNameOf(from, r.Header)
	if model != nil {
		return a.callModel(model, peer, request)
	}
	return a.callProgram(to, request, r)
}

// inNameOf returns a request's headers with the front proxy's in place of all that says who sent it.
func inNameOf(user apiserver.User, sent http.Header) http.Header {
	header := http.Header{"X-Remote-User": {user.Name}, "X-Remote-Group": user.Groups}
	for name, values := range sent {
		if name != "Authorization" && name != "Accept-Encoding" && !strings.HasPrefix(name, "Impersonate-") && !strings.HasPrefix(name, "X-Remote-") {
			header[name] = values
		}
	}
	return header
}

func (a *Aggregator) callModel(model network.Host, peer *network.Peer, request *http.Request) (answer *apiserver.Response, err error) {
	a.calls++
	a.Kernel.Await(fmt.Sprint(Actor, " ", a.calls), func() {
		var response *http.Response
		if response, err = model.RoundTrip(peer, request); err == nil {
			defer response.Body.Close()
			var body []byte
			body, err = io.ReadAll(response.Body)
			answer = passedBack(response, body)
		}
	})
	return answer, err
}

func (a *Aggregator) callProgram(to *registrationv1.APIService, request *http.Request, r *apiserver.Request) (*apiserver.Response, error) {
	ref := *to.Spec.Service
	server := outbound.Server{Name: nameOf(ref), Port: *ref.Port, Roots: string(to.Spec.CABundle), Unverified: to.Spec.InsecureSkipTLSVerify, Client: a.Programs.Certificate()}
	locate := func() (netip.AddrPort, error) {
		address, err := a.Programs.Endpoint(ref.Namespace, ref.Name, *ref.Port)
		if errors.As(err, new(actors.NoProgram)) {
			err = errUnserved
		}
		return address, err
	}
	if r.Verb != "watch" {
		response, body, err := a.Programs.Client().Do(server, locate, request) //nolint:bodyclose // it has been read
		if err != nil {
			return nil, err
		}
		return passedBack(response, body), nil
	}
	response, body, stream, err := a.Programs.Client().Watch(server, locate, request) //nolint:bodyclose // it ends with the stream
	if err != nil {
		return nil, err
	}
	answer := passedBack(response, body)
	if stream != nil {
		answer.Stop = stream.Close
		stream.Follow(func(event []byte) {
			if r.Watcher(apiserver.WatchEvent{Frame: event, Last: event == nil}); event == nil {
				stream.Close()
			}
		})
	}
	return answer, nil
}

func passedBack(response *http.Response, body []byte) *apiserver.Response {
	answer := &apiserver.Response{Status: response.StatusCode, Header: response.Header, Body: body}
	answer.Header.Del("Date")
	if answer.Status < http.StatusBadRequest {
		return answer
	}
	var status metav1.Status
	if json.Unmarshal(body, &status) == nil && status.Status == metav1.StatusFailure {
		answer.Err = &apierrors.StatusError{ErrStatus: status}
	} else {
		answer.Err = apierrors.NewGenericServerResponse(answer.Status, "", schema.GroupResource{}, "", "", 0, false)
	}
	return answer
}
