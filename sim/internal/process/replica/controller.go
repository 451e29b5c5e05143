package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/process"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

const controllerPackage = "sigs.k8s.io/controller-runtime/pkg/internal/controller"

type (
	rateLimiter = workqueue.TypedRateLimiter[reconcile.Request]
	workQueue   = workqueue.TypedRateLimitingInterface[reconcile.Request]
)

// controller stands between one of controller-runtime's controllers and its reconciler.
type controller struct {
	replica    *Replica
	name       string
	reconciler reconcile.Reconciler
	// fatalPanics says that the controller does not recover from a panic.
	fatalPanics bool
	working     atomic.Bool

	// queue and backoffs are guarded by host.mutex. Backoffs has what the rate
	// limiter last said of a request, until that is traced.
	queue    *queue
	backoffs map[reconcile.Request]time.Duration
	// timers has each request that was ever reconciled, with the time of its last requeue.
	timers map[reconcile.Request]time.Duration
}

// call is one call of a reconciler.
type call struct {
	network.Reconcile
	object trace.Ref
	began  time.Duration
	// mark finds its goroutine among those of stack.All.
	mark     int64
	returned bool
}

func isController(added manager.Runnable) bool {
	t := reflect.TypeOf(added)
	return t != nil && t.Kind() == reflect.Pointer && t.Elem().PkgPath() == controllerPackage
}

// adopt replaces a controller's exported Do and NewQueue fields, and returns its
// name. Its type is internal to controller-runtime, so reflection is the only way in.
func (r *Replica) adopt(added manager.Runnable) (string, error) {
	value := reflect.ValueOf(added).Elem()
	name, hasName := field[string](value, "Name")
	do, hasDo := field[reconcile.Reconciler](value, "Do")
	newQueue, hasQueue := field[func(string, rateLimiter) workQueue](value, "NewQueue")
	recovers, hasRecover := field[*bool](value, "RecoverPanic")
	if _, request, _ := strings.Cut(value.Type().Name(), "["); hasName && !strings.HasSuffix(request, "/pkg/reconcile.Request]") {
		return "", fmt.Errorf("not modelled: controller %q has requests of type %s, and only reconcile.Request can be scheduled",
			*name, strings.TrimSuffix(request, "]"))
	}
	if !hasName || !hasDo || !hasQueue || !hasRecover {
		return "", errors.New("this version of controller-runtime is not supported: its Controller lacks one of the fields Name, Do, NewQueue and RecoverPanic")
	}
	c := &controller{
		replica:     r,
		name:        *name,
		reconciler:  *do,
		fatalPanics: *recovers != nil && !**recovers,
		backoffs:    map[reconcile.Request]time.Duration{},
		timers:      map[reconcile.Request]time.Duration{},
	}
	own := *newQueue
	*do = c
	*newQueue = func(_ string, limiter rateLimiter) workQueue {
		// A named queue keeps metrics, on a ticker that would be most of the cost of idle time.
		return c.wrapQueue(own("", &tracedLimiter{rateLimiter: limiter, controller: c}))
	}

	r.host.mutex.Lock()
	defer r.host.mutex.Unlock()
	for n := 2; slices.ContainsFunc(r.controllers, func(other *controller) bool { return other.name == c.name }); n++ {
		c.name = fmt.Sprintf("%s#%d", *name, n)
	}
	r.controllers = append(r.controllers, c)
	return c.name, nil
}

func field[T any](value reflect.Value, name string) (*T, bool) {
	f := value.FieldByName(name)
	if !f.IsValid() || !f.CanSet() {
		return nil, false
	}
	pointer, ok := f.Addr().Interface().(*T)
	return pointer, ok
}

// Reconcile is what controller-runtime calls in the reconciler's place.
func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (result reconcile.Result, err error) {
	call := &call{Reconcile: network.Reconcile{Controller: c.name}, object: requestRef(request), mark: stack.NewMark()}
	stack.Marked(call.mark, func() { result, err = c.inTurn(ctx, request, call) })
	return result, err
}

// inTurn begins and ends a reconcile in its turn. Ends count too: two workers that wake
// at one moment would otherwise race to requeue.
func (c *controller) inTurn(ctx context.Context, request reconcile.Request, call *call) (result reconcile.Result, err error) {
	r := c.replica
	key := c.name + " " + request.String()
	if !r.Park(key, func() { c.begin(call, request) }) {
		return result, network.ErrKilled
	}
	ctx = r.host.Logs.attach(network.WithCaller(ctx, network.Caller{Peer: r.Peer, Origin: key, Reconcile: &call.Reconcile}), call)

	outcome := &trace.Outcome{Error: "the reconciler ended its goroutine"}
	defer r.Park(key, func() { c.end(call, request, outcome) })
	returned := false
	err = stack.Guard(func() error {
		result, err = c.reconciler.Reconcile(ctx, request)
		returned = true
		return err
	})
	//nolint:staticcheck // Requeue is deprecated, and still honored
	*outcome = trace.Outcome{Requeue: result.Requeue, RequeueAfter: result.RequeueAfter}
	if err != nil {
		*outcome = trace.Outcome{Error: cmp.Or(err.Error(), "(an error with no text)"), Terminal: errors.Is(err, reconcile.TerminalError(nil))}
	}
	if panicked := new(stack.Panic); !returned && errors.As(err, &panicked) {
		outcome.Panic = strings.Join(panicked.Frames, "\n")
		if !c.fatalPanics {
			panic(panicked.Value) // for controller-runtime to recover, count and log
		}
	}
	return result, err
}

func (c *controller) begin(call *call, request reconcile.Request) {
	h := c.replica.host
	call.ID, call.began = c.replica.NumberReconcile(), h.kernel.Now()
	c.replica.running[call] = struct{}{}
	if _, known := c.timers[request]; !known {
		c.timers[request] = 0
	}
	c.replica.emit(&trace.Event{Type: trace.TypeReconcileStart, Controller: c.name, Reconcile: call.ID, Object: call.object})
}

func (c *controller) end(call *call, request reconcile.Request, outcome *trace.Outcome) {
	r := c.replica
	delete(r.running, call)
	call.returned = true
	r.emit(&trace.Event{Type: trace.TypeReconcileEnd, Controller: c.name, Reconcile: call.ID, Object: call.object, Outcome: outcome})
	if outcome.Panic != "" && c.fatalPanics {
		r.Exited(errors.New(outcome.Error))
	}
	r.host.mutex.Lock()
	defer r.host.mutex.Unlock()
	c.queue.ending[request] = true
}

// Running returns the reconciles in progress, oldest first.
func (r *Replica) Running() (running []process.Reconcile) {
	if len(r.running) == 0 {
		return nil
	}
	goroutines := map[int64]stack.Goroutine{}
	for _, g := range stack.All() {
		goroutines[g.Mark] = g
	}
	for _, c := range slices.SortedFunc(maps.Keys(r.running), func(a, b *call) int { return cmp.Compare(a.ID, b.ID) }) {
		g := goroutines[c.mark]
		running = append(running, process.Reconcile{
			Controller: c.Controller, Object: c.object, Began: c.began, Frames: g.Shown(),
			WaitsForTime: c.Calls.Load() > 0 || g.Asleep(), Returned: func() bool { return c.returned },
		})
	}
	return running
}

func requestRef(request reconcile.Request) trace.Ref {
	return trace.Ref{Namespace: request.Namespace, Name: request.Name}
}
