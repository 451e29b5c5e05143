package detect

import (
	"fmt"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// The end of a run may cut off the retry of a conflict. A request is failing
// once it has failed failingAttempts times over failingSpan, or has been left
// failed for failingAge.
const (
	failingAttempts = 3
	failingSpan     = time.Second
	failingAge      = time.Minute
)

// failing finds the requests whose reconciles all fail when the run ends, though
// no fault explains it.
type failing struct {
	findings  *findings
	tracker   *tracker
	disturbed func() (time.Duration, bool)
}

// failures is what a request has done since its last success.
type failures struct {
	count int
	since time.Duration
	// began is the start of the last reconcile that failed.
	began time.Duration
	// wrote says that one of them changed an object, or recorded an Event.
	wrote bool
	// explained says that the last failure is a fault's doing, or has a finding of
	// its own. Explaining is the same for the reconcile under way.
	explained, explaining bool
}

func (f *failing) observe(e *trace.Event, r *request) {
	switch e.Type {
	case trace.TypeCall:
		if gaveUp := e.Call.Status == 0; gaveUp && e.Call.Fault != "" || refusedByRBAC(e) {
			for id, running := range f.tracker.running {
				// A call with a context of its own may be any reconcile's.
				if id == e.Reconcile || e.Reconcile == 0 && running.actor == e.Actor {
					failuresOf(running).explaining = true
				}
			}
		}
	case trace.TypeChange:
		if e.Object.Kind == "Event" && e.Object.Bookkeeping() {
			f.recorded(e)
		}
	case trace.TypeReconcileEnd:
		end := outcome(e)
		if end.Error == "" || r.started == nil {
			r.failures = nil
			return
		}
		state := failuresOf(r)
		if state.count++; state.count == 1 {
			state.since = e.At
		}
		state.began, state.wrote = r.started.At, state.wrote || r.wrote
		state.explained, state.explaining = state.explaining || end.Panic != "", false
	}
}

// recorded takes an Event, which is written after the reconcile that recorded it has ended.
func (f *failing) recorded(e *trace.Event) {
	about, ok := e.Change.New["involvedObject"].(map[string]any)
	if !ok {
		return
	}
	namespace, _ := about["namespace"].(string)
	name, _ := about["name"].(string)
	for controller := range f.tracker.controllers {
		key := requestKey{f.tracker.queueOf(e.Actor, controller), trace.Ref{Namespace: namespace, Name: name}}
		if r := f.tracker.requests.find(key); r != nil && (r.failures != nil || r.started != nil) {
			failuresOf(r).wrote = true
		}
	}
}

func failuresOf(r *request) *failures {
	if r.failures == nil {
		r.failures = &failures{}
	}
	return r.failures
}

func (f *failing) finish(now time.Duration) {
	var until time.Duration
	disturbed := false
	if f.disturbed != nil {
		until, disturbed = f.disturbed()
	}
	for _, r := range f.tracker.live(func(r *request) bool {
		state := r.failures
		switch {
		case state == nil || state.count == 0 || state.explained || disturbed && state.began <= until:
			return false
		case r.lastOutcome().Terminal && state.wrote:
			return false // it has refused the object for good, and said so
		}
		return state.count >= failingAttempts && r.ended.at-state.since >= failingSpan || now-state.since >= failingAge
	}) {
		f.findings.add("failing", r.controller, r.name.String(), func() Finding {
			return Finding{
				Broken: true, Controller: r.controller, AtSeconds: r.failures.since.Seconds(), Evidence: describe(r.lastEnd()),
				Message: fmt.Sprintf("every reconcile of %s by %s has failed since %s, %d in all, and no fault explains the last: %s",
					r.name, r.controller, trace.Clock(r.failures.since), r.failures.count, r.lastOutcome().Error),
			}
		})
	}
}
