// Package controlplane runs Kubernetes' own kube-controller-manager and kube-scheduler
// as programs, for `cluster.controlPlane: real`.
//
// Both are built, unchanged, from the module that kubernetes.mod describes. They belong
// to the cluster and are not under test: their calls meet no fault and count in no
// figure, and only their writes show in the trace.
package controlplane

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/gobuild"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/process"
	"github.com/ctrlsim/ctrlsim/sim/internal/process/program"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// The module's go.mod and go.sum. Under those names, Go would not embed them.
var (
	//go:embed kubernetes.mod
	goMod string
	//go:embed kubernetes.sum
	goSum string
)

// always are the controllers that run although no actor stands for them.
var always = []string{"resourceclaim-controller", "validatingadmissionpolicy-status-controller"}

// Component is a built program of the control plane.
type Component struct {
	scenario.Program
	binary gobuild.Binary
}

// Build returns the components that run the named controllers, of which the scheduler is one. It must come before the run.
func Build(ctx context.Context, controllers []string, progress io.Writer) (components []Component, err error) {
	dir, err := gobuild.Module(map[string]string{"go.mod": goMod, "go.sum": goSum})
	if err != nil {
		return nil, err
	}
	shared := []string{"--kubeconfig=" + program.Kubeconfig, "--leader-elect=false", "--secure-port=0"}
	managed := slices.DeleteFunc(slices.Concat(always, controllers), func(name string) bool { return name == trace.Scheduler })
	programs := []scenario.Program{{Name: trace.ControllerManager, Args: slices.Concat(shared, []string{
		"--controllers=" + strings.Join(managed, ","),
		// Nodes send no heartbeats, and fail only when the scenario says so.
		"--node-monitor-grace-period=876000h",
	})}}
	if slices.Contains(controllers, trace.Scheduler) {
		programs = append(programs, scenario.Program{Name: trace.Scheduler, Args: shared})
	}
	for _, p := range programs {
		p.Dir = "/"
		binary, err := gobuild.Current(ctx, gobuild.Request{Dir: dir, Package: "k8s.io/kubernetes/cmd/" + p.Name, Progress: progress})
		if err != nil {
			return nil, errors.New("building the real control plane: " + err.Error()) // no fault of the scenario's
		}
		components = append(components, Component{p, binary})
	}
	return components, nil
}

// Start runs the components as a user, on a host of their own. If one ends, so does the run.
func Start(components []Component, host *program.Host, user network.User) {
	host.Emit = func(*trace.Event) {}
	host.Report = func(f trace.Finding) { host.Kernel.Stop(errors.New("the real control plane failed: " + f.Message)) }
	for _, c := range components {
		host.Launch(c.Program, c.binary, process.Launch{
			Peer: host.Network.Join(network.PeerConfig{Actor: c.Name, User: user, Remote: true, Exempt: true}), Life: 1,
			Exited: func(err error) {
				host.Kernel.Stop(fmt.Errorf("the real control plane failed: %s ended: %w", c.Name, err))
			},
		}).Start()
	}
}
