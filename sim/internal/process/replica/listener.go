package replica

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// listener takes an informer's notifications for one handler, and passes them
// on when Settle says so. It is also that handler's registration.
type listener struct {
	informer *informer
	handler  toolscache.ResourceEventHandler
	order    chance.Key
	inner    toolscache.ResourceEventHandlerRegistration
	batches  chan []notification
	synced   chan struct{}

	// These are guarded by host.mutex.
	pending []notification
	busy    bool
}

// notification is an add without old, and a delete without new.
type notification struct {
	old, new any
	initial  bool
}

func (i *informer) AddEventHandler(handler toolscache.ResourceEventHandler) (toolscache.ResourceEventHandlerRegistration, error) {
	return i.AddEventHandlerWithOptions(handler, toolscache.HandlerOptions{})
}

func (i *informer) AddEventHandlerWithResyncPeriod(handler toolscache.ResourceEventHandler, period time.Duration) (toolscache.ResourceEventHandlerRegistration, error) {
	return i.AddEventHandlerWithOptions(handler, toolscache.HandlerOptions{ResyncPeriod: &period})
}

func (i *informer) AddEventHandlerWithOptions(handler toolscache.ResourceEventHandler, options toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	l := &listener{
		informer: i,
		handler:  handler,
		order:    i.key.With(i.replica.fingerprint(handler)),
		batches:  make(chan []notification, 1),
		synced:   make(chan struct{}),
	}
	inner, err := i.SharedIndexInformer.AddEventHandlerWithOptions(l, options)
	if err != nil {
		return nil, err
	}
	l.inner = inner
	go l.run()
	h := i.replica.host
	h.mutex.Lock()
	h.unsynced = append(h.unsynced, l)
	h.mutex.Unlock()
	h.kernel.Wake()
	go func() {
		select {
		case <-inner.HasSyncedChecker().Done():
			h.kernel.Wake() // an empty list gives no notification
		case <-i.replica.Peer.Life().Done():
		}
	}()
	return l, nil
}

func (i *informer) RemoveEventHandler(registration toolscache.ResourceEventHandlerRegistration) error {
	if l, ok := registration.(*listener); ok {
		registration = l.inner
	}
	return i.SharedIndexInformer.RemoveEventHandler(registration)
}

// fingerprint tells an informer's handlers apart as far as it can, since the
// order in which they register is chance. Handlers that it cannot tell apart
// still give one trace, unless they share state.
func (r *Replica) fingerprint(handler toolscache.ResourceEventHandler) string {
	text := fmt.Sprintf("%T", handler)
	value := reflect.Indirect(reflect.ValueOf(handler))
	if value.Kind() != reflect.Struct {
		return text
	}
	for _, member := range value.Fields() {
		switch {
		case member.Kind() == reflect.Slice && member.Type().Elem().Kind() == reflect.Interface:
			for _, predicate := range member.Seq2() {
				text += r.identify(predicate)
			}
		case member.Kind() == reflect.Interface && member.Type().PkgPath() != "context":
			text += r.identify(member)
		}
	}
	return text
}

// identify names what an interface holds: a work queue by its controller, and anything else by its type.
func (r *Replica) identify(holder reflect.Value) string {
	if holder.IsNil() {
		return ""
	}
	held := holder.Elem()
	if held.Type() == reflect.TypeFor[*priorityQueue]() {
		return held.Elem().FieldByName("controller").Elem().FieldByName("name").String()
	}
	return held.Type().String()
}

func (l *listener) OnAdd(object any, initial bool) {
	l.take(notification{new: object, initial: initial})
}
func (l *listener) OnUpdate(old, object any) { l.take(notification{old: old, new: object}) }
func (l *listener) OnDelete(old any)         { l.take(notification{old: old}) }

func (l *listener) HasSynced() bool                          { return isClosed(l.synced) }
func (l *listener) HasSyncedChecker() toolscache.DoneChecker { return l }
func (l *listener) Done() <-chan struct{}                    { return l.synced }
func (l *listener) Name() string                             { return l.informer.name }

func (l *listener) take(n notification) {
	h := l.informer.replica.host
	h.kernel.Progress.Add(1) // a whole list or resync comes within one turn, here and in pass
	h.mutex.Lock()
	if len(l.pending) == 0 {
		h.notified = append(h.notified, l)
	}
	l.pending = append(l.pending, n)
	h.mutex.Unlock()
	h.kernel.Wake()
}

// deliver hands one listener its notifications, and reports whether one was waiting.
func (h *Host) deliver() bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.notified = slices.DeleteFunc(h.notified, func(l *listener) bool { return l.informer.replica.Dead() })
	var next *listener
	for _, l := range h.notified {
		if !l.busy && (next == nil || cmp.Less(l.order, next.order)) {
			next = l
		}
	}
	if next == nil {
		return false
	}
	h.notified = slices.DeleteFunc(h.notified, func(l *listener) bool { return l == next })
	next.batches <- next.pending
	next.pending, next.busy = nil, true
	return true
}

// markSynced reports whether a handler has just seen all of its cache's first list.
func (h *Host) markSynced() bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	before := len(h.unsynced)
	h.unsynced = slices.DeleteFunc(h.unsynced, func(l *listener) bool {
		if l.busy || len(l.pending) > 0 || !l.inner.HasSynced() {
			return l.informer.replica.Dead()
		}
		close(l.synced)
		return true
	})
	return len(h.unsynced) < before
}

func (l *listener) run() {
	r, id := l.informer.replica, stack.ID()
	h := r.host
	defer func() {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		delete(h.senders, id)
	}()
	for {
		select {
		case batch := <-l.batches:
			// A list or a resync comes in the order of a Go map.
			for _, n := range shuffle(batch, func(n notification) chance.Key { return l.informer.key.With(nameOf(n.object())) }) {
				if r.Dead() {
					return
				}
				if err := stack.Guard(func() error { l.pass(id, n); return nil }); err != nil {
					r.exit(err)
					return
				}
			}
			h.mutex.Lock()
			l.busy = false
			h.mutex.Unlock()
			h.kernel.Wake()
		case <-r.Peer.Life().Done():
			return
		}
	}
}

func (l *listener) pass(goroutine int64, n notification) {
	from := sender{cause: trace.CauseWatch, trigger: trace.Ref{Group: l.informer.kind.Group, Kind: l.informer.kind.Kind}}
	from.trigger.Namespace, from.trigger.Name = nameOf(n.object())
	if from.version = version(n.object()); n.old != nil && n.new != nil && version(n.old) == from.version {
		from.cause = trace.CauseResync
	}
	h := l.informer.replica.host
	h.kernel.Progress.Add(1)
	h.mutex.Lock()
	*h.sender(goroutine) = from
	h.handling = append(h.handling, goroutine)
	h.mutex.Unlock()
	defer func() {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.handling = slices.DeleteFunc(h.handling, func(id int64) bool { return id == goroutine })
	}()
	switch {
	case n.old == nil:
		l.handler.OnAdd(n.new, n.initial)
	case n.new == nil:
		l.handler.OnDelete(n.old)
	default:
		l.handler.OnUpdate(n.old, n.new)
	}
}

func (n notification) object() any {
	if n.new != nil {
		return n.new
	}
	return n.old
}

func version(object any) string {
	accessor, err := meta.Accessor(object)
	if err != nil {
		return ""
	}
	return accessor.GetResourceVersion()
}
