package program

import (
	"cmp"
	"net/netip"
	"path"
	"slices"
	"strings"
)

// The programs outside the cluster, and the hosts that services answer to, get
// addresses from a range that is reserved for benchmarks (RFC 2544).
var (
	outsideRange = netip.MustParsePrefix("198.18.0.0/16")
	hostsRange   = netip.MustParsePrefix("198.19.0.0/16")
)

// names gives addresses to what the cluster's DNS does not know.
type names struct {
	// addresses has those of programs, of their replicas by actor, and of hosts.
	addresses map[string]netip.Addr
	// standsFor has the name behind each address of hostsRange.
	standsFor map[netip.Addr]string
	last      map[netip.Prefix]netip.Addr
}

func (n *names) assign(name string, from netip.Prefix) netip.Addr {
	if n.addresses == nil {
		*n = names{map[string]netip.Addr{}, map[netip.Addr]string{}, map[netip.Prefix]netip.Addr{outsideRange: outsideRange.Addr(), hostsRange: hostsRange.Addr()}}
	}
	if !n.addresses[name].IsValid() {
		n.last[from] = n.last[from].Next()
		n.addresses[name] = n.last[from]
	}
	return n.addresses[name]
}

// outside returns the address of a replica. A program's name leads to its first.
func (n *names) outside(program, actor string) netip.Addr {
	address := n.assign(actor, outsideRange)
	if !n.addresses[program].IsValid() {
		n.addresses[program] = address
	}
	return address
}

// sameMachine reports whether two addresses share a loopback interface.
func sameMachine(a, b netip.Addr) bool {
	return a == b || outsideRange.Contains(a) && outsideRange.Contains(b)
}

// inCluster reports whether only the cluster's DNS could know a name.
func inCluster(name string) bool {
	name = strings.TrimSuffix(name, ".")
	return !strings.Contains(name, ".") || strings.HasSuffix(name, ".svc") || strings.HasSuffix(name, ".cluster.local")
}

// nodeDNS reports whether the program's pod has `dnsPolicy: Default`.
func (p *Program) nodeDNS() bool { return p.launch.Container != nil && p.launch.Container.NodeDNS }

// resolve returns nil for a name that nothing has.
func (h *Host) resolve(name string, from *Program) []netip.Addr {
	if !from.nodeDNS() {
		name = cmp.Or(h.Cluster.ExternalName(name, from.namespace), name)
	}
	name = strings.ToLower(name)
	bare := strings.TrimSuffix(name, ".")
	if address, err := netip.ParseAddr(name); err == nil {
		return []netip.Addr{address}
	}
	listed := slices.ContainsFunc(h.Network.Patterns(), func(pattern string) bool {
		pattern, _, _ = strings.Cut(pattern, ":")
		matches, _ := path.Match(pattern, bare)
		return matches
	})
	switch {
	case bare == "localhost" || bare == "":
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1})}
	case bare == from.spec.Hostname:
		return []netip.Addr{from.address}
	case from.nodeDNS() && (inCluster(bare) || !listed):
		return nil
	case listed:
		address := h.names.assign(bare, hostsRange)
		h.names.standsFor[address] = bare
		return []netip.Addr{address}
	case h.names.addresses[bare].IsValid():
		return []netip.Addr{h.names.addresses[bare]}
	}
	return h.Cluster.Resolve(name, from.namespace)
}
