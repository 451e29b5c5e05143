package replica

import (
	"context"
	"errors"
	"fmt"
	"runtime/pprof"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// ErrKilled is what the code of a killed replica gets for anything it tries.
var ErrKilled = errors.New("the manager was killed")

// Config describes a replica.
type Config struct {
	// Actor names it in events, and Identity in Leases.
	Actor, Identity string
	// Namespace is the one that its Pod would be in.
	Namespace string
	Scheme    *runtime.Scheme
	Rest      *rest.Config
	Options   func(*manager.Options, *rest.Config) error
	Setup     func(context.Context, manager.Manager) error
	// Exited is called, as a task, when the replica's process would have ended
	// by itself. The error is nil if the manager stopped because it was asked to.
	Exited func(error)
	// Panicked is called, as a task, when the webhook on a path has panicked.
	Panicked func(path string, panicked *Panic)
}

// Replica is one life of the controller's process. Unless they say otherwise,
// its methods are for tasks.
type Replica struct {
	Config
	world *World

	// life ends when the replica is killed; asked ends too when it is asked to stop.
	life, asked     context.Context
	kill, terminate context.CancelFunc
	built, begin    chan struct{}
	// labels marks its goroutines, and names has its controllers' names.
	labels context.Context
	names  sets.Set[string]

	// These are set before built is closed.
	manager  *managed
	webhooks *webhookServer
	setupErr error
	lease    string

	synced      atomic.Bool
	runnables   atomic.Int64
	controllers []*controller // guarded by world.mutex
	running     map[*Reconcile]struct{}
}

// SetupError is a failure to build the manager, as opposed to one of a manager that ran.
type SetupError struct{ error }

func (e SetupError) Unwrap() error { return e.error }

// Panic is a panic that would have ended the controller's process.
type Panic struct {
	Value  string
	Frames []string
}

func (p *Panic) Error() string { return "panic: " + p.Value }

// New returns a replica that has not begun. Call Build and then Start.
func (w *World) New(config Config) *Replica {
	r := &Replica{
		Config:  config,
		world:   w,
		labels:  pprof.WithLabels(context.Background(), pprof.Labels("manager", config.Actor)),
		names:   sets.New[string](),
		built:   make(chan struct{}),
		begin:   make(chan struct{}),
		running: map[*Reconcile]struct{}{},
	}
	r.life, r.kill = context.WithCancel(WithCaller(context.Background(), Caller{Replica: r}))
	r.asked, r.terminate = context.WithCancel(r.life)
	return r
}

// Build makes the manager and runs the system's Setup, on a goroutine of their own.
func (r *Replica) Build() {
	r.Go(func() {
		err := errors.New("the goroutine that set up the manager ended without returning")
		defer func() { r.exit(err) }()
		if r.setupErr = guard(r.build); r.setupErr != nil {
			err = SetupError{r.setupErr}
			close(r.built)
			return
		}
		close(r.built)
		select {
		case <-r.begin:
			err = guard(r.startManager)
		case <-r.asked.Done():
			err = nil
		}
	})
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
func (r *Replica) Terminate() { r.cancelAsOwner(r.terminate) }

// Kill ends the replica with no goodbye. Go cannot end goroutines, so its
// contexts end instead, and nothing that it tries afterwards has an effect.
func (r *Replica) Kill() { r.cancelAsOwner(r.kill) }

// Killed is closed by Kill. Any goroutine may use it.
func (r *Replica) Killed() <-chan struct{} { return r.life.Done() }

// Dead reports whether the replica was killed. Any goroutine may call it.
func (r *Replica) Dead() bool { return r.life.Err() != nil }

// Built reports whether Setup has succeeded.
func (r *Replica) Built() bool { return isClosed(r.built) && r.setupErr == nil }

// Leads reports whether the manager has been elected, or needs no election and has started.
func (r *Replica) Leads() bool { return r.Built() && isClosed(r.manager.Elected()) }

// Empty reports whether the manager has been given nothing to run. It is for the
// goroutine of Setup.
func (r *Replica) Empty() bool {
	return len(r.controllerList()) == 0 && r.runnables.Load() == 0 && len(r.webhooks.registered()) == 0
}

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

// Park blocks the calling goroutine until task has run in its turn. It returns
// false if the replica is killed first.
func (r *Replica) Park(key string, task func()) bool {
	if r.Dead() {
		return false
	}
	done := make(chan struct{})
	r.world.Scheduler.Post(r.Actor+" "+key, func() {
		if !r.Dead() {
			task()
			close(done)
		}
	})
	select {
	case <-done:
		return true
	case <-r.Killed():
		return false
	}
}

func (r *Replica) exit(err error) {
	r.world.Scheduler.Post(r.Actor+" exit "+fmt.Sprint(err), func() {
		if !r.Dead() {
			r.Exited(err)
		}
	})
}

func (r *Replica) emit(e *trace.Event) {
	e.Actor = r.Actor
	r.world.Emit(e)
}

func (r *Replica) controllerList() []*controller {
	r.world.mutex.Lock()
	defer r.world.mutex.Unlock()
	return r.controllers
}

// guard runs the controller's own code, and returns its panic as a *Panic.
// Stacks are cut at this function's name.
//
//go:noinline
func guard(code func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &Panic{Value: fmt.Sprint(value), Frames: stack.Here()}
		}
	}()
	return code()
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
