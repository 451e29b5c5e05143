// Package outbound makes the control plane's connections to programs: the kubelet's
// probes, and the API server's calls of webhooks and aggregated APIs. They are real HTTP and TLS, over the
// network's sockets. It knows nothing of how a pod is found, or of what an answer means to it.
package outbound

import (
	"fmt"
	"net"
	"net/netip"

	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

// Client connects from network.ControlPlane. Its methods are for tasks.
type Client struct {
	kernel  *kernel.Kernel
	network *network.Network
	// open holds the connections that have goroutines.
	open map[net.Conn]bool
	// idle holds each server's connections that await a request, the latest last.
	idle map[Server][]*connection
	// streams holds the watches that are being followed.
	streams map[*Stream]bool
}

// New returns a client, which hangs up when the kernel closes.
func New(k *kernel.Kernel, n *network.Network) *Client {
	c := &Client{kernel: k, network: n, open: map[net.Conn]bool{}, idle: map[Server][]*connection{}, streams: map[*Stream]bool{}}
	k.OnClose(func() {
		for s := range c.streams {
			s.Close()
		}
		for conn := range c.open {
			c.close(conn)
		}
	})
	return c
}

func (c *Client) connect(to netip.AddrPort) (*network.Socket, error) {
	socket, err := c.network.Connect(network.ControlPlane, to)
	if err != nil {
		return nil, fmt.Errorf("dial tcp %s: %w", to, err)
	}
	return socket, nil
}

func (c *Client) adopt(socket *network.Socket) net.Conn {
	conn := socket.Conn()
	c.open[conn] = true
	return conn
}

func (c *Client) close(conn net.Conn) {
	delete(c.open, conn)
	_ = conn.Close() // a pipe's never fails
}
