package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/actors"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/outbound"
)

// callWebhook sends a review over the network, unless a manager in this process serves its path.
func (c *Cluster) callWebhook(ctx context.Context, call apiserver.WebhookCall) (status int, reply []byte, err error) {
	if serves := c.config.ServesWebhook; serves != nil && serves(call.Path) {
		return c.config.Webhook(ctx, call)
	}
	server := outbound.Server{Port: call.Port, Roots: string(call.CABundle)}
	address := &url.URL{Scheme: "https", Path: call.Path}
	if service := call.Service; service != nil {
		server.Name = service.Name + "." + service.Namespace + ".svc"
		address.Host = fmt.Sprint(server.Name, ":", call.Port)
	} else if address, err = url.Parse(call.URL); err != nil {
		return 0, nil, err
	} else {
		server.Name = address.Hostname()
	}
	if deadline, set := ctx.Deadline(); set {
		address.RawQuery = fmt.Sprintf("timeout=%ds", time.Until(deadline).Round(time.Second)/time.Second)
	}
	status, reply, err = c.outbound.Post(ctx, server, func() (netip.AddrPort, error) { return c.locate(call, server.Name) }, address.String(), call.Body)
	if lacking := actors.NoProgram(""); errors.As(err, &lacking) {
		return 0, nil, c.config.Kernel.Unmodelled(fmt.Sprintf("the webhook at %s needs %s", call.Path, lacking))
	}
	return status, reply, err
}

// locate returns the address of the process that a webhook's new connection goes to.
func (c *Cluster) locate(call apiserver.WebhookCall, host string) (netip.AddrPort, error) {
	if call.Service != nil {
		return c.services.Endpoint(call.Service.Namespace, call.Service.Name, call.Port)
	}
	address, _ := netip.ParseAddr(host) // not valid for a name
	if address = cmp.Or(address, cmp.Or(c.Resolve(host, "")...)); !address.IsValid() {
		return netip.AddrPort{}, actors.NoProgram("a connection to " + host + ", which is no program in the cluster; point the webhook at a Service")
	}
	to := netip.AddrPortFrom(address, uint16(call.Port))
	target, err := c.Route(to)
	if err != nil {
		err = fmt.Errorf("dial tcp %s: %w", to, err)
	}
	return target, err
}
