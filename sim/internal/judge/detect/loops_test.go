package detect

import (
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

var (
	a, b = widget("a"), widget("b")
	ok   = trace.Outcome{}
)

func TestHotLoop(t *testing.T) {
	runCases(t, map[string]detectorCase{
		"500 objects that each write a time are one finding": {func(s *stream) {
			for range 25 {
				for i := range 500 {
					s.round(widget(i), widget(i), s.heartbeat(), ok)
				}
			}
			s.now += time.Hour
		}, []string{"hot-loop: changes status.seen of Widget shop/0 on every reconcile, and each write causes the next reconcile: 20 rounds in 28.5s with no timer between them (500 objects in all)"}},
		"two loops that also write one shared object": {func(s *stream) {
			for range 30 {
				for _, ref := range []trace.Ref{a, b} {
					s.start("widgets", ref).write(ref, s.heartbeat()).write(widget("shared"), s.heartbeat()).end(ok)
					s.watch("widgets", ref, ref)
				}
			}
		}, []string{"hot-loop: (2 objects in all)"}},
		"a long timer does not excuse it": {func(s *stream) {
			for range 30 {
				s.round(a, a, s.heartbeat(), trace.Outcome{RequeueAfter: time.Hour})
			}
		}, []string{"hot-loop: status.seen"}},
		"nor does a write with another context": {func(s *stream) {
			for range 30 {
				w := s.start("widgets", a)
				s.edit(manager, a, s.heartbeat())
				w.end(ok)
				s.watch("widgets", a, a)
			}
		}, []string{"hot-loop: status.seen"}},
		"nor a controller that puts each reply into its cache": {func(s *stream) {
			for range 30 {
				s.start("widgets", a).write(a, s.heartbeat()).end(ok)
				s.enqueue("widgets", a, trace.CauseResync, a, 0)
			}
		}, []string{"hot-loop: status.seen"}},
		"a write at every resync is on a timer": {func(s *stream) {
			for range 30 {
				s.start("widgets", a).write(a, s.heartbeat()).end(ok)
				s.now += time.Second
				s.enqueue("widgets", a, trace.CauseResync, a, 0)
			}
		}, nil},
		"nor a conflict in every round": {func(s *stream) {
			for range 30 {
				s.round(a, a, s.heartbeat(), ok)
				s.now += s.fail(a, 0, a, nil)
			}
		}, []string{"hot-loop: status.seen"}},
		"a counter that is still rising at the end": {func(s *stream) {
			for i := range int64(30) {
				s.round(a, a, status("n", i), ok)
			}
		}, []string{"hot-loop: status.n"}},
		"a counter that only a crash stops": {func(s *stream) {
			for i := range int64(30) {
				s.round(a, a, status("n", i), ok)
			}
			s.emit(trace.Event{Type: trace.TypeManagerStop, Actor: manager})
			s.now += time.Hour
		}, []string{"hot-loop: status.n"}},
		"two controllers that wake each other": {func(s *stream) {
			for i := range int64(30) {
				s.start("widgets", a).write(b, status("n", i)).end(ok)
				s.watch("gadgets", b, b)
				s.start("gadgets", b).write(a, status("n", i)).end(ok)
				s.watch("widgets", a, a)
			}
		}, []string{"hot-loop: gadgets changes status.n", "hot-loop: widgets changes status.n"}},
		"a child that is made and removed in turn": {func(s *stream) {
			for range 30 {
				s.round(a, b, status("n", "x"), ok)
				s.round(a, b, nil, ok)
			}
		}, []string{"hot-loop: deletes and creates Widget shop/b"}},
		"new children without end": {func(s *stream) {
			for i := range 1100 {
				s.round(a, widget(i), status("n", "x"), ok)
			}
		}, []string{"hot-loop: after 1099 rounds, in which it wrote 1100 objects"}},
		"a requeue after a millisecond": {func(s *stream) {
			for range 1100 {
				s.start("widgets", a).end(trace.Outcome{RequeueAfter: time.Millisecond})
				s.now += time.Millisecond
			}
		}, []string{"hot-loop: again after 1ms"}},

		"quiet: a heartbeat on a timer": {play: func(s *stream) {
			for range 2000 {
				s.round(a, a, s.heartbeat(), trace.Outcome{RequeueAfter: time.Second})
				s.start("widgets", a).end(trace.Outcome{RequeueAfter: time.Second})
				s.now += time.Second
			}
		}},
		"quiet: a heartbeat whose watch event and timer meet in a long queue": {play: func(s *stream) {
			for range 2000 {
				s.now += 2 * time.Second
				s.round(a, a, s.heartbeat(), trace.Outcome{RequeueAfter: time.Second})
			}
		}},
		"quiet: keeping up with the scenario's edits": {play: func(s *stream) {
			for i := range int64(2000) {
				s.edit(trace.ScenarioActor, b, status("n", i))
				s.watch("widgets", a, b)
				s.round(a, a, status("seen", i), ok)
			}
		}},
		"quiet: many steps that come to an end": {play: func(s *stream) {
			for i := range int64(300) {
				s.round(a, a, status("page", i), ok)
			}
			s.now += time.Minute
		}},
		"quiet: one child a round, with a time in the parent": {play: func(s *stream) {
			for i := range 2000 {
				s.start("widgets", a).write(widget(i), status("n", "x")).write(a, s.heartbeat()).end(ok)
				s.watch("widgets", a, a)
			}
			s.now += time.Minute
		}},
	})
}

func TestBackoffBypassed(t *testing.T) {
	runCases(t, map[string]detectorCase{
		"new error text each time, which is not also a hot loop": {func(s *stream) {
			for i := range 2000 {
				s.fail(a, i, a, status("error", int64(i)))
			}
		}, []string{"backoff-bypassed: fails on shop/a and changes status.error of Widget shop/a as it does, so the watch retries it before its backoff ends: attempt 12 came after 0s instead of 5.12s",
			"failing: every reconcile of shop/a by widgets has failed since 3ms, 2000 in all"}},
		"only failing: the error is written once": {want: []string{"failing: 101 in all"}, play: func(s *stream) {
			s.edit(trace.ScenarioActor, a, status("error", ""))
			s.fail(a, 0, a, status("error", "down"))
			for i := range 100 {
				s.now += s.fail(a, i+1, a, nil)
			}
		}},
		"only failing: a predicate drops the status event": {want: []string{"failing: 100 in all"}, play: func(s *stream) {
			for i := range 100 {
				s.start("widgets", a).write(a, s.heartbeat()).end(trace.Outcome{Error: "down"})
				s.enqueue("widgets", a, trace.CauseBackoff, trace.Ref{}, time.Second<<min(i, 10))
				s.now += time.Second << min(i, 10)
			}
		}},
		"quiet: somebody else's edits cause the early retries": {play: func(s *stream) {
			for i := range 100 {
				s.fail(a, i, a, nil)
				s.edit(trace.ScenarioActor, a, status("n", int64(i)))
				s.watch("widgets", a, a)
			}
		}},
		"quiet: each attempt gets one child further": {play: func(s *stream) {
			for i := range 100 {
				s.edit(trace.ScenarioActor, widget(i), status("done", false))
				s.fail(a, i, widget(i), status("done", true))
			}
		}},
	})
}

func TestFight(t *testing.T) {
	flips := func(rounds int, pause time.Duration, theirs func(i int64) map[string]any, ours map[string]any) func(*stream) {
		return func(s *stream) {
			for i := range int64(rounds) {
				s.now += pause
				s.edit(trace.ScenarioActor, a, theirs(i))
				s.watch("widgets", a, a)
				s.start("widgets", a).write(a, ours).end(ok)
			}
		}
	}
	always := func(object map[string]any) func(int64) map[string]any {
		return func(int64) map[string]any { return object }
	}
	image := func(name string) map[string]any {
		return status("containers", []any{map[string]any{"name": "app", "image": name}})
	}
	none := map[string]any{}
	runCases(t, map[string]detectorCase{
		"two values": {flips(10, time.Minute, always(status("replicas", int64(5))), status("replicas", int64(2))),
			[]string{"fight: widgets and scenario keep undoing each other's change to status.replicas of Widget shop/a"}},
		"one side varies": {flips(10, time.Minute, func(i int64) map[string]any { return status("replicas", 3+i) }, status("replicas", int64(2))),
			[]string{"fight: status.replicas"}},
		"inside a list":    {flips(10, time.Minute, always(image("x")), image("y")), []string{"fight: status.containers[app].image"}},
		"one side removes": {flips(10, time.Second, always(status("note", "x")), none), []string{"fight: status.note"}},

		"quiet: drift is repaired a few times":     {play: flips(4, time.Minute, always(image("x")), image("y"))},
		"quiet: a request and its acknowledgement": {play: flips(50, 5*time.Minute, always(status("run", "now")), none)},
		"quiet: each writer has a field of its own": {play: func(s *stream) {
			for i := range int64(50) {
				s.edit(trace.ScenarioActor, a, map[string]any{"spec": i % 2, "status": (i + 1) % 2})
				s.watch("widgets", a, a)
				s.start("widgets", a).write(a, map[string]any{"spec": i % 2, "status": i % 2}).end(ok)
			}
		}},
		"quiet: neither writer is the controller": {play: func(s *stream) {
			for range 50 {
				s.edit(trace.ScenarioActor, a, status("ready", false))
				s.edit("kubelet", a, status("ready", true))
			}
		}},
	})
}
