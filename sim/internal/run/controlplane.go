package run

import (
	"context"
	"maps"
	"os"
	"slices"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/actors"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/process/controlplane"
	"github.com/ctrlsim/ctrlsim/sim/internal/process/program"
)

// buildControlPlane makes the binaries of the real control plane, if the plan has one.
// It runs the counterparts of the actors that are not switched off.
func (r *run) buildControlPlane(ctx context.Context) (err error) {
	settings := r.Plan.Cluster
	if settings.RealControlPlane == nil {
		return nil
	}
	if r.Options.Backend != "" {
		return settings.RealControlPlane.Errorf("the %s backend cannot run the real control plane: it runs only on virtual time", r.Options.Backend)
	}
	var controllers []string
	for _, name := range slices.Sorted(maps.Keys(actors.Defaults())) {
		switch own := settings.Actors[name]; {
		case len(own.Delays) > 0 && len(actors.Counterparts(name)) > 0:
			return own.Pos.Errorf("the real control plane takes the place of %s, and has delays of its own", name)
		case !own.Off:
			controllers = append(controllers, actors.Counterparts(name)...)
		}
	}
	r.controlPlane, err = controlplane.Build(ctx, controllers, os.Stderr)
	return err
}

func (r *run) startControlPlane() {
	if len(r.controlPlane) == 0 {
		return
	}
	host := program.NewHost(program.Config{
		Kernel: r.kernel, Network: r.network, Authority: r.programs.Authority,
		Server: cluster.URL, Scratch: r.scratch + "/control-plane",
	})
	host.Cluster = r.cluster
	controlplane.Start(r.controlPlane, host, network.User(apiserver.Admin))
}
