// Package story tells what happened to an object, from the trace of a run: each write
// with its author and its fields, the reconcile that made it, what woke that reconcile,
// and what it had read. The command line and the HTML report both show it.
//
// A [Reader] follows the trace once. It rebuilds each object from the diffs (objects.go),
// follows what each watch has yet to bring its process (watches.go), and gathers the
// events of each reconcile (reconcile.go). Only the stories that are asked for are put
// into words (tell.go, lines.go). They say nothing that the trace does not show.
package story

import (
	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// Reader gathers the stories in the trace of one run.
type Reader struct {
	wanted func(trace.Ref) bool

	// caches says that the trace has reads, watches and versions.
	caches, ended bool
	objects       map[trace.Ref]*object
	// order has the objects as they first appeared, and followed those that are wanted.
	order, followed []*object
	watches         watches
	lanes           map[laneKey]*lane
	// about has, for each request, the wanted objects of its name that have woken it.
	about   map[laneKey][]*object
	running map[int64]*reconcile
	// born has the Seq of each process's start.
	born map[string]int64
}

// NewReader returns a Reader that can tell of the wanted objects. It asks once for each.
func NewReader(wanted func(trace.Ref) bool) *Reader {
	return &Reader{
		wanted: wanted, objects: map[trace.Ref]*object{}, born: map[string]int64{},
		lanes: map[laneKey]*lane{}, about: map[laneKey][]*object{}, running: map[int64]*reconcile{},
	}
}

// Observe takes the next event of a written trace, and keeps it.
func (r *Reader) Observe(e *trace.Event) {
	switch in := r.running[e.Reconcile]; {
	case e.Run != nil:
		r.caches = e.Run.Caches
	case e.Type == trace.TypeEnd:
		r.ended = true
	case e.Type == trace.TypeChange && e.Change != nil:
		r.changed(e, in)
	case e.Type == trace.TypeCall && e.Call != nil:
		r.called(e, in)
	case e.Type == trace.TypeWatch && e.Watch != nil:
		r.watches.observe(e)
	case e.Type == trace.TypeEnqueue:
		r.enqueued(e)
	case e.Type == trace.TypeReconcileStart:
		r.started(e)
	case e.Type == trace.TypeManagerStart:
		r.born[e.Actor] = e.Seq
	case e.Type == trace.TypeManagerStop:
		r.stopped(e)
	case in == nil:
	case e.Type == trace.TypeRead && e.Read != nil:
		in.add(act{Event: e, history: r.objects[e.Object].history(), pending: r.watches.pendingOf(e)})
	case e.Type == trace.TypeReconcileEnd:
		in.end = e
		delete(r.running, e.Reconcile)
	}
}

func (r *Reader) changed(e *trace.Event, in *reconcile) {
	o := r.object(e.Object)
	c := o.apply(e)
	if in != nil {
		c.request = in.start.Object
		in.add(act{Event: c.Event})
	}
	r.watches.changed(c)
	o.note(entry{c.Event, in})
}

func (r *Reader) called(e *trace.Event, in *reconcile) {
	if in != nil {
		in.add(act{Event: e})
	}
	if e.Call.Writes() && e.Call.Status/100 != 2 && e.Object.Name != "" {
		r.object(e.Object).note(entry{e, in})
	}
}

// stopped ends all that a process had in its memory.
func (r *Reader) stopped(e *trace.Event) {
	for id, running := range r.running {
		if running.start.Actor == e.Actor {
			running.end = e
			delete(r.running, id)
		}
	}
	for key := range r.lanes {
		if key.actor == e.Actor {
			delete(r.lanes, key)
		}
	}
	r.watches.forget(e.Actor)
	for _, o := range r.followed {
		if o.actors[e.Actor] {
			o.note(entry{Event: e})
		}
	}
}

// Known is an object that the trace tells of.
type Known struct {
	trace.Ref
	// Writes counts the writes of the scenario and of the controllers under test, also those that were refused.
	Writes int
	Wanted bool
}

// Objects returns them all, in the order in which they first appeared.
func (r *Reader) Objects() []Known {
	known := make([]Known, len(r.order))
	for i, o := range r.order {
		known[i] = Known{o.ref, o.writes, o.actors != nil}
	}
	return known
}
