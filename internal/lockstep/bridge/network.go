//go:build ctrlsim_bridge

package bridge

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

// network serves the parts of package net that lie above sockets.
type network struct{}

const noSuchHost = "no such host"

// Dial tells the simulator the name that was dialed, and then has package net
// make a real *net.TCPConn of the connection.
func (network) Dial(ctx context.Context, d *net.Dialer, kind, address string) (net.Conn, error) {
	if !slices.Contains([]string{"tcp", "tcp4", "tcp6"}, kind) {
		refuse("dials " + address + " over " + kind + ", and only TCP is served")
	}
	if d.Timeout != 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, d.Timeout)
		defer cancel()
	}
	if !d.Deadline.IsZero() {
		var cancel func()
		ctx, cancel = context.WithDeadline(ctx, d.Deadline)
		defer cancel()
	}
	s, err := connectByName(ctx, address)
	if err != nil {
		failure := &net.OpError{Op: "dial", Net: kind, Err: err}
		if ip, err := netip.ParseAddrPort(address); err == nil {
			failure.Addr = net.TCPAddrFromAddrPort(ip)
		}
		return nil, failure
	}
	here().dialed = s
	conn, err := d.DialTCP(ctx, "tcp", netip.AddrPort{}, s.peer)
	if err != nil {
		if here().dialed != nil { // as when the dialer's Control forbids the address
			here().dialed = nil
			s.close()
		}
		return nil, err
	}
	return conn, nil
}

func connectByName(ctx context.Context, address string) (*socket, error) {
	host, service, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := net.DefaultResolver.LookupPort(ctx, "tcp", service)
	if err != nil {
		return nil, err
	}
	if ip, err := netip.ParseAddr(host); host == "" || err == nil && (ip.IsUnspecified() || ip == netip.IPv6Loopback()) {
		host = loopback.String()
	} else if own := ownAddresses(host); own != nil {
		host = own[0]
	}
	if ctx.Err() != nil {
		return nil, contextError(ctx)
	}
	s, answered := new(socket), make(chan *wire.Message, 1)
	s.dial(net.JoinHostPort(host, strconv.Itoa(port)))
	receivers[s.id] = func(m *wire.Message) {
		receivers[s.id] = s.receive
		s.receive(m)
		answered <- m
	}
	select {
	case <-ctx.Done():
		s.close()
		return nil, contextError(ctx)
	case m := <-answered:
		switch {
		case m.Error == "":
			return s, nil
		case strings.HasSuffix(m.Error, noSuchHost):
			return nil, notFound(host)
		}
		return nil, networkError(m, "connect")
	}
}

// dialTimeout is what package net makes of a context's deadline.
type dialTimeout struct{ timeout }

func (dialTimeout) Is(err error) bool { return err == context.DeadlineExceeded }

func contextError(ctx context.Context) error {
	if ctx.Err() == context.DeadlineExceeded {
		return dialTimeout{"i/o timeout"}
	}
	return ctx.Err()
}

type timeout string

func (t timeout) Error() string { return string(t) }
func (timeout) Timeout() bool   { return true }
func (timeout) Temporary() bool { return true }

// causedError has the simulator's words, and the error that programs test for.
type causedError struct {
	text  string
	cause error
}

func (e causedError) Error() string { return e.text }
func (e causedError) Unwrap() error { return e.cause }

var knownErrors = []error{
	syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.EHOSTUNREACH, syscall.ENETUNREACH, syscall.ETIMEDOUT, io.ErrUnexpectedEOF, io.EOF,
}

// networkError turns a message's Error into what the system call would have given.
func networkError(m *wire.Message, systemCall string) error {
	if m.Timeout {
		return timeout(m.Error)
	}
	for _, known := range knownErrors {
		if !strings.HasSuffix(m.Error, known.Error()) {
			continue
		}
		if _, isErrno := known.(syscall.Errno); m.Error != known.Error() {
			return causedError{m.Error, known}
		} else if isErrno {
			return os.NewSyscallError(systemCall, known)
		}
		return known
	}
	if strings.HasSuffix(m.Error, noSuchHost) {
		return causedError{m.Error, notFound("")}
	}
	return errors.New(m.Error)
}

func dialErrno(m *wire.Message) syscall.Errno {
	errno := syscall.ECONNREFUSED
	if m.Timeout {
		return syscall.ETIMEDOUT
	}
	errors.As(networkError(m, "connect"), &errno)
	return errno
}

func notFound(name string) error { return &net.DNSError{Err: noSuchHost, Name: name, IsNotFound: true} }

// ownAddresses answers what a pod's /etc/hosts does.
func ownAddresses(name string) []string {
	switch strings.ToLower(strings.TrimSuffix(name, ".")) {
	case "localhost":
		return []string{loopback.String()}
	case strings.ToLower(settings.Hostname):
		return []string{ownIP().String()}
	}
	return nil
}

func (network) CheckLookup(method, name string) error {
	switch method {
	case "LookupHost", "lookupIPAddr":
		return nil
	case "LookupTXT": // gRPC asks every name for one, and a cluster's names have none
		return notFound(name)
	}
	refuse("asks DNS about " + name + " with " + method + ", and only addresses are served")
	return nil
}

func (network) LookupHost(ctx context.Context, host string) ([]string, error) {
	if own := ownAddresses(host); own != nil {
		return own, nil
	}
	id, answered := newID(), make(chan *wire.Message, 1)
	receivers[id] = func(m *wire.Message) { answered <- m }
	defer delete(receivers, id)
	send(wire.Message{Kind: wire.Lookup, ID: id, Address: host})
	select {
	case <-ctx.Done():
		err := contextError(ctx)
		return nil, &net.DNSError{UnwrapErr: ctx.Err(), Err: err.Error(), Name: host, IsTimeout: err != context.Canceled}
	case m := <-answered:
		if m.Error != "" && !strings.HasSuffix(m.Error, noSuchHost) {
			return nil, &net.DNSError{Err: m.Error, Name: host, IsTimeout: m.Timeout, IsTemporary: true}
		} else if len(m.Addresses) == 0 {
			return nil, notFound(host)
		}
		return m.Addresses, nil
	}
}

func (n network) LookupIP(ctx context.Context, _, host string) ([]net.IPAddr, error) {
	addresses, err := n.LookupHost(ctx, host)
	var ips []net.IPAddr
	for _, address := range addresses {
		ips = append(ips, net.IPAddr{IP: net.ParseIP(address)})
	}
	return ips, err
}

func (network) Interfaces(index int) []net.Interface {
	const up = net.FlagUp | net.FlagRunning
	ip := ownIP().As16()
	return slices.DeleteFunc([]net.Interface{
		{Index: 1, MTU: 65536, Name: "lo", Flags: up | net.FlagLoopback},
		{Index: 2, MTU: 1500, Name: "eth0", Flags: up | net.FlagBroadcast | net.FlagMulticast, HardwareAddr: append([]byte{2, 0}, ip[12:]...)},
	}, func(i net.Interface) bool { return index != 0 && i.Index != index })
}

func (network) Addrs(of *net.Interface) []net.Addr {
	all := []net.Addr{
		&net.IPNet{IP: net.ParseIP(loopback.String()), Mask: net.CIDRMask(8, 32)},
		&net.IPNet{IP: net.ParseIP(ownIP().String()), Mask: net.CIDRMask(24, 32)},
	}
	if of == nil {
		return all
	} else if of.Index < 1 || of.Index > len(all) {
		return nil
	}
	return all[of.Index-1 : of.Index]
}
