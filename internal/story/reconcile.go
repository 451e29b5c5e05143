package story

import (
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// The bounds on what is kept of one reconcile.
const (
	keptWakes = 50
	keptActs  = 1000
)

type laneKey struct {
	actor, controller string
	request           trace.Ref
}

// lane is one request in one work queue.
type lane struct {
	// queued has the enqueues since its last reconcile began, and more counts those that had no room.
	queued []wake
	more   int
	// timer is a delay that was still running then. Some queues keep such a one, and others drop it.
	timer *wake
}

// wake is an enqueue, with the change behind its watch event if that is known.
type wake struct {
	*trace.Event
	change *change
	// listed says that the change is older than the process.
	listed bool
}

func (w wake) due() time.Duration { return w.At + w.Delay }

type reconcile struct {
	start *trace.Event
	// end is its end or that of its process, or nil.
	end   *trace.Event
	wakes []wake
	// unseen is what its process's watches had yet to bring when it began, of the kinds whose reads are not traced.
	unseen pending
	acts   []act
	// leftOut counts the wakes and acts that had no room.
	leftOut int
}

// act is a read, a call or a change. A read has the state of the store and of the watches at its moment.
type act struct {
	*trace.Event
	history history
	pending pending
}

func (r *reconcile) add(a act) {
	if len(r.acts) == keptActs {
		r.leftOut++
		return
	}
	r.acts = append(r.acts, a)
}

// requestOf is the same in every process.
func requestOf(e *trace.Event) laneKey { return laneKey{controller: e.Controller, request: e.Object} }

func (r *Reader) lane(e *trace.Event) *lane {
	key := laneKey{e.Actor, e.Controller, e.Object}
	if r.lanes[key] == nil {
		r.lanes[key] = &lane{}
	}
	return r.lanes[key]
}

func (r *Reader) enqueued(e *trace.Event) {
	l, trigger := r.lane(e), r.objects[e.Trigger]
	if key := requestOf(e); trigger != nil && trigger.actors != nil && e.Trigger.Name == e.Object.Name && !slices.Contains(r.about[key], trigger) {
		r.about[key] = append(r.about[key], trigger)
	}
	if len(l.queued) == keptWakes {
		l.more++
		return
	}
	c := trigger.history().behind(e.Version)
	l.queued = append(l.queued, wake{e, c, c != nil && c.Seq < r.born[e.Actor]})
}

func (r *Reader) started(e *trace.Event) {
	l := r.lane(e)
	in := &reconcile{start: e, leftOut: l.more, unseen: r.watches.unwitnessed(e.Actor)}
	in.wakes = l.take(e.At)
	r.running[e.Reconcile] = in

	about := slices.Clone(r.about[requestOf(e)])
	for _, w := range in.wakes {
		if o := r.objects[w.Trigger]; o != nil && !slices.Contains(about, o) {
			about = append(about, o)
		}
	}
	for _, o := range about {
		o.note(entry{e, in})
	}
}

// take returns the enqueues that are due. An older timer counts only if there is none.
func (l *lane) take(now time.Duration) (due []wake) {
	older := l.timer
	if older != nil && older.due() <= now {
		l.timer = nil
	}
	for _, w := range l.queued {
		if w.due() <= now {
			due = append(due, w)
		} else if l.timer == nil || w.due() < l.timer.due() {
			l.timer = &w
		}
	}
	if l.queued, l.more = nil, 0; len(due) == 0 && older != nil && older.due() <= now {
		return []wake{*older}
	}
	return due
}
