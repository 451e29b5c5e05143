package run

import (
	"context"
	"fmt"
	"sync"

	"github.com/ctrlsim/ctrlsim/internal/funcid"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/internal/scratch"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/process/replica"
	"github.com/ctrlsim/ctrlsim/sim/internal/sandbox"
	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
)

// Validate finds the mistakes in a spec that can be found without running it.
func Validate(spec *Spec) error {
	r := &run{Spec: spec}
	builds := spec.Options.Building != runopts.NoBuild && (len(spec.Plan.Programs) > 0 || spec.Plan.Cluster.RealControlPlane != nil)
	if err := r.compile(); err != nil || !builds {
		return err
	}
	// A build may take minutes, so it comes second. Only then is it known what a check cannot use.
	if err := r.build(context.Background()); err != nil {
		return err
	}
	return r.compile()
}

// Run plays a spec.
func Run(ctx context.Context, spec *Spec) (*Outcome, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	switch spec.Options.Backend {
	case "":
	case runopts.Envtest:
		return runOnRealCluster(ctx, spec)
	default:
		return nil, input.Errorf("%s", input.Unknown("backend", spec.Options.Backend, []string{runopts.Envtest}))
	}
	r := &run{Spec: spec}
	err := r.build(ctx)
	if err != nil {
		return nil, err
	}
	if len(r.binaries)+len(r.controlPlane) > 0 {
		var remove func()
		if r.scratch, remove, err = scratch.New("ctrlsim-programs-"); err != nil {
			return nil, err
		}
		defer remove()
	}
	if r.box, err = enterSandbox(ctx, spec); err != nil {
		return nil, err
	}
	defer r.box.Leave()
	if spec.Options.NoShortCuts {
		defer shortcut.TurnOff()()
	}
	if err := kernel.InVirtualTime(ctx, spec.Options.Seed, spec.Plan.Start, r.play); err != nil {
		return nil, err
	}
	return r.outcome, nil
}

func enterSandbox(ctx context.Context, spec *Spec) (*sandbox.Sandbox, error) {
	box, err := sandbox.Enter(ctx, sandbox.Settings{
		Env: spec.Plan.Env, Server: cluster.URL, Namespace: spec.Files.ServiceAccount.Namespace, Throttled: replica.Throttling{},
		Virtual: spec.Options.Backend == "",
	})
	if err != nil {
		return nil, err
	}
	if err := initOnce(spec.System); err != nil {
		box.Leave()
		return nil, fmt.Errorf("System.Init: %w", err)
	}
	return box, nil
}

// inits has, for each system of this process, its Init behind a sync.OnceValue.
var inits sync.Map

func initOnce(system System) error {
	if system.Init == nil {
		return nil
	}
	once, _ := inits.LoadOrStore([2]string{system.Name, funcid.Source(system.Init)}, sync.OnceValue(system.Init))
	return once.(func() error)()
}
