package program

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"

	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

// serve answers a connection to the API server or a service, for a client that is not
// net/http's and so sends no request as a message. It speaks HTTP/1.1 and HTTP/2, with
// or without TLS, under a certificate that the program trusts. A pretended pod is served so too.
func (p *Program) serve(conn net.Conn, host network.Host, name string, pod bool) {
	const tlsHandshake = 0x16
	quiet := log.New(io.Discard, "", 0)
	server := &http.Server{
		Protocols: new(http.Protocols), ErrorLog: quiet, BaseContext: func(net.Listener) context.Context { return p.Life() },
		Handler: &httputil.ReverseProxy{
			Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Host },
			Transport: p.Transport(host), FlushInterval: -1, ErrorLog: quiet,
			ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		},
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	context.AfterFunc(p.Life(), func() { conn.Close() })
	p.Go(func() {
		peeked := &peekedConn{conn, bufio.NewReader(conn)}
		first, err := peeked.reader.Peek(1)
		switch {
		case err != nil:
			conn.Close()
		case first[0] == tlsHandshake:
			config := &tls.Config{Certificates: []tls.Certificate{*p.host.Authority.Serving(name)}, NextProtos: []string{"h2", "http/1.1"}}
			secured := tls.Server(peeked, config)
			// A real pod would have a certificate that the program has given it.
			if alert, is := errors.AsType[*net.OpError](secured.Handshake()); pod && is && alert.Op == "remote error" {
				p.Post("protocol", func() {
					p.stop(fmt.Errorf("not modelled: TLS to %s, whose certificate is from the run's own authority (%w); have the program trust the system's roots", name, alert))
				})
			}
			_ = server.Serve(&onceListener{conn: secured})
		case first[0] >= 'A' && first[0] <= 'Z':
			_ = server.Serve(&onceListener{conn: peeked})
		default:
			p.Post("protocol", func() { p.stop(fmt.Errorf("not modelled: a protocol other than HTTP, spoken to %s", name)) })
		}
	})
}

type peekedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c *peekedConn) Read(b []byte) (int, error) { return c.reader.Read(b) }

// onceListener accepts one connection.
type onceListener struct {
	conn     net.Conn
	accepted bool
}

func (l *onceListener) Accept() (net.Conn, error) {
	if l.accepted {
		return nil, errors.New("there is only one connection")
	}
	l.accepted = true
	return l.conn, nil
}

func (*onceListener) Close() error     { return nil }
func (l *onceListener) Addr() net.Addr { return l.conn.LocalAddr() }
