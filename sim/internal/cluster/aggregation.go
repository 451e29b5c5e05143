package cluster

import (
	"crypto/tls"
	"net/netip"
	"sync"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/actors"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/aggregator"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/outbound"
)

// newAggregator returns the simulated server's aggregator, which has yet to be given that Server.
func (c *Cluster) newAggregator() *aggregator.Aggregator {
	a := &aggregator.Aggregator{
		Kernel: c.config.Kernel, Network: c.config.Network,
		Write: func(request *apiserver.Request) error { return c.Serve(Writer{Actor: aggregator.Actor}, request).Err },
	}
	if c.config.Runtime != nil {
		a.Programs = &aggregator.Programs{
			Client:      func() *outbound.Client { return c.outbound },
			Certificate: sync.OnceValue(func() *tls.Certificate { return c.config.Authority.Serving(actors.FrontProxy) }),
			Endpoint: func(namespace, service string, port int32) (netip.AddrPort, error) {
				return c.services.Endpoint(namespace, service, port)
			},
		}
	}
	return a
}
