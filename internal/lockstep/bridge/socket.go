//go:build ctrlsim_bridge

package bridge

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"syscall"
	"unsafe"

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

const (
	// firstSocket lies above the number of any real descriptor.
	firstSocket = 1 << 20
	firstPort   = 32768
	lastPort    = 60999
)

// A socket is a TCP socket that exists only here. It never blocks: package net
// gets EAGAIN, and waits in the poller.
type socket struct {
	fd          int
	ipv6        bool
	local, peer netip.AddrPort
	// id is set once the simulator knows of the socket.
	id                    int64
	listening, connecting bool
	backlog               []*socket

	unread bytes.Buffer
	// err is why the connection was refused or reset.
	err                        error
	ended, writeClosed, closed bool
}

var (
	sockets    = map[int]*socket{}
	lastSocket = firstSocket
	listeners  = map[int64]*socket{}
	usedPort   uint16
	// unwanted has the closed sockets to which data came in this step.
	unwanted []*socket

	loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})
)

func newSocket(family, kind, protocol int) (int, error) {
	switch kind &^= syscall.SOCK_NONBLOCK | syscall.SOCK_CLOEXEC; {
	case family == syscall.AF_UNIX:
		refuse("opens a Unix socket")
	case family != syscall.AF_INET && family != syscall.AF_INET6, kind == syscall.SOCK_RAW:
		refuse("opens a raw socket")
	case kind != syscall.SOCK_STREAM:
		refuse("opens a UDP socket")
	case protocol != 0 && protocol != syscall.IPPROTO_TCP:
		return 0, syscall.EPROTONOSUPPORT
	}
	return (&socket{ipv6: family == syscall.AF_INET6}).open(), nil
}

func (s *socket) open() int {
	lastSocket++
	s.fd, sockets[lastSocket] = lastSocket, s
	return s.fd
}

func (s *socket) serve(c *call) (int, error) {
	switch c.trap {
	case syscall.SYS_READ:
		return s.read(c.bytes(1, 2))
	case syscall.SYS_WRITE:
		return s.write(c.bytes(1, 2))
	case syscall.SYS_WRITEV:
		var all []byte
		for _, part := range unsafe.Slice((*syscall.Iovec)(c.pointer(1)), c.args[2]) {
			all = append(all, unsafe.Slice(part.Base, part.Len)...)
		}
		return s.write(all)
	case syscall.SYS_BIND:
		return 0, s.bind(c.address())
	case syscall.SYS_LISTEN:
		return 0, s.listen()
	case syscall.SYS_ACCEPT4, syscall.SYS_ACCEPT:
		return s.accept(c)
	case syscall.SYS_CONNECT:
		return 0, s.connect(c.address())
	case syscall.SYS_GETSOCKNAME:
		c.setAddress(s.local, s.ipv6)
	case syscall.SYS_GETPEERNAME:
		if !s.peer.IsValid() {
			return 0, syscall.ENOTCONN
		}
		c.setAddress(s.peer, s.ipv6)
	case syscall.SYS_GETSOCKOPT:
		s.option(c)
	case syscall.SYS_SETSOCKOPT:
	case syscall.SYS_SHUTDOWN:
		s.shutDown(c.int(1))
	case syscall.SYS_CLOSE:
		s.close()
	case syscall.SYS_FCNTL:
		if command := c.int(1); command == syscall.F_DUPFD || command == syscall.F_DUPFD_CLOEXEC {
			refuse("duplicates a socket's descriptor")
		}
	default:
		return c.unknown()
	}
	return 0, nil
}

func (s *socket) read(b []byte) (int, error) {
	switch {
	case s.unread.Len() > 0:
		return copy(b, s.unread.Next(len(b))), nil
	case s.err != nil:
		return 0, s.err
	case s.ended:
		return 0, nil
	}
	return 0, syscall.EAGAIN
}

