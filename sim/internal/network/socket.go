package network

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"
)

// SocketLatency is how long bytes take from one end of a connection to the other.
// Without it, two programs could talk for ever within one instant.
const SocketLatency = 200 * time.Microsecond

// ControlPlane is the address from which the API server and the kubelet connect.
var ControlPlane = netip.MustParseAddr("10.0.0.1")

// ErrRefused is the error of a connection to a port on which nobody listens.
var ErrRefused = errors.New("connect: connection refused")

// Socket is one end of a TCP connection. It carries bytes as they are, so whatever is
// spoken over it, TLS included, is real. Sockets and listeners are for tasks.
type Socket struct {
	Local, Remote netip.AddrPort
	// OnData takes the other end's bytes, and OnClose the end of them. A reset says
	// that the other end is gone. Set both before the task ends.
	OnData  func([]byte)
	OnClose func(reset bool)

	network *Network
	id      int
	other   *Socket
}

// Listen has accept take the connections to an address, until stop is called.
func (n *Network) Listen(address netip.AddrPort, accept func(*Socket)) (stop func(), err error) {
	if n.listeners[address] != nil {
		return nil, fmt.Errorf("listen tcp %s: bind: address already in use", address)
	}
	n.listeners[address] = accept
	return func() { delete(n.listeners, address) }, nil
}

// Connect opens a connection, or gives ErrRefused.
func (n *Network) Connect(from netip.Addr, to netip.AddrPort) (*Socket, error) {
	accept := n.listeners[to]
	if accept == nil {
		return nil, ErrRefused
	}
	near, far := n.Pair(from, to)
	accept(far)
	return near, nil
}

// Pair returns the two ends of a new connection.
func (n *Network) Pair(from netip.Addr, to netip.AddrPort) (near, far *Socket) {
	const firstPort, ports = 32768, 28000 // as Linux has them
	n.sockets += 2
	local := netip.AddrPortFrom(from, uint16(firstPort+n.sockets/2%ports))
	near, far = &Socket{Local: local, Remote: to, network: n, id: n.sockets}, &Socket{Local: to, Remote: local, network: n, id: n.sockets + 1}
	near.other, far.other = far, near
	return near, far
}

// Send passes bytes on, which must not change afterwards.
func (s *Socket) Send(data []byte) {
	s.network.kernel.After(SocketLatency, func() { s.other.OnData(data) })
}

// Close says that this end sends no more or, with reset, that it is gone.
func (s *Socket) Close(reset bool) {
	s.network.kernel.After(SocketLatency, func() { s.other.OnClose(reset) })
}

// Conn gives the socket to a goroutine of the simulator's own, which must close it.
func (s *Socket) Conn() net.Conn {
	conn, inner := net.Pipe()
	var (
		mutex              sync.Mutex
		incoming, outgoing []byte
		ended, closed      bool
	)
	arrived, done := make(chan struct{}, 1), make(chan struct{})
	receive := func(data []byte, end bool) {
		mutex.Lock()
		defer mutex.Unlock()
		incoming, ended = append(incoming, data...), ended || end
		select {
		case arrived <- struct{}{}:
		default:
		}
	}
	s.OnData, s.OnClose = func(data []byte) { receive(data, false) }, func(bool) { receive(nil, true) }
	go func() {
		defer inner.Close()
		for end := false; !end; {
			select {
			case <-arrived:
			case <-done:
				return
			}
			mutex.Lock()
			data := incoming
			incoming, end = nil, ended
			mutex.Unlock()
			if len(data) > 0 {
				_, _ = inner.Write(data) // the other goroutine sees the error too
			}
		}
	}()
	// Whatever was written between two tasks travels as one piece, however the goroutines took turns.
	flush := func() {
		mutex.Lock()
		defer mutex.Unlock()
		if len(outgoing) > 0 {
			s.Send(outgoing)
		}
		if outgoing = nil; closed {
			s.Close(false)
		}
	}
	go func() {
		defer close(done)
		buffer := make([]byte, 4096)
		for end := false; !end; {
			size, err := inner.Read(buffer)
			mutex.Lock()
			if len(outgoing) == 0 {
				s.network.kernel.Post(fmt.Sprint("socket ", s.id), flush)
			}
			end = err != nil
			outgoing, closed = append(outgoing, buffer[:size]...), end
			mutex.Unlock()
		}
	}()
	return conn
}
