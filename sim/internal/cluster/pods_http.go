package cluster

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/actors"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/podscript"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

const httpPort, httpsPort = 80, 443

// listener returns the container that the rules have speak HTTP at an address.
func (c *Cluster) listener(to netip.AddrPort) (podscript.Container, bool) {
	pod, port := c.services.PodAt(to.Addr()), int32(to.Port())
	if pod == nil {
		return podscript.Container{}, false
	}
	isProgram := func(spec corev1.Container) bool { return c.config.Runtime != nil && c.config.Runtime.Runs(spec.Image) }
	all := slices.Concat(pod.Spec.Containers, slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), func(spec corev1.Container) bool { return spec.RestartPolicy == nil }))
	// A port that nobody declares may be a program's.
	named := slices.ContainsFunc(all, isProgram)
	if i := slices.IndexFunc(all, func(spec corev1.Container) bool {
		return slices.ContainsFunc(spec.Ports, func(p corev1.ContainerPort) bool { return p.ContainerPort == port })
	}); i >= 0 {
		all, named = all[i:i+1], false
	}
	for _, spec := range all {
		if container := (podscript.Container{Pod: pod, Container: &spec}); !isProgram(spec) && c.script.Listens(container, port, named) {
			return container, true
		}
	}
	return podscript.Container{}, false
}

// Dial returns where a program's connection to an address ends. If the rules answer there, host is how.
// Any error but network.ErrRefused names what is not modelled.
func (c *Cluster) Dial(to netip.AddrPort) (target netip.AddrPort, host network.Host, err error) {
	target, err = c.Route(to)
	container, scripted := c.listener(target)
	switch {
	case !scripted:
		return target, nil, err
	case !c.runs(container):
		return target, nil, network.ErrRefused
	}
	return target, scriptedHost{c, container, target}, nil
}

// scriptedHost is a port of a container that the rules answer for.
type scriptedHost struct {
	cluster   *Cluster
	container podscript.Container
	address   netip.AddrPort
}

func (h scriptedHost) RoundTrip(from *network.Peer, request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		_, _ = io.Copy(io.Discard, request.Body) // no rule looks at it
	}
	call, err := h.cluster.ask(request.Context(), from, h.container, podscript.Request{
		To: scenario.PodHTTP, Port: int32(h.address.Port()), Method: cmp.Or(request.Method, http.MethodGet), Path: cmp.Or(request.URL.Path, "/"),
	})
	if errors.Is(err, errNotRunning) {
		return nil, refusedAt(h.address)
	} else if err != nil {
		return nil, err
	}
	return newResponse(request, call.answer.Reply), nil
}

func refusedAt(to netip.AddrPort) error {
	return &net.OpError{Op: "dial", Net: "tcp", Addr: net.TCPAddrFromAddrPort(to), Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
}

func newResponse(request *http.Request, reply scenario.Reply) *http.Response {
	response := &http.Response{
		StatusCode: reply.Status, Status: fmt.Sprint(reply.Status, " ", http.StatusText(reply.Status)), Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{}, Request: request, Body: io.NopCloser(bytes.NewReader(reply.Body)), ContentLength: int64(len(reply.Body)),
	}
	for name, value := range reply.Headers {
		response.Header.Set(name, value)
	}
	return response
}

// send takes a request from a goroutine of the simulator's own to an address of a pod or a Service.
func (c *Cluster) send(from *network.Peer, to netip.AddrPort, request *http.Request) (*http.Response, error) {
	var (
		host network.Host
		err  error
	)
	if !from.Park(fmt.Sprint("dial ", to, request.URL, network.CallerOf(request.Context()).Origin), func() { host, err = c.hostAt(to) }) {
		return nil, network.ErrKilled
	} else if err != nil {
		return nil, err
	}
	return host.RoundTrip(from, request)
}

func (c *Cluster) hostAt(to netip.AddrPort) (network.Host, error) {
	target, err := c.Route(to)
	if container, scripted := c.listener(target); scripted {
		return scriptedHost{c, container, target}, nil
	}
	if lacking, is := errors.AsType[actors.NoProgram](err); is {
		return nil, c.unmodelled(string(lacking))
	}
	if err == nil && c.outbound != nil {
		if host, err := c.outbound.Open(target); err == nil {
			return host, nil
		}
	}
	return nil, refusedAt(to)
}

// Inside returns the way from a System's manager to the address of a pod or a Service, with or
// without a port, or nil for an address that is neither. It blocks the calling goroutine.
func (c *Cluster) Inside(from *network.Peer, address, fromNamespace string) network.Host {
	if c.services == nil {
		return nil
	}
	given := url.URL{Host: address}
	var found []netip.Addr
	from.Park("resolve "+address, func() {
		if ip, err := netip.ParseAddr(given.Hostname()); err != nil {
			found = c.Resolve(given.Hostname(), fromNamespace)
		} else if c.services.Has(ip) {
			found = []netip.Addr{ip}
		}
	})
	if found == nil {
		return nil
	}
	port, _ := strconv.ParseUint(given.Port(), 10, 16) // 0 if there is none
	return insideHost{c, given.Hostname(), cmp.Or(found...), uint16(port)}
}

// insideHost is a name of the cluster's DNS. Its address is not valid if the name has none.
type insideHost struct {
	cluster *Cluster
	name    string
	address netip.Addr
	port    uint16
}

func (h insideHost) RoundTrip(from *network.Peer, request *http.Request) (*http.Response, error) {
	if !h.address.IsValid() {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: &net.DNSError{Err: "no such host", Name: h.name, IsNotFound: true}}
	}
	return h.cluster.send(from, netip.AddrPortFrom(h.address, cmp.Or(h.port, portOf(request.URL.Scheme))), request)
}