func (s *socket) write(b []byte) (int, error) {
	if s.err != nil || s.writeClosed || !s.peer.IsValid() {
		return 0, syscall.EPIPE
	}
	if last := len(outbox) - 1; last < 0 || outbox[last].Kind != wire.Data || outbox[last].ID != s.id {
		send(wire.Message{Kind: wire.Data, ID: s.id})
	}
	data := &outbox[len(outbox)-1]
	data.Body = append(data.Body, b...)
	return len(b), nil
}

func (s *socket) bind(address netip.AddrPort) error {
	ip := address.Addr()
	if !ip.IsUnspecified() && !ip.IsLoopback() && ip != ownIP() {
		return syscall.EADDRNOTAVAIL
	}
	if s.local = address; address.Port() == 0 {
		s.local = netip.AddrPortFrom(ip, freePort())
	}
	if isTaken(s.local) {
		return syscall.EADDRINUSE
	}
	return nil
}

func isTaken(address netip.AddrPort) bool {
	for _, l := range listeners {
		if a, b := l.local.Addr(), address.Addr(); l.local.Port() == address.Port() && (a == b || a.IsUnspecified() || b.IsUnspecified()) {
			return true
		}
	}
	return false
}

func freePort() uint16 {
	for {
		if usedPort++; usedPort < firstPort || usedPort > lastPort {
			usedPort = firstPort
		}
		if !isTaken(netip.AddrPortFrom(netip.IPv4Unspecified(), usedPort)) {
			return usedPort
		}
	}
}

func (s *socket) listen() error {
	if !s.local.IsValid() {
		s.local = netip.AddrPortFrom(netip.IPv4Unspecified(), freePort())
	}
	s.id, s.listening = newID(), true
	listeners[s.id] = s
	send(wire.Message{Kind: wire.Listen, ID: s.id, Address: asIPv4(s.local).String()})
	return nil
}

// asIPv4 is an address as the simulator knows it, whose network has no IPv6.
func asIPv4(address netip.AddrPort) netip.AddrPort {
	switch address.Addr() {
	case netip.IPv6Unspecified():
		return netip.AddrPortFrom(netip.IPv4Unspecified(), address.Port())
	case netip.IPv6Loopback():
		return netip.AddrPortFrom(loopback, address.Port())
	}
	return address
}

func accepted(m *wire.Message) {
	l := listeners[m.Listener]
	if l == nil {
		send(wire.Message{Kind: wire.Close, ID: m.ID, Error: syscall.ECONNRESET.Error()})
		return
	}
	s := &socket{id: m.ID, ipv6: l.ipv6, peer: parseAddress(m.Address)}
	s.local = netip.AddrPortFrom(sourceFor(s.peer), l.local.Port())
	receivers[s.id] = s.receive
	l.backlog = append(l.backlog, s)
	wake(l.fd)
}

func (s *socket) accept(c *call) (int, error) {
	if len(s.backlog) == 0 {
		return 0, syscall.EAGAIN
	}
	next := s.backlog[0]
	s.backlog = s.backlog[1:]
	c.setAddress(next.peer, next.ipv6)
	return next.open(), nil
}

func (s *socket) connect(address netip.AddrPort) error {
	// A dial by name has made its connection already.
	if made := here().dialed; made != nil {
		here().dialed = nil
		made.fd, made.ipv6, sockets[s.fd] = s.fd, s.ipv6, made
		return nil
	}
	s.dial(asIPv4(address).String())
	return syscall.EINPROGRESS
}

func (s *socket) dial(address string) {
	s.id, s.connecting = newID(), true
	receivers[s.id] = s.receive
	send(wire.Message{Kind: wire.Dial, ID: s.id, Address: address})
}

