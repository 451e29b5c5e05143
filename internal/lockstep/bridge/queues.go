//go:build ctrlsim_bridge

package bridge

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

// A queue is a work queue of client-go, or a priority queue of controller-runtime.
type queue struct {
	// of is nil for a queue of Kubernetes' own libraries, which is not reported.
	of *controller
	// plain says that of stands for the queue itself.
	plain bool
	// awaiting has the enqueues whose rate limiter has not been asked yet.
	awaiting map[any][]*wire.Event
	gauges   gaugeTicker
}

// A trigger is the object of the watch event that a goroutine handles.
type trigger struct {
	object, old any
	kind, group string
}

var queues = map[any]*queue{}

// queueFor also serves a queue whose constructor has yet to return.
func queueFor(identity any) *queue {
	if queues[identity] == nil {
		queues[identity] = &queue{awaiting: map[any][]*wire.Event{}}
	}
	return queues[identity]
}

// Queue makes a new queue known.
func Queue(identity any, name string, add func(item any)) {
	q := queueFor(identity)
	if g := here(); g.owner != nil && !g.worker {
		q.of = g.owner
		return
	}
	frames := framesHere()
	maker := "queue"
	if i := slices.IndexFunc(frames, isOutsideQueue); i >= 0 {
		maker, _, _ = strings.Cut(frames[i], " ")
	}
	if !strings.HasPrefix(maker, "k8s.io/apiserver/") && !strings.HasPrefix(maker, "k8s.io/client-go/t") {
		q.of, q.plain = newController(cmp.Or(name, path.Base(maker)), add), true
	}
}

func isOutsideQueue(frame string) bool {
	return !strings.HasPrefix(frame, "k8s.io/client-go/util/workqueue.") && !strings.Contains(frame, "/pkg/controller/priorityqueue.")
}

// Ask reports that the caller asks a queue for work.
func Ask(identity any) {
	q, g := queueFor(identity), here()
	if q.plain && g.owner != nil && g.worker && currentReconcile() == nil {
		// The queue was made beforehand, and then handed to a controller.
		controllers = slices.DeleteFunc(controllers, func(c *controller) bool { return c == q.of })
		q.of, q.plain = g.owner, false
	}
	if q.plain {
		q.of.started, g.worker = true, true
	}
}

// Got reports that the caller has taken an item.
func Got(identity, item any) {
	q := queueFor(identity)
	if q.gauges.take(); q.plain {
		q.of.begin(item)
	}
}

// Done reports that the caller has finished with an item.
func Done(identity, item any) {
	q := queueFor(identity)
	if q.gauges.finish(); !q.plain {
		return
	}
	if r := q.of.requests[item]; r != nil && r.current != nil {
		var outcome wire.Event
		if r.current.backedOff {
			outcome.Error = "the item was put back with AddRateLimited"
		} else {
			outcome.RequeueAfter = r.current.requeueAfter
		}
		r.current.end(outcome)
	}
}

// Add reports an enqueue. With limited, the queue has yet to ask its rate limiter: see When.
func Add(identity, item any, delay time.Duration, limited bool) {
	q, g := queues[identity], here()
	if q == nil || q.of == nil || g.isTimer {
		return
	}
	r := q.of.request(item)
	e := q.of.event(wire.EventEnqueue, r)
	e.Delay = max(delay, 0)
	own := r.current != nil && r.current == currentReconcile()
	switch {
	case g.probing:
		e.Cause = "probe"
	case g.trigger.object != nil:
		g.trigger.explain(e)
	case limited || g.backingOff:
		if e.Cause = "backoff"; own {
			r.current.backedOff = true
		}
	case delay > 0 && g.worker:
		if e.Cause = "requeue-after"; own {
			r.current.requeueAfter = delay
		}
	default:
		e.Cause = "source"
	}
	if limited {
		q.awaiting[item] = append(q.awaiting[item], e)
	} else if delay > 0 {
		r.due = time.Now().Add(delay)
	}
	observe(e)
}

// When gives an enqueue the delay that the rate limiter chose. The queue asks
// within the turn, so the event has not been sent yet.
func When(identity, item any, delay time.Duration) time.Duration {
	q := queueFor(identity)
	if waiting := q.awaiting[item]; len(waiting) > 0 {
		e := waiting[0]
		if e.Delay == 0 || delay < e.Delay {
			e.Delay = max(delay, 0)
		}
		q.of.request(item).due = time.Now().Add(e.Delay)
		if q.awaiting[item] = waiting[1:]; len(waiting) == 1 {
			delete(q.awaiting, item)
		}
	}
	return delay
}

// BackOff says whether the caller is inside AddRateLimited.
func BackOff(inside bool) { here().backingOff = inside }

// Timer says that the caller adds the items of a queue whose delays have run out, which were reported before.
func Timer(identity any) { here().isTimer = queues[identity] != nil }

// Notify says that the caller handles a watch event; a nil object ends that.
func Notify(object, old any, kind, group string) { here().trigger = trigger{object, old, kind, group} }

func (t trigger) explain(e *wire.Event) {
	type versioned interface{ GetResourceVersion() string }
	e.Cause = "watch"
	now, isVersioned := t.object.(versioned)
	if isVersioned {
		e.TriggerVersion = now.GetResourceVersion()
	}
	if old, isUpdate := t.old.(versioned); isVersioned && isUpdate && old.GetResourceVersion() == e.TriggerVersion {
		e.Cause = "resync"
	}
	e.TriggerKind, e.TriggerGroup = cmp.Or(t.kind, typeName(t.object)), t.group
	e.TriggerNamespace, e.TriggerName = nameOf(t.object)
}
