//go:build ctrlsim_bridge

package bridge

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

// direct carries HTTP requests as messages, with no connection and no TLS.
type direct struct{}

// lastTaken is the address of the latest request, and so most likely that of the next.
var lastTaken string

func (direct) Takes(address string) bool {
	if address == lastTaken {
		return true
	}
	host, _, _ := net.SplitHostPort(address)
	takes := slices.ContainsFunc(settings.Direct, func(pattern string) bool {
		whole, _ := path.Match(pattern, address)
		named, _ := path.Match(pattern, host)
		return whole || named
	})
	if takes {
		lastTaken = address
	}
	return takes
}

// An exchange is one request, and then the body of its response.
type exchange struct {
	id      int64
	request *http.Request
	head    *wire.Message
	unread  bytes.Buffer
	// err is what follows the unread bytes.
	err     error
	changed chan struct{}
	// stop ends the watch on the request's context.
	stop func() bool
}

func (direct) RoundTrip(t *http.Transport, request *http.Request) (*http.Response, error) {
	m, err := requestMessage(request)
	if err != nil {
		return nil, err
	}
	ctx := request.Context()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	x := &exchange{id: newID(), request: request, changed: make(chan struct{}, 1)}
	m.ID, receivers[x.id] = x.id, x.receive
	x.stop = context.AfterFunc(ctx, func() { x.abandon(context.Cause(ctx)) })
	send(m)
	if t.ResponseHeaderTimeout > 0 {
		defer time.AfterFunc(t.ResponseHeaderTimeout, func() { x.abandon(timeout("net/http: timeout awaiting response headers")) }).Stop()
	}
	for x.head == nil {
		if x.err != nil {
			return nil, x.err
		}
		x.wait()
	}
	return x.response(), nil
}

func requestMessage(request *http.Request) (wire.Message, error) {
	url := request.URL
	m := wire.Message{Kind: wire.Request, Method: cmp.Or(request.Method, http.MethodGet), URL: url.Scheme + "://" + url.Host + url.RequestURI(), Header: request.Header.Clone()}
	if _, named := m.Header["User-Agent"]; !named {
		m.Header["User-Agent"] = []string{"Go-http-client/1.1"}
	}
	if request.Host != "" && request.Host != url.Host {
		m.Header["Host"] = []string{request.Host}
	}
	if request.Body == nil {
		return m, nil
	}
	defer request.Body.Close()
	var err error
	m.Body, err = io.ReadAll(request.Body)
	return m, err
}

func (x *exchange) response() *http.Response {
	r := &http.Response{
		Status: strconv.Itoa(x.head.Status) + " " + http.StatusText(x.head.Status), StatusCode: x.head.Status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: make(http.Header, len(x.head.Header)), Body: x, ContentLength: int64(len(x.head.Body)), Request: x.request,
	}
	for key, values := range x.head.Header {
		r.Header[http.CanonicalHeaderKey(key)] = values
	}
	if x.head.More {
		r.ContentLength = -1
	} else if length, err := strconv.ParseInt(r.Header.Get("Content-Length"), 10, 64); err == nil && x.request.Method == http.MethodHead {
		r.ContentLength = length
	}
	if x.request.URL.Scheme == "https" {
		r.TLS = &tls.ConnectionState{Version: tls.VersionTLS13, HandshakeComplete: true, ServerName: x.request.URL.Hostname()}
	}
	return r
}

func (x *exchange) receive(m *wire.Message) {
	switch {
	case m.Kind == wire.Response && m.Status == 0:
		x.end(networkError(m, "read"))
	case m.Kind == wire.Response:
		x.head, x.unread = m, *bytes.NewBuffer(m.Body)
		if !m.More {
			x.end(io.EOF)
		}
	case m.Kind == wire.Data:
		x.unread.Write(m.Body)
	case m.Error != "":
		x.end(networkError(m, "read"))
	default:
		x.end(io.EOF)
	}
	x.notify()
}

func (x *exchange) end(err error) {
	x.err = err
	x.stop()
	delete(receivers, x.id)
}

func (x *exchange) abandon(err error) {
	if x.err == nil {
		send(wire.Message{Kind: wire.Cancel, ID: x.id})
		x.end(err)
		x.notify()
	}
}

func (x *exchange) notify() {
	select {
	case x.changed <- struct{}{}:
	default:
	}
}

func (x *exchange) wait() {
	select {
	case <-x.changed:
	case <-x.request.Cancel:
		x.abandon(cmp.Or(context.Cause(x.request.Context()), errors.New("net/http: request canceled")))
	}
}

func (x *exchange) Read(b []byte) (int, error) {
	for x.unread.Len() == 0 {
		if x.err != nil {
			return 0, x.err
		}
		x.wait()
	}
	return x.unread.Read(b)
}

var errClosedBody = errors.New("http: read on closed response body")

func (x *exchange) Close() error {
	x.abandon(errClosedBody)
	x.unread, x.err = bytes.Buffer{}, errClosedBody
	return nil
}
