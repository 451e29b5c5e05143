package outbound

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"time"
)

// idleLimit is how long a real API server keeps a connection that it does not use.
const idleLimit = 90 * time.Second

// ErrBadRoots says that a Server's Roots hold no certificate.
var ErrBadRoots = errors.New("unable to load root certificates: unable to parse bytes as PEM block")

// Server is where a webhook or an aggregated API is, and how it must prove that.
type Server struct {
	// Name is what its certificate must be for.
	Name string
	Port int32
	// Roots is the PEM of the authorities to trust.
	Roots string
	// Unverified takes any certificate.
	Unverified bool
	// Client, if set, is shown to a server that asks for one.
	Client *tls.Certificate
}

type connection struct {
	raw     net.Conn
	secured *tls.Conn
	reader  *bufio.Reader
	key     string
	// spoiled says that the other end has closed it, or has sent something while it was idle.
	spoiled, idle bool
	idleSince     time.Time
}

// Post sends JSON to a webhook, and suspends the task until the answer or the end of ctx.
func (c *Client) Post(ctx context.Context, to Server, locate func() (netip.AddrPort, error), url string, body []byte) (status int, reply []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, */*"}, "User-Agent": {"kube-apiserver-admission"}}
	response, reply, err := c.Do(to, locate, request) //nolint:bodyclose // it has been read
	if err != nil {
		return 0, nil, fmt.Errorf("Post %q: %w", url, err)
	}
	return response.StatusCode, reply, nil
}

// Do suspends the task until the whole answer or the end of the request's context. As on a real API
// server, an idle connection is used again, wherever it leads, and locate is asked only for a new one.
func (c *Client) Do(to Server, locate func() (netip.AddrPort, error), request *http.Request) (response *http.Response, reply []byte, err error) {
	ctx, conn := request.Context(), c.takeIdle(to)
	if conn == nil {
		if conn, err = c.dial(to, locate); err != nil {
			return nil, nil, err
		}
	}
	c.kernel.Await(conn.key, func() {
		defer context.AfterFunc(ctx, func() { _ = conn.raw.Close() })()
		response, reply, err = exchange(conn.secured, conn.reader, request) //nolint:bodyclose // exchange has
	})
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	if err != nil || response.Close {
		c.close(conn.raw)
	} else {
		conn.idle, conn.idleSince = true, time.Now()
		c.idle[to] = append(c.idle[to], conn)
	}
	return response, reply, err
}

func (c *Client) takeIdle(to Server) *connection {
	for len(c.idle[to]) > 0 {
		last := len(c.idle[to]) - 1
		conn := c.idle[to][last]
		if c.idle[to] = c.idle[to][:last]; !conn.spoiled && time.Since(conn.idleSince) < idleLimit {
			conn.idle = false
			return conn
		}
		c.close(conn.raw)
	}
	return nil
}

func (c *Client) dial(to Server, locate func() (netip.AddrPort, error)) (*connection, error) {
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(to.Roots)) && to.Roots != "" {
		return nil, ErrBadRoots
	}
	address, err := locate()
	if err != nil {
		return nil, err
	}
	socket, err := c.connect(address)
	if err != nil {
		return nil, err
	}
	conn := &connection{raw: c.adopt(socket), key: "webhook " + socket.Local.String()}
	config := &tls.Config{ServerName: to.Name, RootCAs: roots, InsecureSkipVerify: to.Unverified, NextProtos: []string{"http/1.1"}, MinVersion: tls.VersionTLS12}
	if to.Client != nil {
		config.Certificates = []tls.Certificate{*to.Client}
	}
	conn.secured = tls.Client(conn.raw, config)
	conn.reader = bufio.NewReader(conn.secured)
	onData, onClose := socket.OnData, socket.OnClose
	socket.OnData = func(data []byte) {
		conn.spoiled = conn.spoiled || conn.idle
		onData(data)
	}
	socket.OnClose = func(reset bool) {
		conn.spoiled = true
		onClose(reset)
	}
	return conn, nil
}

// exchange blocks until a whole response has come.
func exchange(conn *tls.Conn, reader *bufio.Reader, request *http.Request) (*http.Response, []byte, error) {
	if err := conn.Handshake(); err != nil {
		return nil, nil, hungUp(err)
	}
	if err := request.Write(conn); err != nil {
		return nil, nil, hungUp(err)
	}
	return readResponse(reader, request)
}

func readResponse(reader *bufio.Reader, request *http.Request) (*http.Response, []byte, error) {
	response, err := http.ReadResponse(reader, request)
	if err != nil {
		return nil, nil, hungUp(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response, body, hungUp(err)
}

// hungUp gives one error for a connection that was closed, whether a read or a write noticed.
func hungUp(err error) error {
	if errors.Is(err, io.ErrClosedPipe) || errors.Is(err, io.ErrUnexpectedEOF) {
		return io.EOF
	}
	return err
}
