package cluster

import (
	"net/netip"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/actors"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/outbound"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

// Aliases are the names that the API server answers to besides HostName, where there are programs.
var Aliases = []string{
	actors.APIAddress.Addr().String(), "kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local",
}

// admitPrograms gives the cluster what only programs need.
func (c *Cluster) admitPrograms() {
	k := c.config.Kernel
	c.outbound = outbound.New(k, c.config.Network)
	c.services = c.Actors.RunPrograms(actors.Host{
		Runtime: c.config.Runtime, RootCA: c.config.Authority.PEM, Address: network.ControlPlane, After: k.After, Probe: c.outbound.Probe,
	}, k.Seed.With("services"))
	for _, alias := range Aliases {
		c.config.Network.Register(alias, c.endpoint)
	}
}

// Resolve is the cluster's DNS, with the search path of a pod in a namespace. It returns nil for a name
// that may be an outside host's, and an empty slice for a Service's that has no address at present.
// Like Route and ExternalName, it needs Config.Runtime.
func (c *Cluster) Resolve(name, fromNamespace string) []netip.Addr {
	addresses, _ := c.services.Resolve(name, fromNamespace)
	return addresses
}

// ExternalName returns the host outside the cluster that a name stands for, or "". Resolve gives nil for such a name.
func (c *Cluster) ExternalName(name, fromNamespace string) string {
	_, outside := c.services.Resolve(name, fromNamespace)
	return outside
}

// Route returns where a connection to an address ends: for a Service, at one of its ready pods.
// Any error but network.ErrRefused names what is not modelled.
func (c *Cluster) Route(to netip.AddrPort) (netip.AddrPort, error) {
	target, err := c.services.Route(to)
	if err == nil && !target.IsValid() {
		err = network.ErrRefused
	}
	return target, err
}