func portOf(scheme string) uint16 {
	if scheme == "https" {
		return httpsPort
	}
	return httpPort
}

// findTarget sets where a request for proxy leads.
func (c *connection) findTarget() (err error) {
	scheme, name, port, _ := utilnet.SplitSchemeNamePort(c.request.Name) // the server has checked it
	c.scheme = cmp.Or(scheme, "http")
	if c.services == nil {
		return c.unmodelled(fmt.Sprintf("a request through %s/proxy to %s/%s, for which no rule has a reply; add one with `http` under `cluster.pods`",
			c.request.Resource.Resource, c.request.Namespace, name))
	}
	if c.given.Header.Get("Upgrade") != "" {
		return c.unmodelled("an upgrade to " + c.given.Header.Get("Upgrade") + " through " + c.request.Resource.Resource + "/proxy")
	}
	if c.request.Resource.Resource == "services" {
		if c.target, err = c.services.Proxied(c.request.Namespace, name, port); err != nil {
			return apierrors.NewServiceUnavailable(err.Error())
		}
		return nil
	}
	pod := c.Actors.Pod(c.request.Namespace, name)
	address, err := netip.ParseAddr(pod.Status.PodIP)
	if err != nil {
		return badRequest("address not allowed")
	}
	number, err := strconv.ParseUint(cmp.Or(port, firstPort(pod), fmt.Sprint(portOf(c.scheme))), 10, 16)
	if err != nil {
		return apierrors.NewServiceUnavailable(fmt.Sprintf("error trying to reach service: invalid port %q", port))
	}
	c.target = netip.AddrPortFrom(address, uint16(number))
	return nil
}

func firstPort(pod *corev1.Pod) string {
	for _, c := range pod.Spec.Containers {
		if len(c.Ports) > 0 {
			return fmt.Sprint(c.Ports[0].ContainerPort)
		}
	}
	return ""
}

func (c *connection) proxy() (*http.Response, error) {
	request := c.given.Clone(c.given.Context())
	_, path, _ := strings.Cut(c.given.URL.Path, "/"+c.request.Resource.Resource+"/"+c.request.Name+"/proxy")
	request.URL = &url.URL{Scheme: c.scheme, Host: c.target.String(), Path: cmp.Or(path, "/"), RawQuery: c.given.URL.RawQuery}
	request.Host, request.Body, request.ContentLength = "", io.NopCloser(bytes.NewReader(c.request.Body)), int64(len(c.request.Body))
	request.Header.Del("Authorization")
	response, err := c.send(c.from, c.target, request)
	if err == nil {
		response.Request = c.given
		return response, nil
	} else if c.from.Dead() || request.Context().Err() != nil {
		return nil, err
	}
	c.response = apiserver.Refusal(apierrors.NewServiceUnavailable("error trying to reach service: " + err.Error()))
	return c.httpResponse(c.given), nil
}
