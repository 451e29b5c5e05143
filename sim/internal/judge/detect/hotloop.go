package detect

import (
	"fmt"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

const (
	hotLoopKind = "hot-loop"
	// loopRounds rewrites are a loop if they change only times, or have not
	// stopped when the run does. Fewer may be the phases of one piece of work.
	loopRounds = 20
	// endlessRounds are a loop whatever they change.
	endlessRounds = 1000
	// noRest is a RequeueAfter too short to be called a timer.
	noRest = 10 * time.Millisecond
	// echoTime is far longer than a watch event takes, and far shorter than any resync period.
	echoTime = 200 * time.Millisecond
)

// hotLoop finds reconciles that keep themselves going. A reconcile that a timer
// or the scenario caused begins a chain, and one that a reconcile's write caused
// continues that one's. A loop is a chain that rewrites an object again and
// again, and meanwhile reaches no new one.
type hotLoop struct {
	findings *findings
	tracker  *tracker
	// suspects have been rewritten loopRounds times, in that order.
	suspects []*rewrites
}

// chain is one unbroken line of cause and effect.
type chain struct {
	began time.Duration
	// reach is the number of objects that it has written.
	reach int
	// reached holds the last of them, which other chains may write in between.
	reached [4]*objectLoop
}

// link is a place in a chain.
type link struct {
	*chain
	depth int
}

type requestLoop struct {
	// current is the place of the last reconcile, and next that of the write which asks for another.
	current, next link
	// outside is set if the scenario, too, asks for the next reconcile.
	outside bool
	// restless counts the reconciles running that asked to be called again at once.
	restless int
}

type objectLoop struct {
	link
	reach     int
	reconcile int64
	written   time.Duration
	// rounds counts the reconciles that have written the object since the chain's reach last grew.
	rounds int
	since  time.Duration
	// rewrites is set from the round on in which a loop becomes likely.
	rewrites *rewrites
}

type rewrites struct {
	controller   string
	rounds, idle int
	since        time.Duration
	last         *trace.Event
	recent       trace.Recent
	reported     bool
}

func newHotLoop(f *findings, t *tracker) *hotLoop { return &hotLoop{findings: f, tracker: t} }

func (h *hotLoop) observe(e *trace.Event, r *request) {
	switch e.Type {
	case trace.TypeEnqueue:
		if e.Cause == trace.CauseWatch || e.Cause == trace.CauseResync && h.isEcho(e) {
			h.triggered(e, &r.loop)
		}
	case trace.TypeReconcileStart:
		r.loop = requestLoop{current: placeOf(r, e.At), restless: r.loop.restless}
	case trace.TypeReconcileEnd:
		h.ended(e, r)
	case trace.TypeChange:
		if r != nil && !e.Object.Bookkeeping() {
			h.wrote(e, r, &h.tracker.objects.get(e.Object).loop)
		}
	case trace.TypeManagerStop:
		h.finish(e.At)
	}
}

// isEcho reports whether a resync is really the watch event of a write. A controller that puts
// the reply into its own cache has that version already, so the event looks like no change.
func (h *hotLoop) isEcho(e *trace.Event) bool {
	o := h.tracker.objects.find(e.Trigger)
	return o != nil && !o.byScenario && o.loop.chain != nil && e.At-o.loop.written <= echoTime
}

func (h *hotLoop) triggered(e *trace.Event, loop *requestLoop) {
	o := h.tracker.objects.find(e.Trigger)
	switch {
	case o == nil || e.Delay > noRest:
	case o.byScenario:
		loop.outside = true
	case o.writer != nil && o.writer.life == h.tracker.lives[o.writer.actor] && (loop.next.chain == nil || o.loop.depth > loop.next.depth):
		loop.next = o.loop.link
	}
}

// placeOf says which chain a reconcile that starts now belongs to.
func placeOf(r *request, now time.Duration) link {
	last := r.lastOutcome()
	switch {
	case r.loop.outside, last.RequeueAfter > noRest && now >= r.ended.at+last.RequeueAfter:
	case r.loop.next.chain != nil:
		return link{r.loop.next.chain, r.loop.next.depth + 1}
	case last.Error != "" && r.loop.current.chain != nil && now-r.ended.at < time.Second:
		// The quick retry after a conflict is part of the same round.
		return r.loop.current
	}
	return link{chain: &chain{began: now}}
}

func (h *hotLoop) wrote(e *trace.Event, r *request, o *objectLoop) {
	at := r.loop.current
	if o.chain != at.chain && !slices.Contains(at.reached[:], o) {
		at.reached[at.reach%len(at.reached)] = o
		at.reach++
	}
	if o.chain != at.chain || o.reach != at.reach {
		*o = objectLoop{reach: at.reach, since: e.At}
	}
	again := o.reconcile == r.started.Reconcile
	o.link, o.reconcile, o.written = at, r.started.Reconcile, e.At
	// A loop of failures is backoff-bypassed's to report.
	if again || r.backoff != nil && r.backoff.failures > 1 {
		return
	}
	if o.rounds++; o.rounds < loopRounds/2 {
		return
	}
	if o.rewrites == nil {
		o.rewrites = &rewrites{since: o.since, idle: o.rounds - 1, recent: trace.NewRecent(evidenceEvents / 2)}
	}
	w := o.rewrites
	if w.reported {
		return
	}
	w.controller, w.rounds, w.last = r.controller, o.rounds, e
	w.recent.Add(e)
	if w.idle++; !onlyTimes(editsOf(e.Change)) {
		w.idle = 0
	}
	if w.idle >= loopRounds || w.rounds >= endlessRounds {
		h.report(w)
	} else if w.rounds == loopRounds {
		h.suspects = append(h.suspects, w)
		if len(h.suspects)%1024 == 0 {
			h.suspects = slices.DeleteFunc(h.suspects, func(w *rewrites) bool { return w.reported || !w.goesOn(e.At) })
		}
	}
}

// goesOn reports whether the next round is not yet overdue.
func (w *rewrites) goesOn(now time.Duration) bool {
	return now-w.last.At <= max(time.Second, 4*(w.last.At-w.since)/time.Duration(w.rounds))
}

func (h *hotLoop) report(w *rewrites) {
	w.reported = true
	ref := w.last.Object
	h.findings.add(hotLoopKind, w.controller+" "+ref.GroupKind().String(), ref.String(), func() Finding {
		what := "deletes and creates " + ref.String()
		if edits := editsOf(w.last.Change); len(edits) > 0 {
			what = fmt.Sprintf("changes %s of %s", paths(edits), ref)
		}
		return Finding{
			Broken: true, Controller: w.controller, AtSeconds: w.since.Seconds(), Evidence: describe(w.recent.Events()...),
			Message: fmt.Sprintf("%s %s on every reconcile, and each write causes the next reconcile: %d rounds in %s with no timer between them",
				w.controller, what, w.rounds, trace.Clock(w.last.At-w.since)),
		}
	})
}

func (h *hotLoop) ended(e *trace.Event, r *request) {
	after := outcome(e).RequeueAfter
	if r.loop.restless++; after <= 0 || after > noRest {
		r.loop.restless = 0
	}
	if r.loop.restless == endlessRounds {
		h.findings.add(hotLoopKind, r.controller+" requeues", r.name.String(), func() Finding {
			return Finding{
				Broken: true, Controller: r.controller, AtSeconds: e.At.Seconds(), Evidence: describe(r.lastEnd(), e),
				Message: fmt.Sprintf("%s asked %d times running to reconcile %s again after %s, which is no rest at all",
					r.controller, endlessRounds, r.name, trace.Clock(after)),
			}
		})
	}
}

func (h *hotLoop) finish(now time.Duration) {
	var looping []string
	for _, w := range h.suspects {
		if !w.reported && w.goesOn(now) {
			h.report(w)
		}
	}
	h.suspects = nil
	for _, g := range h.findings.groups {
		if g.Kind == hotLoopKind || g.Kind == backoffKind {
			looping = append(looping, g.Controller)
		}
	}
	// A chain that makes a new object in every round rewrites none.
	for _, r := range h.tracker.live(func(r *request) bool {
		return r.loop.current.depth >= endlessRounds && r.loop.current.reach >= endlessRounds/2 &&
			(r.started != nil || now-r.ended.at < time.Second) && !slices.Contains(looping, r.controller)
	}) {
		at := r.loop.current
		h.findings.add(hotLoopKind, r.controller+" runs away", r.name.String(), func() Finding {
			return Finding{
				Broken: true, Controller: r.controller, AtSeconds: at.began.Seconds(), Evidence: describe(r.lastEnd(), r.started),
				Message: fmt.Sprintf("%s was still reconciling %s because of its own writes after %d rounds, in which it wrote %d objects",
					r.controller, r.name, at.depth, at.reach),
			}
		})
	}
}
