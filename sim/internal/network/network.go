package network

import (
	"net"
	"net/http"
	"net/netip"
	"path"
	"strings"
	"sync"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
)

// Host answers HTTP requests. RoundTrip is called on the caller's goroutine, and blocks it.
type Host interface {
	RoundTrip(from *Peer, request *http.Request) (*http.Response, error)
}

// Network joins the peers and the hosts of one run. Any goroutine may call its methods.
type Network struct {
	// Faults is for tasks.
	Faults Faults

	outages outages
	kernel  *kernel.Kernel
	emit    func(*trace.Event)
	// attempts counts the calls of each kind, so that each has its own draw.
	attempts  map[chance.Key]int64
	listeners map[netip.AddrPort]func(*Socket)
	// heldWrites has those that wait to be overtaken. They outlast the faults that hold them.
	heldWrites []*heldWrite
	// sockets and reconciles count those that there have been.
	sockets    int
	reconciles int64
	// owners has each Peer, by the address of its goroutines' labels.
	owners sync.Map

	mutex  sync.Mutex
	routes []route
	peers  []*Peer
}

type route struct {
	pattern string
	host    Host
}

// New returns a network with nobody on it.
func New(k *kernel.Kernel, emit func(*trace.Event)) *Network {
	return &Network{kernel: k, emit: emit, attempts: map[chance.Key]int64{}, listeners: map[netip.AddrPort]func(*Socket){}}
}

// Register has a host answer to a name, a path.Match pattern of names, or a name
// with its port. The first that fits answers.
func (n *Network) Register(pattern string, host Host) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.routes = append(n.routes, route{strings.ToLower(pattern), host})
}

// Patterns returns those that hosts answer to.
func (n *Network) Patterns() (patterns []string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, r := range n.routes {
		patterns = append(patterns, r.pattern)
	}
	return patterns
}

// Lookup returns the host that answers to an address, which may have a port, or nil.
func (n *Network) Lookup(address string) Host {
	address = strings.ToLower(address)
	name, _, err := net.SplitHostPort(address)
	if err != nil {
		name = address
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, r := range n.routes {
		if matches, _ := path.Match(r.pattern, name); matches || r.pattern == address {
			return r.host
		}
	}
	return nil
}
