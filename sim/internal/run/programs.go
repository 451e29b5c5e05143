package run

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/ctrlsim/ctrlsim/internal/gobuild"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/pki"
	"github.com/ctrlsim/ctrlsim/sim/internal/process"
	"github.com/ctrlsim/ctrlsim/sim/internal/process/program"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// build makes the binaries of the plan's programs. It comes before the run, which
// hides the home folder, and with it Go's caches.
func (r *run) build(ctx context.Context) error {
	if r.Options.Cover != "" {
		folder, err := filepath.Abs(r.Options.Cover)
		if err = errors.Join(err, os.MkdirAll(folder, 0o755)); err != nil {
			return input.Errorf("the folder for coverage: %w", err)
		}
		r.Options.Cover = folder
	}
	for _, p := range r.Plan.Programs {
		if r.Options.Backend != "" {
			return p.Pos.Errorf("the %s backend cannot run programs: they run only on virtual time", r.Options.Backend)
		}
		binary, err := gobuild.Current(ctx, gobuild.Request{
			Dir: p.Dir, Package: p.Package, Tags: p.Tags, LDFlags: p.LDFlags, Cover: r.Options.Cover != "", Progress: os.Stderr,
		})
		if errors.Is(err, input.ErrBad) {
			return p.Pos.Errorf("program %s: %w", p.Name, err)
		} else if err != nil {
			return err
		}
		r.binaries = append(r.binaries, binary)
	}
	// A program that only serves another takes nothing away from that one's figures.
	for _, binary := range r.binaries {
		if !binary.Queueless || !slices.ContainsFunc(r.binaries, func(b gobuild.Binary) bool { return !b.Queueless }) && r.System.Setup == nil {
			r.lacks = append(r.lacks, binary.Lacks...)
		}
	}
	slices.Sort(r.lacks)
	r.lacks = slices.Compact(r.lacks)
	return r.buildControlPlane(ctx)
}

// newPrograms gives each program a supervisor. Those outside the cluster are an
// administrator's; a pod's requests count as its token says.
func newPrograms(r *run) *program.Host {
	config := program.Config{
		Kernel: r.kernel, Network: r.network, Emit: r.emitForProcess, Report: r.judge.Report,
		Server: cluster.URL, Env: r.Plan.Env, Metrics: r.metrics.Names(), KeepLogs: r.Options.Trace != nil, CoverDir: r.Options.Cover, Scratch: r.scratch,
	}
	if len(r.Plan.Clusters) > 0 {
		config.Authority = scenario.ClustersAuthority()
	} else if len(r.Plan.Programs)+len(r.controlPlane) > 0 {
		config.Authority = pki.NewAuthority(r.kernel.Seed.With("authority"))
	}
	host := program.NewHost(config)
	r.processes.Folder = host.NewFolder
	for i, p := range r.Plan.Programs {
		supervised := process.Config{
			Kernel: r.kernel, Network: r.network, Emit: r.stream.Emit, Report: r.judge.Report, Program: p.Name, Image: p.Image,
			Peer:   network.PeerConfig{Remote: true, User: network.User{Name: user.Anonymous, Groups: []string{user.AllUnauthenticated}}},
			Launch: func(l process.Launch) process.Process { return host.Launch(p, r.binaries[i], l) },
		}
		if p.Image == "" {
			supervised.Replicas, supervised.Peer.User = max(1, r.Plan.Cluster.Replicas), network.User(apiserver.Admin)
		}
		r.processes.All = append(r.processes.All, process.Supervise(supervised))
	}
	return host
}

// isCertManager reports whether a program is the controller that the cluster has a stand-in for.
func isCertManager(p scenario.Program) bool {
	return strings.Contains(p.Image, "cert-manager-controller") || strings.Contains(p.Package, "cert-manager/controller-binary") ||
		strings.HasSuffix(path.Join(filepath.ToSlash(p.Dir), p.Package), "cert-manager/cmd/controller")
}

// idle says why the run has not tested a controller at work, and is empty if it has.
func (r *run) idle() string {
	why := r.processes.Idle()
	if why == "" && len(r.system.processes.Up()) == 0 && !r.programs.Active() && !r.cluster.HasWebhooks() {
		return "no program has a controller, made a call, or has a webhook to answer"
	}
	return why
}
