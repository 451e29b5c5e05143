//go:build ctrlsim_bridge

package bridge

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

// A controller is one of controller-runtime's, or a work queue that belongs to none.
type controller struct {
	name    string
	started bool
	add     func(item any)
	// reconciled has each request that was ever reconciled, oldest first.
	reconciled []*request
	requests   map[any]*request
}

type request struct {
	item            any
	namespace, name string
	// due is the time of its last delayed enqueue.
	due     time.Time
	known   bool
	current *reconcile
}

type reconcile struct {
	id        int64
	goroutine uint64
	// outer is the reconcile that its goroutine belonged to before.
	outer   int64
	of      *controller
	request *request
	// These say how a plain queue's worker has put its item back.
	backedOff    bool
	requeueAfter time.Duration
}

var (
	controllers []*controller
	// byIdentity has controller-runtime's controllers, by their pointers.
	byIdentity    = map[any]*controller{}
	running       = map[int64]*reconcile{}
	lastReconcile int64
)

func newController(name string, add func(any)) *controller {
	c := &controller{name: name, add: add, requests: map[any]*request{}}
	for n := 2; slices.ContainsFunc(controllers, func(other *controller) bool { return other.name == c.name }); n++ {
		c.name = name + "#" + strconv.Itoa(n)
	}
	controllers = append(controllers, c)
	return c
}

func listControllers() []wire.Controller {
	var list []wire.Controller
	for _, c := range controllers {
		list = append(list, wire.Controller{Name: c.name, Started: c.started, Optional: !slices.Contains(slices.Collect(maps.Values(byIdentity)), c)})
	}
	return list
}

func (c *controller) request(item any) *request {
	r := c.requests[item]
	if r == nil {
		r = &request{item: item}
		r.namespace, r.name = nameOf(item)
		c.requests[item] = r
	}
	return r
}

func (c *controller) event(kind string, r *request) *wire.Event {
	return &wire.Event{Type: kind, Controller: c.name, Namespace: r.namespace, Name: r.name}
}

func observe(e *wire.Event) { send(wire.Message{Kind: wire.Observed, Event: e}) }

func currentReconcile() *reconcile {
	g, _ := runtime.CtrlsimHere()
	return running[g.Inherited]
}

func (c *controller) begin(item any) *reconcile {
	g, goroutine := runtime.CtrlsimHere()
	lastReconcile++
	r := &reconcile{id: lastReconcile, goroutine: goroutine, outer: g.Inherited, of: c, request: c.request(item)}
	g.Inherited, running[r.id], r.request.current = r.id, r, r
	if !r.request.known && isKey(item) {
		r.request.known, c.reconciled = true, append(c.reconciled, r.request)
	}
	e := c.event(wire.EventReconcileStart, r.request)
	e.Reconcile = r.id
	observe(e)
	return r
}

// end reports the outcome, or else the panic that the caller is in.
func (r *reconcile) end(outcome wire.Event) {
	if value, panicking := runtime.CtrlsimPanic(); panicking {
		outcome = panicEvent(value)
	}
	outcome.Type, outcome.Controller, outcome.Reconcile = wire.EventReconcileEnd, r.of.name, r.id
	outcome.Namespace, outcome.Name = r.request.namespace, r.request.name
	observe(&outcome)
	delete(running, r.id)
	if g, _ := runtime.CtrlsimHere(); g.Inherited == r.id {
		g.Inherited = r.outer
	}
	if r.request.current = nil; !r.request.known {
		delete(r.of.requests, r.request.item)
	}
}

func panicEvent(value any) wire.Event {
	return wire.Event{Type: wire.EventPanic, Error: fmt.Sprint("panic: ", value), Panic: strings.Join(framesHere(), "\n")}
}

func probe() {
	for _, c := range controllers {
		// A queue's lock may be held, and the bridge itself must never wait.
		go func() {
			here().probing = true
			for _, r := range c.reconciled {
				if r.current == nil && !r.due.After(time.Now()) {
					c.add(r.item)
				}
			}
		}()
	}
}

// served is deferred around each handler of an HTTP server.
func served() {
	if value, panicking := runtime.CtrlsimPanic(); panicking && value != http.ErrAbortHandler {
		Recovered(value)
	}
}

// Recovered reports a panic that a webhook has just recovered from.
func Recovered(value any) {
	e := panicEvent(value)
	observe(&e)
}

// Controller makes one of controller-runtime's controllers known, if it is not yet.
func Controller(identity any, name string, add func(item any)) {
	if byIdentity[identity] == nil {
		byIdentity[identity] = newController(name, add)
	}
}

// Own says that the queues which the caller makes belong to a controller; nil ends that.
func Own(identity any) { here().owner = byIdentity[identity] }

// Work says that the caller is a controller's worker, about to ask for work.
func Work(identity any) {
	g, c := here(), byIdentity[identity]
	g.owner, g.worker, c.started = c, true, true
}

// Begin reports that the caller is about to call a controller's reconciler.
func Begin(identity, item any) { here().reconciling = byIdentity[identity].begin(item) }

// End reports how the reconciler ended. It must be deferred, to see a panic.
func End(returned bool, err error, terminal, requeue bool, after time.Duration) {
	outcome := wire.Event{Requeue: requeue, RequeueAfter: after}
	if !returned {
		outcome = wire.Event{Error: "the reconciler ended its goroutine"}
	} else if err != nil {
		outcome = wire.Event{Error: cmp.Or(fmt.Sprint(err), "(an error with no text)"), Terminal: terminal}
	}
	here().reconciling.end(outcome)
}
