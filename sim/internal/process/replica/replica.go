package replica

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/process"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// Config describes a replica.
type Config struct {
	process.Launch
	// Namespace is the one that its Pod would be in.
	Namespace string
	Scheme    *runtime.Scheme
	Rest      *rest.Config
	Options   func(*manager.Options, *rest.Config) error
	Setup     func(context.Context, manager.Manager) error
	// Report takes a finding, as a task.
	Report func(trace.Finding)
	// Withheld, if set, names a ConfigMap that only a real cluster would have, or returns "". Any goroutine may call it.
	Withheld func(namespace, name string) string
}

// Replica is one life of the controller's process. Unless they say otherwise,
// its methods are for tasks.
type Replica struct {
	Config
	*network.Peer
	// Identity names it in Leases.
	Identity string
	host     *Host

	// asked ends when the replica is killed, or asked to stop.
	asked        context.Context
	terminate    context.CancelFunc
	built, begin chan struct{}
	// names has its controllers' names.
	names sets.Set[string]

	// These are set before built is closed.
	manager  *managed
	webhooks *webhookServer
	setupErr error
	lease    string

	synced      atomic.Bool
	runnables   atomic.Int64
	controllers []*controller // guarded by host.mutex
	running     map[*call]struct{}
}

// Launch makes a manager and runs the system's Setup, on a goroutine of their own.
func (h *Host) Launch(config Config) *Replica {
	r := &Replica{
		Config: config, Peer: config.Peer, Identity: fmt.Sprintf("%s_%d", config.Peer.Actor, config.Life), host: h,
		built: make(chan struct{}), begin: make(chan struct{}), names: sets.New[string](), running: map[*call]struct{}{},
	}
	r.asked, r.terminate = context.WithCancel(r.Life())
	h.replicas = append(h.replicas, r)
	r.Go(func() {
		err := errors.New("the goroutine that set up the manager ended without returning")
		defer func() { r.exit(err) }()
		r.setupErr = stack.Guard(r.build)
		close(r.built)
		if err = r.setupErr; err != nil {
			// A name that is taken is the controller's own fault, and stops it in production too.
			if !nameTaken(err) {
				err = process.SetupError{Err: err}
			}
			return
		}
		select {
		case <-r.begin:
			err = stack.Guard(r.startManager)
		case <-r.asked.Done():
		}
	})
	return r
}

// Start lets the manager start once it is built, and reports whether that is news.
func (r *Replica) Start() bool {
	if isClosed(r.begin) {
		return false
	}
	close(r.begin)
	return true
}

// Terminate asks the manager to stop, as SIGTERM does.
func (r *Replica) Terminate() { r.Cancel(r.terminate) }

// Kill ends the replica. What its dying goroutines log and draw depends on which of
// them runs first, so the global loggers and generators are set anew after them.
func (r *Replica) Kill() {
	h := r.host
	h.MuteLogs()
	r.Peer.Kill()
	h.kernel.After(0, func() {
		h.box.LogTo(h.Logs.Global())
		h.box.Reseed(h.kernel.Seed.With(r.Actor).Int(int64(r.Launch.Life)))
	})
}

// Built reports whether Setup has succeeded.
func (r *Replica) Built() bool { return isClosed(r.built) && r.setupErr == nil }

// Leads reports whether the manager has been elected, or needs no election and has started.
func (r *Replica) Leads() bool { return r.Built() && isClosed(r.manager.Elected()) }

// Controls reports that a System is the controller under test.
func (*Replica) Controls() bool { return true }

// Awaits says what keeps the manager from its work. It is empty once the manager
// leads, and each of its controllers has begun to take requests.
func (r *Replica) Awaits() string {
	var idle []string
	for _, c := range r.controllerList() {
		if !c.working.Load() {
			idle = append(idle, c.name)
		}
	}
	switch {
	case !r.Built():
		return "its Setup to return"
	case !r.synced.Load():
		return "its caches to sync"
	case !r.Leads():
		return "its election, on the Lease " + r.lease
	case len(idle) > 0:
		return "the watches of " + strings.Join(idle, ", ") + " to sync"
	}
	return ""
}

func (r *Replica) exit(err error) { r.Post("exit "+fmt.Sprint(err), func() { r.Exited(err) }) }

func (r *Replica) emit(e *trace.Event) {
	e.Actor = r.Actor
	r.host.emit(e)
}

func (r *Replica) controllerList() []*controller {
	r.host.mutex.Lock()
	defer r.host.mutex.Unlock()
	return r.controllers
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
