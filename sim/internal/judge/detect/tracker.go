package detect

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// tracker follows what several detectors need: the state of each request, and
// who last wrote each object.
type tracker struct {
	requests memory[requestKey, request]
	objects  memory[trace.Ref, object]
	running  map[int64]*request
	queues   copies[queue]
	// lives counts each replica's stops, since a new manager has new queues.
	lives       map[string]int
	controllers map[string]bool
	// inReaction says that the scenario's latest verb was a reaction's.
	inReaction bool
	// scripted is when the scenario last did something.
	scripted time.Duration
}

// queue names the work queue of one controller in one life of a manager.
type queue struct {
	actor      string
	life       int
	controller string
}

// requestKey has the tracker's one copy of its queue.
type requestKey struct {
	*queue
	name trace.Ref
}

// request is one entry of a work queue. Each detector has a part of its own.
type request struct {
	requestKey
	// waiting is the earliest enqueue that no reconcile has served yet.
	waiting *trace.Event
	// started is the start of the reconcile under way, and ended the last end.
	started *trace.Event
	ended   ending

	// timed says that a timer asked for the reconcile under way.
	timed bool
	// wrote says that it has changed an object.
	wrote bool
	// prompted is when a change by the scenario last woke it.
	prompted time.Duration

	failures *failures
	loop     requestLoop
	// backoff is nil for a request at rest.
	backoff *requestBackoff
	probe   probeState
}

// ending is the little that tells the end of one of a request's reconciles from
// the next. Each request keeps one, and the event is many times larger.
type ending struct {
	seq, reconcile int64
	at             time.Duration
	// outcome is nil for a plain success.
	outcome *trace.Outcome
}

// lastEnd returns the end of the last reconcile, or nil if there was none.
func (r *request) lastEnd() *trace.Event {
	if r.ended.reconcile == 0 {
		return nil
	}
	return &trace.Event{
		Seq: r.ended.seq, At: r.ended.at, Type: trace.TypeReconcileEnd, Actor: r.actor, Controller: r.controller,
		Reconcile: r.ended.reconcile, Object: r.name, Outcome: new(r.lastOutcome()),
	}
}

func (r *request) lastOutcome() trace.Outcome { return ptr.Deref(r.ended.outcome, trace.Outcome{}) }

// object is what is known of the last write to an object.
type object struct {
	// writer is nil unless a reconcile wrote it.
	writer     *request
	byScenario bool
	updated    bool

	loop    objectLoop
	contest contest
}

func newTracker() *tracker {
	return &tracker{queues: copies[queue]{}, running: map[int64]*request{}, lives: map[string]int{}, controllers: map[string]bool{}}
}

// queueOf returns a controller's queue in the present life of its manager.
func (t *tracker) queueOf(actor, controller string) *queue {
	return t.queues.of(queue{actor, t.lives[actor], controller})
}

// requestOf returns the request that an event belongs to, or nil.
func (t *tracker) requestOf(e *trace.Event) *request {
	switch e.Type {
	case trace.TypeEnqueue, trace.TypeReconcileStart, trace.TypeReconcileEnd:
		key := requestKey{t.queueOf(e.Actor, e.Controller), e.Object}
		r := t.requests.get(key)
		r.requestKey = key
		return r
	case trace.TypeChange:
		if e.Reconcile != 0 || !e.ByManager() || e.Object.Bookkeeping() {
			return t.running[e.Reconcile]
		}
		return t.guessWriter(e)
	default:
		return nil
	}
}

// guessWriter serves a reconciler that writes with a context other than the one it was given.
func (t *tracker) guessWriter(e *trace.Event) *request {
	var named, only *request
	nameMatches, candidates := 0, 0
	for _, r := range t.running {
		if r.actor != e.Actor {
			continue
		}
		only, candidates = r, candidates+1
		if r.name == nameOf(e.Object) {
			named, nameMatches = r, nameMatches+1
		}
	}
	switch {
	case nameMatches == 1:
		return named
	case candidates == 1:
		return only
	default:
		return nil
	}
}

func (t *tracker) observe(e *trace.Event, r *request) {
	switch e.Type {
	case trace.TypeEnqueue:
		if r.waiting == nil || dueAt(e) < dueAt(r.waiting) {
			r.waiting = e
		}
		if o := t.objects.find(e.Trigger); e.Cause == trace.CauseWatch && o != nil && o.byScenario {
			r.prompted = e.At
		}
	case trace.TypeStep:
		t.inReaction, t.scripted = e.ByReaction(), e.At
	case trace.TypeReconcileStart:
		r.timed = r.waiting != nil && r.waiting.Cause != trace.CauseWatch && r.waiting.Cause != trace.CauseBackoff
		r.waiting, r.started, r.wrote = nil, e, false
		t.controllers[e.Controller] = true
		t.running[e.Reconcile] = r
	case trace.TypeReconcileEnd:
		r.started, r.ended = nil, ending{seq: e.Seq, reconcile: e.Reconcile, at: e.At}
		if outcome(e) != (trace.Outcome{}) {
			r.ended.outcome = e.Outcome
		}
		delete(t.running, e.Reconcile)
	case trace.TypeChange:
		if r != nil {
			r.wrote = true
		} else if e.Actor == trace.ScenarioActor {
			t.scripted = e.At // a test that drives the cluster makes no steps
		}
		if !e.Object.Bookkeeping() {
			o := t.objects.get(e.Object)
			o.writer, o.byScenario, o.updated = r, e.Actor == trace.ScenarioActor, e.Change.Op == "updated"
		}
	case trace.TypeManagerStop:
		t.lives[e.Actor]++
		for id, r := range t.running {
			if r.actor == e.Actor {
				delete(t.running, id)
			}
		}
	}
}

// live returns the chosen requests of the managers that have not stopped, in a fixed order.
func (t *tracker) live(chosen func(*request) bool) []*request {
	var list []*request
	for r := range t.requests.values() {
		if r.life == t.lives[r.actor] && chosen(r) {
			list = append(list, r)
		}
	}
	slices.SortFunc(list, func(a, b *request) int {
		return cmp.Or(cmp.Compare(a.actor, b.actor), cmp.Compare(a.controller, b.controller),
			cmp.Compare(a.name.Namespace, b.name.Namespace), cmp.Compare(a.name.Name, b.name.Name))
	})
	return list
}

func dueAt(enqueue *trace.Event) time.Duration { return enqueue.At + enqueue.Delay }

// nameOf returns the request that is named after an object.
func nameOf(object trace.Ref) trace.Ref {
	return trace.Ref{Namespace: object.Namespace, Name: object.Name}
}

// outcome returns how a reconcile ended.
func outcome(end *trace.Event) trace.Outcome { return ptr.Deref(end.Outcome, trace.Outcome{}) }