func (s *socket) receive(m *wire.Message) {
	switch {
	case m.Error != "":
		s.err = syscall.ECONNRESET
		if s.connecting {
			s.err = dialErrno(m)
		}
		s.connecting = false
		delete(receivers, s.id)
	case m.Kind == wire.Connected:
		s.connecting, s.peer = false, parseAddress(m.Address)
		s.local = netip.AddrPortFrom(sourceFor(s.peer), freePort())
	case m.Kind == wire.Close:
		if s.ended = true; s.closed {
			delete(receivers, s.id)
		}
	case s.closed:
		unwanted = append(unwanted, s)
	default:
		s.unread.Write(m.Body)
	}
	wake(s.fd)
}

// resetUnread resets the connections whose peers go on writing though nobody will read.
func resetUnread() {
	for _, s := range unwanted {
		if receivers[s.id] != nil {
			delete(receivers, s.id)
			send(wire.Message{Kind: wire.Close, ID: s.id, Error: syscall.ECONNRESET.Error()})
		}
	}
	unwanted = nil
}

func (s *socket) option(c *call) {
	value := unsafe.Slice((*byte)(c.pointer(3)), *(*uint32)(c.pointer(4)))
	clear(value)
	if c.int(1) != syscall.SOL_SOCKET || c.int(2) != syscall.SO_ERROR || len(value) < 4 {
		return
	}
	errno, _ := s.err.(syscall.Errno)
	if s.connecting {
		errno = syscall.EINPROGRESS
	}
	*(*uint32)(c.pointer(3)) = uint32(errno)
}

func (s *socket) shutDown(how int) {
	if how != syscall.SHUT_WR {
		s.ended = true
		wake(s.fd)
	}
	if how != syscall.SHUT_RD && !s.writeClosed && s.id != 0 && s.err == nil {
		s.writeClosed = true
		send(wire.Message{Kind: wire.Close, ID: s.id})
	}
}

func (s *socket) close() {
	s.shutDown(syscall.SHUT_WR)
	s.closed = true
	delete(sockets, s.fd)
	delete(listeners, s.id)
	if s.ended || s.connecting {
		delete(receivers, s.id)
	}
	if s.listening {
		unwanted = append(unwanted, s.backlog...)
		resetUnread()
	}
}

func ownIP() netip.Addr {
	if ip, err := netip.ParseAddr(settings.IP); err == nil {
		return ip
	}
	return loopback
}

func sourceFor(peer netip.AddrPort) netip.Addr {
	if peer.Addr().IsLoopback() {
		return loopback
	}
	return ownIP()
}

func parseAddress(text string) netip.AddrPort {
	address, err := netip.ParseAddrPort(text)
	if err != nil {
		fail("the simulator gave a peer the address "+text+", which is no IP address and port", nil)
	}
	return address
}

// address reads the struct sockaddr of bind or connect.
func (c *call) address() netip.AddrPort {
	raw := bytes.Clone(c.bytes(1, 2))
	port := binary.BigEndian.Uint16(raw[2:])
	if binary.NativeEndian.Uint16(raw) == syscall.AF_INET {
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), port)
	}
	return netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])).Unmap(), port)
}

// setAddress fills in the struct sockaddr of accept, getsockname or getpeername.
func (c *call) setAddress(address netip.AddrPort, ipv6 bool) {
	if c.args[1] == 0 {
		return
	}
	raw := make([]byte, syscall.SizeofSockaddrInet6)
	binary.BigEndian.PutUint16(raw[2:], address.Port())
	if ip := address.Addr().As16(); ipv6 {
		binary.NativeEndian.PutUint16(raw, syscall.AF_INET6)
		copy(raw[8:], ip[:])
	} else {
		binary.NativeEndian.PutUint16(raw, syscall.AF_INET)
		copy(raw[4:], ip[12:])
		raw = raw[:syscall.SizeofSockaddrInet4]
	}
	size := (*uint32)(c.pointer(2))
	copy(unsafe.Slice((*byte)(c.pointer(1)), *size), raw)
	*size = uint32(len(raw))
}
