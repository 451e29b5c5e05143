package replica

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// queue is the controller's own work queue, whose adds wait for their turn.
// Without that, a handler that adds a request twice would race with the worker
// that takes it.
type queue struct {
	workQueue
	controller *controller
	// ending has the requests between the end of their reconcile and Done. The
	// worker's own requeue of one must reach the queue before Done does, as it
	// would in production. Guarded by host.mutex.
	ending map[reconcile.Request]bool
}

// priorityQueue keeps the interface by which controller-runtime knows that a
// queue takes priorities.
type priorityQueue struct {
	*queue
	inner priorityqueue.PriorityQueue[reconcile.Request]
}

func (c *controller) wrapQueue(inner workQueue) workQueue {
	q := &queue{workQueue: inner, controller: c, ending: map[reconcile.Request]bool{}}
	c.replica.host.mutex.Lock()
	c.queue = q
	c.replica.host.mutex.Unlock()
	if prioritized, ok := inner.(priorityqueue.PriorityQueue[reconcile.Request]); ok {
		return &priorityQueue{queue: q, inner: prioritized}
	}
	return q
}

func (q *queue) Add(request reconcile.Request) { q.add(request, priorityqueue.AddOpts{}) }

func (q *queue) AddAfter(request reconcile.Request, after time.Duration) {
	q.add(request, priorityqueue.AddOpts{After: after})
}

func (q *queue) AddRateLimited(request reconcile.Request) {
	q.add(request, priorityqueue.AddOpts{RateLimited: true})
}

func (q *priorityQueue) AddWithOpts(options priorityqueue.AddOpts, requests ...reconcile.Request) {
	for _, request := range requests {
		q.add(request, options)
	}
}

func (q *queue) Get() (reconcile.Request, bool) {
	q.controller.working.Store(true)
	return q.workQueue.Get()
}

func (q *priorityQueue) GetWithPriority() (reconcile.Request, int, bool) {
	q.controller.working.Store(true)
	return q.inner.GetWithPriority()
}

func (q *queue) Done(request reconcile.Request) {
	h := q.controller.replica.host
	h.mutex.Lock()
	delete(q.ending, request)
	h.mutex.Unlock()
	q.workQueue.Done(request)
}

func (q *queue) add(request reconcile.Request, options priorityqueue.AddOpts) {
	if q.controller.replica.Dead() {
		return
	}
	h := q.controller.replica.host
	a := add{queue: q, request: request, options: options}
	h.mutex.Lock()
	requeue := q.ending[request]
	h.mutex.Unlock()
	if !requeue {
		h.hold(a)
		return
	}
	if a.cause = trace.CauseRequeueAfter; options.RateLimited {
		a.cause = trace.CauseBackoff
	}
	a.apply()
	h.kernel.Wake()
}

// tracedLimiter notes each backoff for the trace.
type tracedLimiter struct {
	rateLimiter
	controller *controller
}

func (l *tracedLimiter) When(request reconcile.Request) time.Duration {
	delay := l.rateLimiter.When(request)
	h := l.controller.replica.host
	h.mutex.Lock()
	defer h.mutex.Unlock()
	l.controller.backoffs[request] = delay
	return delay
}
