package cluster

import (
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// A written trace tells how far each watch has come. That shows what a process's
// caches lack at any moment, with no look into the process.

// traced is false for a real server, whose watch events and changes arrive in no common order.
func (w *watch) traced() bool {
	config := &w.endpoint.config
	return config.Traced != nil && config.Real == nil && !w.peer.Exempt && !w.watched.Bookkeeping()
}

// traceOpening says that all that has happened so far comes with the reply.
func (w *watch) traceOpening() {
	if w.traced() && !w.gone() {
		w.trace(trace.Watch{Through: w.endpoint.config.Traced.Seq()})
	}
}

// changeIn returns the number that the change behind a watch event is about to get:
// the server tells its watchers first. It is 0 if there is nothing to trace.
func (w *watch) changeIn(event apiserver.WatchEvent) int64 {
	if !w.traced() || event.Last || w.objectOf(event.Frame).Name == "" {
		return 0
	}
	return w.endpoint.config.Traced.Seq() + 1
}

func (w *watch) traceDelivery(change int64) {
	if change > 0 && !w.gone() {
		w.trace(trace.Watch{Through: change})
	}
}

// traceClosing is for a watch that is gone. One that the server ended still owes its
// process the changes from then on, and one that the process has replaced is not missed.
func (w *watch) traceClosing() {
	if !w.traced() || w.ended || w.peer.Dead() {
		return
	}
	for _, other := range w.endpoint.watches {
		if other.peer == w.peer && other.watched == w.watched && other.selectors() == w.selectors() && !other.gone() {
			return
		}
	}
	w.trace(trace.Watch{Closed: true})
}

func (w *watch) selectors() trace.Selectors {
	return trace.Selectors{Labels: w.request.Query.Get("labelSelector"), Fields: w.request.Query.Get("fieldSelector")}
}

func (w *watch) trace(state trace.Watch) {
	state.Selectors = w.selectors()
	w.endpoint.config.Traced.Note(&trace.Event{Type: trace.TypeWatch, Actor: w.peer.Actor, Object: w.watched, Watch: &state})
}
