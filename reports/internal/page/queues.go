package page

import (
	"cmp"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// queues follows every work queue of a run.
type queues struct {
	room    limits // what is left of it
	lanes   []*lane
	byKey   map[[3]string]*lane
	running map[int64]*reconcile
	// cut is when the first reconcile began for which the timeline had no room.
	cut                            *seconds
	leftOut, abridged, hiddenLanes int
}

func newQueues(limit limits) *queues {
	return &queues{room: limit, byKey: map[[3]string]*lane{}, running: map[int64]*reconcile{}}
}

func (q *queues) lane(e *trace.Event) *lane {
	key := [3]string{e.Actor, e.Controller, e.Object.String()}
	l := q.byKey[key]
	if l == nil {
		l = &lane{Actor: key[0], Controller: key[1], Object: key[2]}
		q.byKey[key], q.lanes = l, append(q.lanes, l)
	}
	return l
}

func (q *queues) observe(e *trace.Event) {
	at, r := seconds(e.At), q.running[e.Reconcile]
	switch {
	case e.Type == trace.TypeEnqueue:
		q.lane(e).enqueue(e)
	case e.Type == trace.TypeReconcileStart:
		q.start(e)
	case e.Type == trace.TypeManagerStop:
		for _, l := range q.lanes {
			if l.Actor == e.Actor {
				l.stop(at)
			}
		}
	case r == nil:
	case e.Type == trace.TypeReconcileEnd:
		delete(q.running, e.Reconcile)
		if l := q.lane(e); l.running == r {
			outcome := cmp.Or(e.Outcome, &trace.Outcome{})
			r.Failed = outcome.Error != ""
			l.finish(at, resultText(outcome))
			if r.shown && r.Failed {
				q.spendOnResult(r)
			}
		}
	case e.Type == trace.TypeCall && e.Call != nil:
		r.calls = append(r.calls, callSpans(e.Call)...)
		q.note(r, e)
	case e.Type == trace.TypeChange && e.Change != nil:
		r.Wrote = true
		q.note(r, e)
	case e.Type == trace.TypeLog:
		q.note(r, e)
	}
}

func (q *queues) start(e *trace.Event) {
	l, r := q.lane(e), &reconcile{ID: e.Reconcile, From: seconds(e.At), shown: q.room.reconciles > 0}
	q.running[r.ID] = r
	if r.shown {
		q.room.reconciles--
		l.Reconciles = append(l.Reconciles, r)
	} else {
		q.leftOut++
		q.cut = cmp.Or(q.cut, &r.From)
	}
	for _, trigger := range l.triggers {
		q.note(r, trigger)
	}
	r.LeftOut += l.enqueues - len(l.triggers)
	l.start(r)
}

// note adds a line to a reconcile, while the page has room for it.
func (q *queues) note(r *reconcile, e *trace.Event) {
	switch {
	case !r.shown:
	case q.room.detail <= 0:
		r.LeftOut++
		q.abridged++
	default:
		l := lineOf(e)
		q.room.detail -= l.size()
		r.Lines = append(r.Lines, l)
	}
}

// spendOnResult counts an error's text, which can be long, as detail.
func (q *queues) spendOnResult(r *reconcile) {
	if q.room.detail <= 0 {
		r.Result = "error (its text is left out)"
	}
	q.room.detail -= len(r.Result)
}

// timeline gives the lanes up to the cut. One that never reached a worker takes
// the room of a reconcile.
func (q *queues) timeline() []*lane {
	lanes := []*lane{}
	for _, l := range q.lanes {
		if len(l.Reconciles) == 0 {
			if q.room.reconciles <= 0 {
				q.hiddenLanes++
				continue
			}
			q.room.reconciles--
		}
		if q.cut != nil {
			l.Spans = slices.DeleteFunc(l.Spans, func(s span) bool { return s.from >= *q.cut })
		}
		lanes = append(lanes, l)
	}
	return lanes
}
