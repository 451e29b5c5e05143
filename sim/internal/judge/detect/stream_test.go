package detect

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

const manager = "manager-0"

// stream writes the events that the engine would.
type stream struct {
	set        *Set
	now        time.Duration
	seq, calls int64
	stored     map[trace.Ref]map[string]any
}

func newStream() *stream { return &stream{set: New(nil), stored: map[trace.Ref]map[string]any{}} }

func widget(name any) trace.Ref {
	return trace.Ref{Kind: "Widget", Namespace: "shop", Name: fmt.Sprint(name)}
}

func (s *stream) emit(e trace.Event) {
	s.seq++
	e.Seq, e.At = s.seq, s.now
	s.set.Observe(&e)
}

func status(field string, value any) map[string]any {
	return map[string]any{"status": map[string]any{field: value}}
}

func (s *stream) heartbeat() map[string]any {
	return status("seen", time.Unix(0, 0).Add(s.now).UTC().Format(time.RFC3339Nano))
}

// store records a write; nil deletes.
func (s *stream) store(by trace.Event, ref trace.Ref, object map[string]any) {
	s.now += 3 * time.Millisecond
	by.Type, by.Object, by.Change = trace.TypeChange, ref, &trace.Change{Op: "updated", Old: s.stored[ref], New: object}
	if object == nil {
		by.Change.Op = "deleted"
	} else if s.stored[ref] == nil {
		by.Change.Op = "created"
	}
	s.stored[ref] = object
	s.emit(by)
}

func (s *stream) edit(actor string, ref trace.Ref, object map[string]any) {
	s.store(trace.Event{Actor: actor}, ref, object)
}

func (s *stream) enqueue(controller string, ref trace.Ref, cause trace.Cause, trigger trace.Ref, delay time.Duration) {
	s.emit(trace.Event{Type: trace.TypeEnqueue, Actor: manager, Controller: controller, Object: nameOf(ref), Cause: cause, Trigger: trigger, Delay: delay})
}

func (s *stream) watch(controller string, ref, trigger trace.Ref) {
	s.enqueue(controller, ref, trace.CauseWatch, trigger, 0)
}

type work struct {
	*stream
	event trace.Event
}

func (s *stream) start(controller string, ref trace.Ref) work {
	s.calls++
	e := trace.Event{Type: trace.TypeReconcileStart, Actor: manager, Controller: controller, Reconcile: s.calls, Object: nameOf(ref)}
	s.emit(e)
	return work{s, e}
}

func (w work) write(ref trace.Ref, object map[string]any) work {
	w.store(w.event, ref, object)
	return w
}

func (w work) end(outcome trace.Outcome) {
	w.event.Type, w.event.Outcome = trace.TypeReconcileEnd, &outcome
	w.emit(w.event)
	if outcome.RequeueAfter > 0 {
		w.enqueue(w.event.Controller, w.event.Object, trace.CauseRequeueAfter, trace.Ref{}, outcome.RequeueAfter)
	}
}

// round is a reconcile of ref that writes target, whose watch queues ref again.
func (s *stream) round(ref, target trace.Ref, object map[string]any, outcome trace.Outcome) {
	s.start("widgets", ref).write(target, object).end(outcome)
	s.watch("widgets", ref, target)
}

func (s *stream) fail(ref trace.Ref, attempt int, target trace.Ref, object map[string]any) time.Duration {
	w := s.start("widgets", ref)
	if object != nil {
		w.write(target, object)
	}
	w.end(trace.Outcome{Error: "down"})
	backoff := 5 * time.Millisecond << min(attempt, 17)
	s.enqueue("widgets", ref, trace.CauseBackoff, trace.Ref{}, backoff)
	if object != nil {
		s.watch("widgets", ref, target)
	}
	return backoff
}

// detectorCase wants one finding for each entry of want, "kind: part of the message".
type detectorCase struct {
	play func(*stream)
	want []string
}

func runCases(t *testing.T, cases map[string]detectorCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := newStream()
			c.play(s)
			got := s.set.Finish(s.now)
			if len(got) != len(c.want) {
				t.Fatalf("got %d findings, want %d: %+v", len(got), len(c.want), got)
			}
			for i, f := range got {
				kind, part, _ := strings.Cut(c.want[i], ": ")
				if f.Kind != kind || !strings.Contains(f.Message, part) || len(f.Evidence) == 0 {
					t.Errorf("got %+v\nwant %s, with evidence", f, c.want[i])
				}
			}
		})
	}
}
