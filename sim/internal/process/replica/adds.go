package replica

import (
	"cmp"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// add is one request on its way to a work queue.
type add struct {
	queue   *queue
	request reconcile.Request
	options priorityqueue.AddOpts
	cause   trace.Cause
	trigger trace.Ref
	// version is the trigger's resourceVersion.
	version string
}

// sender is a goroutine that adds: a listener's, or that of some other source.
type sender struct {
	cause   trace.Cause
	trigger trace.Ref
	version string
	group   *group
}

// group has the adds of one handler for one notification, which keep their order.
type group struct {
	goroutine int64
	adds      []add
	// unordered says that the handler took its order from a Go map.
	unordered bool
	order     chance.Key
}

// hold keeps an add until Settle comes to it.
func (h *Host) hold(a add) {
	h.mutex.Lock()
	id := h.adder()
	from := h.sender(id)
	if from.group == nil {
		from.group = &group{goroutine: id}
		h.groups = append(h.groups, from.group)
	}
	a.cause, a.trigger, a.version = from.cause, from.trigger, from.version
	from.group.adds = append(from.group.adds, a)
	if len(from.group.adds) == 2 {
		from.group.unordered = stack.InOwnerHandler() || from.cause == trace.CauseSource && stack.InInformer()
	}
	h.mutex.Unlock()
	h.kernel.Wake()
}

var listenerRun = runtime.FuncForPC(reflect.ValueOf((*listener).run).Pointer()).Name()

// adder returns the calling goroutine's number. Nearly always it is that of the
// one listener at work, which saves asking the runtime.
func (h *Host) adder() int64 {
	if shortcut.On() && len(h.handling) == 1 && stack.Outermost() == listenerRun {
		return h.handling[0]
	}
	return stack.ID()
}

func (h *Host) sender(goroutine int64) *sender {
	if h.senders == nil {
		h.senders = map[int64]*sender{}
	}
	if h.senders[goroutine] == nil {
		h.senders[goroutine] = &sender{cause: trace.CauseSource}
	}
	return h.senders[goroutine]
}

// orderAdds puts the held groups in an order that follows from the seed and their content.
func (h *Host) orderAdds() {
	h.mutex.Lock()
	groups := h.groups
	h.groups = nil
	for _, g := range groups {
		if from := h.senders[g.goroutine]; from != nil {
			if from.group = nil; from.cause == trace.CauseSource {
				delete(h.senders, g.goroutine)
			}
		}
	}
	h.mutex.Unlock()

	for _, g := range groups {
		if g.unordered {
			slices.SortFunc(g.adds, func(a, b add) int { return cmp.Compare(a.key(h.key), b.key(h.key)) })
		}
	}
	if len(groups) == 1 && len(h.ordered) == 0 {
		h.ordered = groups[0].adds
		return
	}
	for _, g := range groups {
		g.order = h.key
		for _, a := range g.adds {
			g.order = a.key(g.order)
		}
	}
	slices.SortFunc(groups, func(a, b *group) int { return cmp.Compare(a.order, b.order) })
	for _, g := range groups {
		h.ordered = append(h.ordered, g.adds...)
	}
}

func (a add) key(under chance.Key) chance.Key {
	c := a.queue.controller
	key := under.With(c.replica.Actor, c.name, a.request.Namespace, a.request.Name, string(a.cause), a.trigger.Kind, a.trigger.Namespace, a.trigger.Name)
	if a.options.RateLimited {
		key = key.With("rate limited")
	}
	return key.Int(int64(a.options.After)).Int(int64(ptr.Deref(a.options.Priority, 0)))
}

func (a add) apply() {
	r := a.queue.controller.replica
	if r.Dead() {
		return
	}
	switch inner := a.queue.workQueue.(type) {
	case priorityqueue.PriorityQueue[reconcile.Request]:
		inner.AddWithOpts(a.options, a.request)
	default:
		switch {
		case a.options.RateLimited:
			inner.AddRateLimited(a.request)
		case a.options.After > 0:
			inner.AddAfter(a.request, a.options.After)
		default:
			inner.Add(a.request)
		}
	}
	r.host.mutex.Lock()
	defer r.host.mutex.Unlock()
	r.host.applied = append(r.host.applied, a)
}

// traceAdds comes a turn after apply, when the queue has asked its rate limiter.
func (h *Host) traceAdds() {
	h.mutex.Lock()
	applied := h.applied
	h.applied, h.traced = h.traced[:0], applied
	for i, a := range applied {
		if backoff, asked := a.queue.controller.backoffs[a.request]; asked && a.options.RateLimited {
			if a.options.After == 0 || backoff < a.options.After {
				applied[i].options.After = backoff
			}
			delete(a.queue.controller.backoffs, a.request)
		}
	}
	h.mutex.Unlock()
	for _, a := range applied {
		c, delay := a.queue.controller, max(a.options.After, 0)
		if delay > 0 {
			c.timers[a.request] = h.kernel.Now() + delay
		}
		c.replica.emit(&trace.Event{
			Type: trace.TypeEnqueue, Controller: c.name, Object: requestRef(a.request),
			Cause: a.cause, Trigger: a.trigger, Version: a.version, Delay: delay,
		})
	}
}

// Probe enqueues each request that was ever reconciled, unless it is being
// reconciled or has a timer running. It reports whether there was any.
func (r *Replica) Probe() bool {
	h := r.host
	busy := map[[2]string]bool{}
	for call := range r.running {
		busy[[2]string{call.Controller, call.object.String()}] = true
	}
	for _, c := range r.controllerList() {
		requests := slices.SortedFunc(maps.Keys(c.timers), func(a, b reconcile.Request) int { return strings.Compare(a.String(), b.String()) })
		for _, request := range requests {
			if c.timers[request] <= h.kernel.Now() && !busy[[2]string{c.name, requestRef(request).String()}] {
				h.ordered = append(h.ordered, add{queue: c.queue, request: request, cause: trace.CauseProbe})
			}
		}
	}
	return len(h.ordered) > 0
}
