package detect

import (
	"fmt"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

const (
	// longReconcile is one that holds its worker rather than works.
	longReconcile = 30 * time.Second
	// starvedAfter is how long another request must have waited.
	starvedAfter = time.Minute
)

// starvedQueue finds a request that waited because every worker was held by a
// long reconcile. A backlog that the workers are getting through is not that.
type starvedQueue struct {
	findings *findings
	tracker  *tracker
	queues   map[*queue]*workers
}

type workers struct {
	// moved is when a short reconcile last ended.
	moved time.Duration
	// stall is the last time in which none did, because of a long one.
	stall stall
}

type stall struct {
	from, to   time.Duration
	start, end *trace.Event
}

func newStarvedQueue(f *findings, t *tracker) *starvedQueue {
	return &starvedQueue{f, t, map[*queue]*workers{}}
}

func (s *starvedQueue) observe(e *trace.Event, r *request) {
	switch e.Type {
	case trace.TypeReconcileStart:
		if s.queues[r.queue] == nil {
			s.queues[r.queue] = &workers{}
		}
		s.judge(r, e.At, e)
	case trace.TypeReconcileEnd:
		if r.started != nil && !s.queues[r.queue].held(r.started, e, e.At) {
			s.queues[r.queue].moved = e.At
		}
	case trace.TypeManagerStop:
		s.judgeWaiting(e.At, func(r *request) bool { return r.actor == e.Actor })
	}
}

// held reports whether a reconcile is a long one, and if so notes the stall.
func (w *workers) held(start, end *trace.Event, now time.Duration) bool {
	if now-start.At < longReconcile {
		return false
	}
	if from := max(start.At, w.moved); w.stall.to < now || from < w.stall.from {
		w.stall = stall{from, now, start, end}
	}
	return true
}

// judge looks at the wait of a request, up to its start or the end of the run.
func (s *starvedQueue) judge(r *request, now time.Duration, start *trace.Event) {
	w := s.queues[r.queue]
	if r.waiting == nil || w == nil || w.stall.start == nil {
		return
	}
	ready, stall := max(dueAt(r.waiting), r.ended.at), w.stall
	if now-ready < starvedAfter || stall.to-max(ready, stall.from) < longReconcile {
		return
	}
	s.findings.add("starved-queue", r.controller, r.name.String(), func() Finding {
		return Finding{
			Controller: r.controller, AtSeconds: ready.Seconds(), Evidence: describe(stall.start, r.waiting, stall.end, start),
			Message: fmt.Sprintf("%s waited %s for a worker of %s, while the reconcile of %s held one for %s; "+
				"return RequeueAfter instead of waiting inside Reconcile",
				r.name, trace.Clock(now-ready), r.controller, stall.start.Object, trace.Clock(stall.to-stall.start.At)),
		}
	})
}

func (s *starvedQueue) judgeWaiting(now time.Duration, chosen func(*request) bool) {
	for _, r := range s.tracker.live(func(r *request) bool { return chosen(r) && r.started != nil }) {
		s.queues[r.queue].held(r.started, nil, now)
	}
	for _, r := range s.tracker.live(func(r *request) bool {
		return chosen(r) && r.started == nil && r.waiting != nil && now-dueAt(r.waiting) >= starvedAfter
	}) {
		s.judge(r, now, nil)
	}
}

func (s *starvedQueue) finish(now time.Duration) {
	s.judgeWaiting(now, func(*request) bool { return true })
}
