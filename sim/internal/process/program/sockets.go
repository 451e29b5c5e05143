package program

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/ctrlsim/ctrlsim/internal/lockstep"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

// sockets joins a program's listeners and TCP connections to the network.
type sockets struct {
	program   *Program
	listeners map[int64]func()
	open      map[int64]*connection
	accepted  int64
}

// connection is forgotten once both ends have closed it.
type connection struct {
	*network.Socket
	closedHere, closedThere bool
}

func newSockets(p *Program) *sockets {
	return &sockets{program: p, listeners: map[int64]func(){}, open: map[int64]*connection{}}
}

func (s *sockets) take(m lockstep.Message) {
	switch c := s.open[m.ID]; {
	case m.Kind == lockstep.Lookup:
		s.lookUp(m)
	case m.Kind == lockstep.Dial:
		reply := lockstep.Message{Kind: lockstep.Connected, ID: m.ID}
		if socket, err := s.dial(m.Address); err != nil {
			reply.Error = err.Error()
		} else {
			reply.Address = socket.Remote.String()
			s.adopt(m.ID, socket)
		}
		s.program.send(reply)
	case m.Kind == lockstep.Listen:
		s.program.stop(s.listen(m))
	case m.Kind == lockstep.Close && s.listeners[m.ID] != nil:
		s.listeners[m.ID]()
		delete(s.listeners, m.ID)
	case c == nil:
	case m.Kind == lockstep.Data:
		c.Send(m.Body)
	case m.Kind == lockstep.Close:
		c.Close(m.Error != "")
		if c.closedHere = true; c.closedThere || m.Error != "" {
			delete(s.open, m.ID)
		}
	}
}

func (s *sockets) adopt(id int64, socket *network.Socket) {
	c := &connection{Socket: socket}
	s.open[id] = c
	socket.OnData = func(data []byte) {
		if s.open[id] != nil {
			s.program.send(lockstep.Message{Kind: lockstep.Data, ID: id, Body: data})
		}
	}
	socket.OnClose = func(reset bool) {
		if s.open[id] == nil {
			return
		}
		m := lockstep.Message{Kind: lockstep.Close, ID: id}
		if reset {
			m.Error = "connection reset by peer"
		}
		if c.closedThere = true; c.closedHere || reset {
			delete(s.open, id)
		}
		s.program.send(m)
	}
}

func (s *sockets) listen(m lockstep.Message) (err error) {
	p := s.program
	host, port, err := splitAddress(m.Address)
	if err != nil {
		return err
	}
	bound, _ := netip.ParseAddr(host)
	s.listeners[m.ID], err = p.host.Network.Listen(netip.AddrPortFrom(p.address, port), func(socket *network.Socket) {
		if from := socket.Remote.Addr(); bound.IsLoopback() && !sameMachine(from, p.address) {
			socket.OnData, socket.OnClose = func([]byte) {}, func(bool) {}
			socket.Close(true)
			return
		}
		s.accepted--
		s.adopt(s.accepted, socket)
		// The news travels as bytes do, so the first of those can come in the same turn.
		accept := lockstep.Message{Kind: lockstep.Accept, ID: s.accepted, Listener: m.ID, Address: socket.Remote.String()}
		p.host.Kernel.After(network.SocketLatency, func() { p.send(accept) })
	})
	if err != nil {
		delete(s.listeners, m.ID)
	}
	return err
}

var errNoSuchHost = errors.New("no such host")

func (s *sockets) lookUp(m lockstep.Message) {
	reply := lockstep.Message{Kind: lockstep.Resolved, ID: m.ID}
	addresses, err := s.resolve(m.Address)
	if err != nil {
		reply.Error = err.Error()
	}
	for _, address := range addresses {
		reply.Addresses = append(reply.Addresses, address.String())
	}
	s.program.send(reply)
}

func (s *sockets) resolve(name string) ([]netip.Addr, error) {
	p := s.program
	addresses := p.host.resolve(name, p)
	switch {
	case len(addresses) > 0:
		return addresses, nil
	case addresses == nil && !inCluster(name):
		s.unlisted(name)
	}
	return nil, errNoSuchHost
}

// unlisted stops the run at a host that nothing in the scenario stands for.
func (s *sockets) unlisted(address string) {
	s.program.stop(fmt.Errorf("not modelled: a connection to %s; list the host under `services.<name>.hosts`", address))
}

func (s *sockets) dial(address string) (*network.Socket, error) {
	p, h := s.program, s.program.host
	name, port, err := splitAddress(address)
	if err != nil {
		return nil, err
	}
	addresses, err := s.resolve(name)
	if err != nil {
		return nil, err
	}
	to := netip.AddrPortFrom(addresses[0], port)
	name = cmp.Or(h.names.standsFor[to.Addr()], name)
	if host := h.Network.Lookup(net.JoinHostPort(name, strconv.Itoa(int(port)))); host != nil {
		near, far := h.Network.Pair(p.address, to)
		p.serve(far.Conn(), host, name, false)
		return near, nil
	}
	if to.Addr().IsLoopback() || to.Addr().IsUnspecified() || to.Addr() == p.address {
		return s.dialOwnMachine(port)
	}
	if !outsideRange.Contains(to.Addr()) {
		var scripted network.Host
		if to, scripted, err = h.Cluster.Dial(to); err != nil && !errors.Is(err, network.ErrRefused) {
			p.stop(fmt.Errorf("not modelled: a connection to %s: %w", address, err))
		}
		if err != nil {
			return nil, err
		}
		if scripted != nil {
			near, far := h.Network.Pair(p.address, to)
			p.serve(far.Conn(), scripted, name, true)
			h.active = true
			return near, nil
		}
	}
	h.active = true
	return h.Network.Connect(p.address, to)
}

// dialOwnMachine reaches the program's own pod or, outside the cluster, any program there.
func (s *sockets) dialOwnMachine(port uint16) (*network.Socket, error) {
	p := s.program
	for _, other := range append([]*Program{p}, p.host.alive...) {
		if sameMachine(p.address, other.address) {
			if socket, err := p.host.Network.Connect(p.address, netip.AddrPortFrom(other.address, port)); err == nil {
				return socket, nil
			}
		}
	}
	return nil, network.ErrRefused
}

// close is for a process that has ended.
func (s *sockets) close() {
	for _, stop := range s.listeners {
		stop()
	}
	for _, id := range slices.Sorted(maps.Keys(s.open)) {
		s.open[id].Close(true)
	}
	clear(s.listeners)
	clear(s.open)
}

func splitAddress(address string) (host string, port uint16, err error) {
	host, digits, err := net.SplitHostPort(address)
	if err != nil {
		return "", 0, err
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	return host, uint16(number), err
}
