package outbound

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/netip"

	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

// Open connects to a program, for one request whose response is read whole.
func (c *Client) Open(to netip.AddrPort) (network.Host, error) {
	socket, err := c.connect(to)
	if err != nil {
		return nil, err
	}
	return once{c, c.adopt(socket), "request " + socket.Local.String()}, nil
}

type once struct {
	*Client
	conn net.Conn
	key  string
}

func (o once) RoundTrip(_ *network.Peer, request *http.Request) (*http.Response, error) {
	defer o.kernel.Post(o.key, func() { o.close(o.conn) })
	defer context.AfterFunc(request.Context(), func() { _ = o.conn.Close() })()
	conn := o.conn
	if request.URL.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{InsecureSkipVerify: true}) //nolint:gosec // the API server's proxy verifies nothing
	}
	err := hungUp(request.Write(conn))
	if err != nil {
		return nil, err
	}
	response, body, err := readResponse(bufio.NewReader(conn), request)
	if ended := request.Context().Err(); ended != nil {
		return nil, ended
	} else if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
