// Package replica owns the controller under test: an unmodified manager, with
// the few seams through which the scheduler decides what it does next. Its work
// queues, caches and reconcile loops are controller-runtime's own.
package replica

import (
	"sync"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/scheduler"
)

// World is what the replicas of one run share.
type World struct {
	Scheduler *scheduler.Scheduler
	Key       chance.Key
	// Emit takes events, from tasks and from Settle.
	Emit func(*trace.Event)
	// Logs is nil when nobody reads them.
	Logs *Logs

	reconciles int64
	// owners has each Replica, by the address of its goroutines' labels.
	owners sync.Map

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
}

// Settle does one piece of the work that lies between a cache and a work queue,
// and reports whether there was one. First all handlers see their notifications,
// one handler at a time. Then what they asked to enqueue reaches the queues, one
// request at a time, in an order that does not depend on which goroutine was first.
func (w *World) Settle() bool {
	w.traceAdds()
	if len(w.ordered) == 0 {
		if w.deliver() {
			return true
		}
		w.orderAdds()
	}
	if len(w.ordered) == 0 {
		return w.markSynced()
	}
	next := w.ordered[0]
	w.ordered = w.ordered[1:]
	next.apply()
	return true
}
