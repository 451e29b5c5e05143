package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/ctrlsim/ctrlsim/internal/patched"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// Network is all that a run can reach.
type Network struct {
	// Route returns the transport for a host or address, or stops the run and says why.
	Route func(ctx context.Context, network, address string) (http.RoundTripper, error)
	// Everyone says that the run is in no bubble, so that its goroutines cannot be told from others.
	Everyone bool
}

// Connect sends the run's connections to network.
func (s *Sandbox) Connect(network Network) {
	s.network.Store(&network)
	patched.OnDial(network.dial)
}

// inRun returns the network of the calling goroutine, or nil if it is no part of the run.
func (s *Sandbox) inRun() *Network {
	if network := s.network.Load(); network != nil && (network.Everyone || stack.Self().Bubble != 0) {
		return network
	}
	return nil
}

// takeNetwork replaces the default transport by another *http.Transport, since
// SDKs assert that type in order to clone it. A clone keeps the dial functions.
func (s *Sandbox) takeNetwork() {
	outside := http.DefaultTransport
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	transport := &http.Transport{
		Protocols:      &protocols,
		DialContext:    s.dialer(new(net.Dialer).DialContext),
		DialTLSContext: s.dialer(new(tls.Dialer).DialContext),
	}
	direct := roundTripFunc(func(r *http.Request) (*http.Response, error) {
		network := s.inRun()
		if network == nil {
			return outside.RoundTrip(r)
		}
		route, err := network.Route(r.Context(), "tcp", r.URL.Host)
		if err != nil {
			return nil, err
		}
		return route.RoundTrip(r)
	})
	transport.RegisterProtocol("http", direct)
	transport.RegisterProtocol("https", direct)
	replace(s, &http.DefaultTransport, http.RoundTripper(transport))
	s.undo = append(s.undo, func() { s.network.Store(nil) })
	if !patched.Enabled {
		prepareResolver()
		replace(s, &net.DefaultResolver, &net.Resolver{PreferGo: true, Dial: s.dialNameServer})
	}
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

func (s *Sandbox) dialer(outside dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if n := s.inRun(); n != nil {
			return n.dial(ctx, network, address)
		}
		return outside(ctx, network, address)
	}
}

// dial returns a connection that answers one HTTP request.
func (n *Network) dial(ctx context.Context, network, address string) (net.Conn, error) {
	route, err := n.Route(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return Pipe(ctx, route, func() { _, _ = n.Route(ctx, "a protocol other than HTTP/1.1", address) }), nil
}

// Pipe returns a connection whose one HTTP request goes to route, and which may be upgraded.
// If something else is spoken, it calls refuse.
func Pipe(ctx context.Context, route http.RoundTripper, refuse func()) net.Conn {
	client, server := net.Pipe()
	go func() {
		defer server.Close()
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		request, err := http.ReadRequest(bufio.NewReader(server))
		var body []byte
		if err == nil {
			body, err = io.ReadAll(request.Body)
		}
		if err != nil {
			if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				refuse()
			}
			return
		}
		incoming, forward := io.Pipe()
		defer incoming.Close()
		go func() {
			_, _ = io.Copy(forward, server)
			cancel() // the client has hung up
			forward.Close()
		}()
		request.Body = io.NopCloser(bytes.NewReader(body))
		request.URL.Scheme, request.URL.Host = "http", request.Host
		if response, err := route.RoundTrip(request.WithContext(ctx)); err == nil {
			defer response.Body.Close()
			respond(server, incoming, response)
		}
	}()
	return client
}

// respond writes a response. After an upgrade, it carries bytes both ways until one side hangs up.
func respond(to io.Writer, incoming io.Reader, response *http.Response) {
	upgraded, is := response.Body.(io.ReadWriteCloser)
	if !is || response.StatusCode != http.StatusSwitchingProtocols {
		response.Close = true
		_ = response.Write(to)
		return
	}
	response.Body = nil
	_ = response.Write(to)
	go func() {
		_, _ = io.Copy(upgraded, incoming)
		upgraded.Close()
	}()
	_, _ = io.Copy(to, upgraded)
}

// dialNameServer is how the plain build notices a private transport: it cannot
// see the dial, but it can see the name look-up that comes first.
func (s *Sandbox) dialNameServer(ctx context.Context, network, address string) (net.Conn, error) {
	n := s.inRun()
	if n == nil {
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	client, server := net.Pipe()
	go func() {
		defer server.Close()
		packet := make([]byte, 1024)
		size, _ := server.Read(packet)
		var query dnsmessage.Message
		if size > 2 && query.Unpack(packet[2:size]) == nil && len(query.Questions) > 0 {
			_, _ = n.Route(ctx, "dns", strings.TrimSuffix(query.Questions[0].Name.String(), "."))
		}
	}()
	return client, nil
}

// prepareResolver makes the resolver's global channels outside any bubble, by a
// look-up that goes nowhere. Made inside one, they would be fatal to the next.
var prepareResolver = sync.OnceFunc(func() {
	nowhere := net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }}
	_, _ = nowhere.LookupHost(context.Background(), "ctrlsim.invalid.")
})
