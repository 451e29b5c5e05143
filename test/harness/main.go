// Harness is the smallest whole harness: a controller, a fake of the service that it calls,
// and ctrlsim's command line around them. The manual quotes its code and its scenarios.
package main

import (
	"context"
	"errors"
	"sync"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/sim"
)

var system = sim.System{
	Name: "widgets",
	Setup: func(_ context.Context, mgr ctrl.Manager, env *sim.Env) error {
		r := &WidgetReconciler{Client: mgr.GetClient(), DNS: fakeDNS{env}}
		return r.SetupWithManager(mgr)
	},
}

func main() { app.Main(system) }

// zone is the state of the DNS service. It is outside Setup, so that it outlasts a restart.
var zone sync.Map

type fakeDNS struct{ env *sim.Env }

func (f fakeDNS) Register(ctx context.Context, name string) error {
	err := f.env.Call(ctx, "dns", "Register")
	if err == nil || errors.Is(err, sim.ErrLostReply) {
		zone.Store(name, true)
	}
	return err
}
