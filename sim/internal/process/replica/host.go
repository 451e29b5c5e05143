// Package replica runs a sim.System as a process: an unmodified controller-runtime
// manager on goroutines of the simulator's own. Its work queues, caches and reconcile
// loops are the real ones. Where their goroutines would race, a seam has the kernel
// give each its turn: a handler's notification (listener.go), an add to a work queue
// (adds.go), the start and the end of a reconcile (controller.go), a runnable
// (manager.go) and a recorded Event (recorder.go).
package replica

import (
	"context"
	"net/url"
	"sync"
	"time"

	ctrlcontroller "sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/sandbox"
)

// Host is what the replicas of one run share.
type Host struct {
	// Logs is nil when nobody reads them.
	Logs    *Logs
	Metrics *Metrics

	kernel *kernel.Kernel
	key    chance.Key
	box    *sandbox.Sandbox
	// emit takes events, from tasks and from Settle.
	emit     func(*trace.Event)
	replicas []*Replica

	// mutex guards what the controller's goroutines leave for Settle.
	mutex sync.Mutex
	// notified has the listeners with notifications to deliver, and unsynced
	// those that have not yet seen their cache's first list.
	notified, unsynced []*listener
	// handling has the goroutines of the listeners that are in their handlers.
	handling []int64
	senders  map[int64]*sender
	groups   []*group
	// ordered has the adds that are yet to reach their queues, and applied those
	// that have, and are yet to be traced.
	ordered, applied []add
	// traced lends its room to applied.
	traced []add
}

// NewHost returns a host with no replica, which gives all back when the kernel closes.
func NewHost(k *kernel.Kernel, box *sandbox.Sandbox, emit func(*trace.Event), metrics *Metrics, keepLogs bool) *Host {
	h := &Host{Metrics: metrics, kernel: k, key: k.Seed.With("caches"), box: box, emit: emit}
	if keepLogs {
		h.Logs = &Logs{Now: k.Now}
	}
	box.Reseed(k.Seed)
	box.LogTo(h.Logs.Global())
	names := useNames(nil)
	k.OnClose(func() {
		h.MuteLogs()
		for _, r := range h.replicas {
			r.Peer.Kill()
		}
		metrics.close()
		useNames(names)
	})
	return h
}

// MuteLogs drops what is logged through the package-level loggers.
func (h *Host) MuteLogs() { h.box.LogTo((*Logs)(nil).Global()) }

// Vet refuses the call of a reconciler that the host has not adopted.
func (h *Host) Vet(ctx context.Context) error {
	if ctrlcontroller.ReconcileIDFromContext(ctx) == "" {
		return nil
	}
	return h.kernel.Unmodelled("a controller that was not added to the manager that Setup was given, so its reconciles can be neither ordered nor counted")
}

// Throttling hears from client-go of each wait in a client's own rate limiter.
type Throttling struct{}

// Observe puts a wait down to its reconcile.
func (Throttling) Observe(ctx context.Context, _ string, _ url.URL, wait time.Duration) {
	if r := network.CallerOf(ctx).Reconcile; r != nil {
		r.Throttled.Add(int64(wait))
	}
}

// Settle does one piece of the work that lies between a cache and a work queue,
// and reports whether there was one. First all handlers see their notifications,
// one handler at a time. Then what they asked to enqueue reaches the queues, one
// request at a time, in an order that does not depend on which goroutine was first.
func (h *Host) Settle() bool {
	h.traceAdds()
	if len(h.ordered) == 0 {
		if h.deliver() {
			return true
		}
		h.orderAdds()
	}
	if len(h.ordered) == 0 {
		return h.markSynced()
	}
	next := h.ordered[0]
	if h.ordered = h.ordered[1:]; len(h.ordered) == 0 {
		h.ordered = nil // or the adds of a whole list would stay
	}
	next.apply()
	return true
}
