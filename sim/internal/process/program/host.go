// Package program runs an operator's own binary as a process of a run.
//
// The binary is built with a bridge (package gobuild) and steps in lockstep with the
// kernel (package lockstep): it runs only inside a task, from the moment when it is
// handed the time and its messages until all its goroutines are blocked again. This
// package is the other end of those messages. It sends the program's HTTP requests
// over the network as a System's are sent (requests.go), joins its TCP connections to
// the network's sockets (sockets.go), puts its reconciles into the event stream
// (reconciles.go), and wakes it for its next timer (program.go).
package program

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/gobuild"
	"github.com/ctrlsim/ctrlsim/internal/lockstep"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/pki"
	"github.com/ctrlsim/ctrlsim/sim/internal/process"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Cluster is what programs need of the cluster, beside its API.
type Cluster interface {
	Resolve(name, fromNamespace string) []netip.Addr
	ExternalName(name, fromNamespace string) string
	Dial(to netip.AddrPort) (target netip.AddrPort, scripted network.Host, err error)
	// GroupOf returns the API group of the kind of that name.
	GroupOf(kind string) string
}

// Config is what a Host is made of.
type Config struct {
	Kernel    *kernel.Kernel
	Network   *network.Network
	Authority *pki.Authority
	Emit      func(*trace.Event)
	Report    func(trace.Finding)
	// Server is the API server's URL, and Env the scenario's variables.
	Server string
	Env    map[string]string
	// Metrics names those that measures read.
	Metrics  []string
	KeepLogs bool
	CoverDir string
	// Scratch is a folder that the caller removes after the run.
	Scratch string
}

// Host is what the programs of one run share. Its methods are for tasks.
type Host struct {
	Config
	// Cluster is set before the first launch.
	Cluster Cluster

	folders int
	alive   []*Program
	names   names
	metrics metrics
	logs    logs
	// active says that some program has had a controller, made a call or served one.
	active bool
}

// NewHost returns a host with no process. It leaves none when the kernel closes.
func NewHost(config Config) *Host {
	h := &Host{Config: config}
	h.Kernel.OnClose(func() {
		for _, p := range slices.Clone(h.alive) {
			p.Kill()
		}
	})
	return h
}

// NewFolder makes an empty folder that lasts until the end of the run.
func (h *Host) NewFolder() (folder string, err error) {
	h.folders++
	folder = filepath.Join(h.Scratch, fmt.Sprint(h.folders))
	return folder, os.MkdirAll(folder, 0o755)
}

// Active reports whether any program has had a controller, made a call, or served
// one that was no probe. A run in which none has, has tested nothing.
func (h *Host) Active() bool { return h.active }

// Launch returns a process of a program, which begins at Start.
func (h *Host) Launch(program scenario.Program, binary gobuild.Binary, l process.Launch) *Program {
	p := &Program{host: h, name: program.Name, launch: l, Peer: l.Peer}
	p.requests, p.sockets, p.reconciles = newRequests(p), newSockets(p), newReconciles(p)
	p.spec = lockstep.Spec{
		Binary: binary.Path, Args: []string{"/" + program.Name}, Direct: h.Network.Patterns(), CoverDir: h.CoverDir,
		Seed: uint64(h.Kernel.Seed.With("program", l.Peer.Actor).Int(int64(l.Life))), Progress: func() { h.Kernel.Progress.Add(1) },
		Env: []string{"HOME=" + home, "SSL_CERT_FILE=" + trustedFile, "AWS_EC2_METADATA_DISABLED=true"},
	}
	if c := l.Container; c != nil {
		p.namespace, p.address = c.Namespace, netip.MustParseAddr(c.IP)
		p.spec.Hostname, p.spec.Dir, p.spec.Env = c.Hostname, cmp.Or(c.Dir, "/"), append(p.spec.Env, c.Env...)
		if len(c.Command) > 0 {
			p.spec.Args = slices.Clone(c.Command)
		}
		p.spec.Args = append(p.spec.Args, c.Args...)
		for _, mount := range c.Mounts {
			p.spec.Mounts = append(p.spec.Mounts, lockstep.Mount(mount))
		}
	} else {
		p.address = h.names.outside(program.Name, l.Peer.Actor)
		p.spec.Hostname, p.spec.Dir, p.spec.HostFiles = program.Name+"-"+path.Base(l.Peer.Actor), program.Dir, true
		p.spec.Env = append(p.spec.Env, "KUBECONFIG="+Kubeconfig)
	}
	p.spec.IP, p.spec.Args = p.address.String(), append(p.spec.Args, program.Args...)
	for _, env := range []map[string]string{h.Env, program.Env} {
		for _, name := range slices.Sorted(maps.Keys(env)) {
			p.spec.Env = append(p.spec.Env, name+"="+env[name])
		}
	}
	p.spec.Env = lastWins(p.spec.Env)
	return p
}

// lastWins leaves one entry for each variable. Of several, a Go program would see the first.
func lastWins(env []string) (kept []string) {
	seen := map[string]bool{}
	for _, entry := range slices.Backward(env) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name], kept = true, append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}

// The files that every program is given.
const (
	home        = "/home/nonroot"
	trustedFile = "/etc/ssl/certs/ca-certificates.crt"
	// Kubeconfig is there only outside the cluster.
	Kubeconfig = home + "/.kube/config"
	kubeconfig = `apiVersion: v1
kind: Config
clusters: [{name: ctrlsim, cluster: {server: %q}}]
users: [{name: admin, user: {}}]
contexts: [{name: ctrlsim, context: {cluster: ctrlsim, user: admin}}]
current-context: ctrlsim
`
)

// furnish gives a process its private folder, the roots that it trusts and, outside
// the cluster, an administrator's kubeconfig.
func (h *Host) furnish(spec *lockstep.Spec, c *cri.Container) (err error) {
	if spec.Root, err = h.NewFolder(); err != nil {
		return err
	}
	if c != nil && c.ReadOnlyRoot {
		spec.Mounts = append(spec.Mounts, lockstep.Mount{Path: "/", Source: spec.Root, ReadOnly: true})
	}
	files := map[string][]byte{trustedFile: h.Authority.PEM}
	if spec.HostFiles {
		files[Kubeconfig] = fmt.Appendf(nil, kubeconfig, h.Server)
	}
	for name, data := range files {
		name = filepath.Join(spec.Root, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, data, 0o644)); err != nil {
			return err
		}
	}
	return os.MkdirAll(filepath.Join(spec.Root, home), 0o755)
}
