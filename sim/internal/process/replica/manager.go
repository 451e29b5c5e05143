package replica

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/process"
	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// build makes the manager as the system wants it, less whatever would open a
// socket, and hands it to Setup.
func (r *Replica) build() error {
	useNames(r.names)
	options := manager.Options{Scheme: r.Scheme}
	if err := r.Options(&options, r.Rest); err != nil {
		return fmt.Errorf("System.Options: %w", err)
	}
	if options.Scheme == nil {
		options.Scheme = scheme.Scheme
	}
	r.webhooks = newWebhookServer()
	options.WebhookServer = r.webhooks
	options.Metrics = metricsserver.Options{BindAddress: "0"}
	options.HealthProbeBindAddress, options.PprofBindAddress = "", ""
	options.Logger = r.host.Logs.logger(r)
	options.Controller.Logger = options.Logger
	options.BaseContext = r.baseContext(options.BaseContext)
	options.Cache.NewInformer = r.newInformer(options.Cache, options.Scheme)
	quick := r.host.kernel.Virtual() && shortcut.On()
	if quick && options.NewClient == nil && options.Client.HTTPClient == nil && !r.host.Metrics.readsRequests() {
		options.NewClient = newDirectClient
	}
	options.NewClient = r.candidClients(r.tracingReads(options.NewClient))
	options.MapperProvider = unthrottled(options.MapperProvider)

	lock, err := r.useLease(&options)
	if err != nil {
		return err
	}
	if options.LeaderElection {
		r.lease = options.LeaderElectionResourceLockInterface.Describe()
	}
	mgr, err := manager.New(r.Rest, options)
	if err != nil {
		return fmt.Errorf("making the manager: %w", err)
	}
	if quick {
		quickenCodecs(mgr)
	}
	if lock != nil {
		lock.LockConfig.EventRecorder = mgr.GetEventRecorderFor(r.Identity) //nolint:staticcheck // the lock takes only the old recorder
	}
	r.manager = &managed{Manager: mgr, replica: r, cache: &orderedCache{Cache: r.traced(candidCache{mgr.GetCache(), r}, options.Scheme), replica: r}}
	if err := r.Setup(r.asked, r.manager); err != nil {
		return fmt.Errorf("System.Setup: %w", err)
	}
	if len(r.controllerList()) == 0 && r.runnables.Load() == 0 && len(r.webhooks.registered()) == 0 {
		return process.ErrNothingToRun
	}
	r.Park("set up", r.host.Metrics.begin)
	return nil
}

// startManager passes a request to stop on only once the caches have synced.
// Before that, the manager answers an ended context by spinning until they have.
func (r *Replica) startManager() error {
	ctx, stop := context.WithCancel(context.WithoutCancel(r.asked))
	defer stop()
	if err := r.manager.Manager.Add(afterSync(func() {
		r.synced.Store(true)
		context.AfterFunc(r.asked, stop)
	})); err != nil {
		return err
	}
	return r.manager.Start(ctx)
}

// afterSync is a runnable that the manager starts when its caches have synced.
type afterSync func()

func (f afterSync) Start(context.Context) error { f(); return nil }
func (afterSync) NeedLeaderElection() bool      { return false }

// baseContext ends all runnables at once when the replica is killed. The
// manager alone would stop them group by group, and wait for each.
func (r *Replica) baseContext(own manager.BaseContextFunc) manager.BaseContextFunc {
	if own == nil {
		return func() context.Context { return r.Life() }
	}
	return func() context.Context {
		ctx, cancel := context.WithCancel(network.WithCaller(own(), network.Caller{Peer: r.Peer}))
		context.AfterFunc(r.Life(), cancel)
		return ctx
	}
}

// managed is the manager that Setup gets.
type managed struct {
	manager.Manager
	replica *Replica
	cache   cache.Cache
}

func (m *managed) GetCache() cache.Cache { return m.cache }

// GetControllerOptions comes just before the check of a new controller's name.
func (m *managed) GetControllerOptions() config.Controller {
	useNames(m.replica.names)
	return m.Manager.GetControllerOptions()
}

// Add puts the kernel's seams into what is added.
func (m *managed) Add(added manager.Runnable) error {
	if isController(added) {
		name, err := m.replica.adopt(added)
		if err != nil {
			m.replica.host.kernel.Stop(err) // even if the caller drops the error
			return err
		}
		// By name and not by number, since a Setup may range over a map of controllers.
		return m.Manager.Add(&runnable{Runnable: added, replica: m.replica, name: "controller " + name})
	}
	switch added.(type) {
	case *manager.Server, metricsserver.Server:
		return nil // nobody could connect to it, and its socket would freeze the clock
	case webhook.Server, interface{ GetCache() cache.Cache }:
		return m.Manager.Add(added) // the manager starts these early, by their types
	}
	return m.Manager.Add(&runnable{Runnable: added, replica: m.replica, name: fmt.Sprint("runnable ", m.replica.runnables.Add(1))})
}

// runnable starts in its turn, and makes its calls under its own name.
type runnable struct {
	manager.Runnable
	replica *Replica
	name    string
}

func (r *runnable) Start(ctx context.Context) error { return r.run(ctx, r.Runnable.Start) }

func (r *runnable) Warmup(ctx context.Context) error {
	if warm, ok := r.Runnable.(interface{ Warmup(context.Context) error }); ok {
		return r.run(ctx, warm.Warmup)
	}
	return nil
}

func (r *runnable) NeedLeaderElection() bool {
	elected, says := r.Runnable.(manager.LeaderElectionRunnable)
	return !says || elected.NeedLeaderElection()
}

func (r *runnable) run(ctx context.Context, code func(context.Context) error) error {
	if !r.replica.Park(r.name, func() {}) {
		return nil
	}
	err := stack.Guard(func() error {
		return code(network.WithCaller(ctx, network.Caller{Peer: r.replica.Peer, Origin: r.name}))
	})
	if panicked := new(stack.Panic); errors.As(err, &panicked) {
		r.replica.exit(err)
		return nil
	}
	// The manager reports the first error that it gets, so they come in turn.
	r.replica.Park(r.name, func() {})
	return err
}

// orderedCache waits for a sync in its turn. WaitForCacheSync looks at the
// informers that exist when it is called, and sources start side by side.
type orderedCache struct {
	cache.Cache
	replica *Replica
}

func (c *orderedCache) WaitForCacheSync(ctx context.Context) bool {
	return c.replica.Park("cache sync "+network.CallerOf(ctx).Origin, func() {}) && c.Cache.WaitForCacheSync(ctx)
}
