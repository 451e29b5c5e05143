// Package aggregator owns the API server's dealings with the servers that APIServices name: it
// keeps each one's Available condition, asks it for its resources, and passes requests on to it.
// It is part of the API server, as on a real cluster, and so no actor that could be switched off.
//
// Such a server is a service model that lists the Service's host, or else a program behind the Service.
package aggregator

import (
	"crypto/tls"
	"net/netip"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/outbound"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

// Actor names the API server's own calls and writes in the trace.
const Actor = "kube-apiserver"

// Server is the API server that the aggregator is part of.
type Server interface {
	Get(gr schema.GroupResource, namespace, name string) apiserver.Object
	List(gr schema.GroupResource, namespace string) []apiserver.Object
	SetDiscovered(name string, found apiserver.Discovered)
}

// Programs is the way to servers that run in pods.
type Programs struct {
	Client func() *outbound.Client
	// Certificate returns the front proxy's, by which a server knows that it may believe the headers.
	Certificate func() *tls.Certificate
	// Endpoint chooses one of a Service's pods. Its error is an actors.NoProgram if that runs none.
	Endpoint func(namespace, service string, port int32) (netip.AddrPort, error)
}

// Aggregator is for tasks. Its fields must be set before the first change.
type Aggregator struct {
	Kernel  *kernel.Kernel
	Network *network.Network
	Server  Server
	// Write sends a request in the name of Actor.
	Write func(*apiserver.Request) error
	// Programs is nil if the scenario has none.
	Programs *Programs

	// followed holds the APIServices that name a Service.
	followed map[string]*followed
	// caller and checker are the API server on the network. A check is not traced, and meets no fault.
	caller, checker *network.Peer
	// calls counts those of service models, to tell them apart.
	calls int
	// writing says that the status which is being stored is the aggregator's own.
	writing bool
}
