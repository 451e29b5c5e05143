package outbound

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

const (
	probeAgent    = "kube-probe/1.34"
	mostRedirects = 10
)

// probe is one check of a port.
type probe struct {
	*Client
	done   func(error)
	hangUp func()
	over   bool
}

// Probe checks a port as the kubelet does, whatever port the handler names, and calls done in a later task.
func (c *Client) Probe(to netip.AddrPort, how corev1.ProbeHandler, timeout time.Duration, done func(error)) {
	p := &probe{Client: c, done: done, hangUp: func() {}}
	switch {
	case how.HTTPGet != nil:
		p.get(to, probeRequest(to, how.HTTPGet), 0)
	case how.GRPC != nil:
		p.checkHealth(to, ptr.Deref(how.GRPC.Service, ""))
	default:
		if p.dial(to) != nil {
			c.kernel.After(0, func() { p.finish(nil) })
		}
		return
	}
	c.kernel.After(timeout, func() { p.finish(fmt.Errorf("no answer from %s in %s", to, timeout)) })
}

func (p *probe) finish(err error) {
	if !p.over {
		p.over = true
		p.hangUp()
		p.done(err)
	}
}

// dial returns nil if the probe has failed.
func (p *probe) dial(to netip.AddrPort) *network.Socket {
	p.hangUp()
	p.hangUp = func() {}
	socket, err := p.connect(to)
	if err != nil {
		p.kernel.After(0, func() { p.finish(err) })
		return nil
	}
	socket.OnData, socket.OnClose = func([]byte) {}, func(bool) {}
	p.hangUp = func() { socket.Close(false) }
	return socket
}

// aside has a goroutine speak over a socket, and runs the task that it returns.
func (p *probe) aside(socket *network.Socket, speak func(net.Conn) func()) {
	conn := p.adopt(socket)
	p.hangUp = func() { p.close(conn) }
	go func() { p.kernel.Post("probe "+socket.Local.String(), speak(conn)) }()
}

func probeRequest(to netip.AddrPort, get *corev1.HTTPGetAction) *http.Request {
	address, err := url.Parse(get.Path)
	if err != nil {
		address = &url.URL{Path: get.Path}
	}
	if address.Scheme, address.Host = "http", to.String(); get.Scheme == corev1.URISchemeHTTPS {
		address.Scheme = "https"
	}
	if address.Path == "" || address.Path[0] != '/' {
		address.Path = "/" + address.Path
	}
	header := http.Header{}
	for _, h := range get.HTTPHeaders {
		header.Add(h.Name, h.Value)
	}
	header.Set("User-Agent", cmp.Or(header.Get("User-Agent"), probeAgent))
	header.Set("Accept", cmp.Or(header.Get("Accept"), "*/*"))
	return &http.Request{Method: http.MethodGet, URL: address, Host: header.Get("Host"), Header: header, Close: true}
}

func (p *probe) get(to netip.AddrPort, request *http.Request, redirects int) {
	socket := p.dial(to)
	if socket == nil {
		return
	}
	judge := func(response *http.Response, err error) {
		if p.over {
			return
		} else if err != nil {
			p.finish(fmt.Errorf("GET %s: %w", request.URL, err))
			return
		}
		switch next, err := response.Location(); {
		case response.StatusCode < http.StatusOK || response.StatusCode >= http.StatusBadRequest:
			p.finish(fmt.Errorf("GET %s: status %d", request.URL, response.StatusCode))
		case response.StatusCode < http.StatusMultipleChoices || err != nil || next.Hostname() != request.URL.Hostname():
			p.finish(nil) // a redirect to another host counts as a pass
		case redirects+1 >= mostRedirects:
			p.finish(fmt.Errorf("GET %s: stopped after %d redirects", request.URL, mostRedirects))
		default:
			port, _ := strconv.ParseUint(cmp.Or(next.Port(), map[string]string{"http": "80", "https": "443"}[next.Scheme]), 10, 16) // 0 is refused
			again := *request
			again.URL = next
			p.get(netip.AddrPortFrom(to.Addr(), uint16(port)), &again, redirects+1)
		}
	}
	if request.URL.Scheme == "https" {
		p.aside(socket, func(conn net.Conn) func() {
			secured := tls.Client(conn, &tls.Config{InsecureSkipVerify: true, CurvePreferences: []tls.CurveID{tls.X25519, tls.CurveP256}}) //nolint:gosec // the kubelet verifies nothing
			response, _, err := exchange(secured, bufio.NewReader(secured), request)                                                       //nolint:bodyclose // exchange has
			return func() { judge(response, err) }
		})
		return
	}
	// Plain HTTP needs no goroutine. The request has the server close the connection after its answer.
	var sent, received bytes.Buffer
	_ = request.Write(&sent) // a request that cannot be written gets no answer
	socket.Send(sent.Bytes())
	answered := false
	read := func(closed bool) {
		if answered {
			return
		}
		response, _, err := readResponse(bufio.NewReader(bytes.NewReader(received.Bytes())), request) //nolint:bodyclose // readResponse has
		if answered = err == nil || closed; answered {
			judge(response, err)
		}
	}
	socket.OnClose = func(bool) { read(true) }
	socket.OnData = func(data []byte) {
		received.Write(data)
		read(false)
	}
}

// checkHealth calls grpc.health.v1.Health/Check, whose messages have one field each.
func (p *probe) checkHealth(to netip.AddrPort, service string) {
	const serving = "\x00\x00\x00\x00\x02\x08\x01"
	socket := p.dial(to)
	if socket == nil {
		return
	}
	message := append(binary.AppendUvarint([]byte{0x0a}, uint64(len(service))), service...)
	frame := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
	p.aside(socket, func(conn net.Conn) func() {
		transport := &http.Transport{
			Protocols: new(http.Protocols), DisableCompression: true,
			DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		}
		transport.Protocols.SetUnencryptedHTTP2(true)
		response, err := transport.RoundTrip(&http.Request{
			Method: http.MethodPost, URL: &url.URL{Scheme: "http", Host: to.String(), Path: "/grpc.health.v1.Health/Check"},
			Header: http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}, "User-Agent": {probeAgent}},
			Body:   io.NopCloser(bytes.NewReader(frame)),
		})
		if err != nil {
			return func() { p.finish(fmt.Errorf("no gRPC answer from %s", to)) }
		}
		defer response.Body.Close()
		if reply, _ := io.ReadAll(response.Body); string(reply) != serving { // a broken reply is no pass either
			err = errors.New("its gRPC health check does not answer SERVING")
		}
		return func() { p.finish(err) }
	})
}
