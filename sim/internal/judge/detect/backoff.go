package detect

import (
	"fmt"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

const (
	backoffKind = "backoff-bypassed"
	// bypasses in one run of failures are a habit. A controller that reports a
	// failure once, in a few writes, causes fewer.
	bypasses = 10
)

// backoffBypassed finds a failing request that is retried early because each
// attempt updates something that its controller watches.
type backoffBypassed struct {
	findings *findings
	tracker  *tracker
}

type requestBackoff struct {
	// failures counts the reconciles running that failed.
	failures int
	// retry is the enqueue that asked for the present backoff.
	retry *trace.Event
	// write is the request's last update, and woken says that a watch came of it.
	write *trace.Event
	woken bool
	// early counts the bypasses, and through names the object that caused them.
	early   int
	through trace.Ref
	since   time.Duration
}

func (b *backoffBypassed) observe(e *trace.Event, r *request) {
	if r == nil {
		return
	}
	switch e.Type {
	case trace.TypeChange:
		if e.Change.Op == "updated" && !e.Object.Bookkeeping() && !backoffOf(r).woken {
			r.backoff.write = e
		}
	case trace.TypeEnqueue:
		b.enqueued(e, r)
	case trace.TypeReconcileStart:
		state := r.backoff
		if state == nil {
			return
		}
		if state.failures > 0 && state.woken && state.retry != nil && e.At < dueAt(state.retry) {
			if state.early++; state.early == bypasses {
				b.report(e, r)
			}
		}
		state.woken, state.retry = false, nil
	case trace.TypeReconcileEnd:
		if outcome(e).Error == "" {
			r.backoff = nil
		} else if backoffOf(r).failures++; r.backoff.failures == 1 {
			r.backoff.since = e.At
		}
	}
}

func backoffOf(r *request) *requestBackoff {
	if r.backoff == nil {
		r.backoff = &requestBackoff{}
	}
	return r.backoff
}

func (b *backoffBypassed) enqueued(e *trace.Event, r *request) {
	if e.Cause == trace.CauseBackoff {
		backoffOf(r).retry = e
	} else if o := b.tracker.objects.find(e.Trigger); e.Cause == trace.CauseWatch && e.Delay == 0 && o != nil && o.writer == r && o.updated {
		state := backoffOf(r)
		state.woken = true
		if state.through != e.Trigger && state.early < bypasses/2 {
			// Updates of one object after another are progress.
			state.through, state.early = e.Trigger, 0
		}
	}
}

func (b *backoffBypassed) report(start *trace.Event, r *request) {
	state := *r.backoff
	b.findings.add(backoffKind, r.controller, r.name.String(), func() Finding {
		what := state.through.String()
		if state.write != nil && state.write.Object == state.through {
			what = paths(editsOf(state.write.Change)) + " of " + what
		}
		return Finding{
			Controller: r.controller, AtSeconds: state.since.Seconds(), Evidence: describe(state.write, r.lastEnd(), state.retry, start),
			Message: fmt.Sprintf("%s fails on %s and changes %s as it does, so the watch retries it before its backoff ends: "+
				"attempt %d came after %s instead of %s",
				r.controller, r.name, what, state.failures+1, trace.Clock(start.At-state.retry.At), trace.Clock(state.retry.Delay)),
		}
	})
}

func (*backoffBypassed) finish(time.Duration) {}
