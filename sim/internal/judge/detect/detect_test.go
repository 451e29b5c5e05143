package detect

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

func TestStuckDeletion(t *testing.T) {
	held := func(finalizers ...any) map[string]any {
		return map[string]any{"metadata": map[string]any{"deletionTimestamp": "2026-01-01T00:00:00Z", "finalizers": finalizers}}
	}
	runCases(t, map[string]detectorCase{
		"held to the end, with an owner that waits for it": {func(s *stream) {
			s.edit(trace.ScenarioActor, a, held("shop/clean-up"))
			s.edit(trace.ScenarioActor, b, held("shop/clean-up"))
			s.edit(trace.ScenarioActor, widget("owner"), held("foregroundDeletion"))
			s.now = time.Hour + 3*time.Millisecond
		}, []string{"stuck-deletion: Widget shop/a was deleted at 3ms, and 1h later is still held by the finalizer shop/clean-up (2 objects in all)"}},
		"quiet: slow, but done": {play: func(s *stream) {
			s.edit(trace.ScenarioActor, a, held("shop/clean-up"))
			s.now += time.Hour
			s.edit(manager, a, nil)
		}},
		"quiet: deleted just before the end": {play: func(s *stream) {
			s.edit(trace.ScenarioActor, a, held("shop/clean-up"))
			s.now += time.Minute
		}},
	})
}

func TestStarvedQueue(t *testing.T) {
	runCases(t, map[string]detectorCase{
		"behind a poll": {func(s *stream) {
			w := s.start("widgets", a)
			s.watch("widgets", b, b)
			s.watch("widgets", widget("c"), widget("c"))
			s.now += 5 * time.Minute
			w.end(ok)
			s.start("widgets", b).end(ok)
			s.start("widgets", widget("c")).end(ok)
		}, []string{"starved-queue: shop/b waited 5m for a worker of widgets, while the reconcile of shop/a held one for 5m; return RequeueAfter instead of waiting inside Reconcile (2 objects in all)"}},
		"behind one that never ends": {func(s *stream) {
			s.start("widgets", a)
			s.watch("widgets", b, b)
			s.now += time.Hour
		}, []string{"starved-queue: waited 1h"}},
		"quiet: a backlog, beside one long reconcile": {play: func(s *stream) {
			long := s.start("widgets", a)
			for i := range 1000 {
				s.watch("widgets", widget(i), widget(i))
			}
			for i := range 1000 {
				w := s.start("widgets", widget(i))
				s.now += time.Second
				w.end(ok)
				if i == 500 {
					long.end(ok)
				}
			}
		}},
		"quiet: only its own next turn, a later timer and another controller wait": {play: func(s *stream) {
			w := s.start("widgets", a)
			s.watch("widgets", a, a)
			s.watch("gadgets", b, b)
			s.enqueue("widgets", b, trace.CauseRequeueAfter, trace.Ref{}, 5*time.Minute)
			s.now += 5 * time.Minute
			w.end(ok)
			s.start("widgets", a).end(ok)
			s.start("widgets", b).end(ok)
			s.start("gadgets", b).end(ok)
		}},
	})
}

func TestForbidden(t *testing.T) {
	refuse := func(s *stream, message string) {
		s.emit(trace.Event{Type: trace.TypeCall, Actor: manager, Object: a, Call: &trace.Call{Operation: "get", Status: 403, Error: message}})
	}
	rbac := func(verb, resource, group string) string {
		return fmt.Sprintf(`x is forbidden: User "system:serviceaccount:a:b" cannot %s resource %q in API group %q at the cluster scope`, verb, resource, group)
	}
	const finalizers = "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on"
	runCases(t, map[string]detectorCase{
		"one rule for each resource": {func(s *stream) {
			for range 3 {
				refuse(s, rbac("watch", "secrets", ""))
				refuse(s, rbac("list", "secrets", ""))
			}
			refuse(s, rbac("patch", "deployments/status", "apps"))
		}, []string{
			`forbidden: refused 6 calls; add the rule {apiGroups: [""], resources: [secrets], verbs: [list, watch]}`,
			`forbidden: refused 1 call; add the rule {apiGroups: ["apps"], resources: [deployments/status], verbs: [patch]}`,
		}},
		"an owner's finalizers": {func(s *stream) { refuse(s, finalizers) }, []string{"forbidden: add update on the finalizers subresource"}},
		"quiet: no rule would help": {play: func(s *stream) {
			refuse(s, `pods "a" is forbidden: unable to create new content in namespace shop because it is being terminated`)
			refuse(s, "cannot set blockOwnerDeletion in this case because cannot find RESTMapping for APIVersion v1 Kind X")
		}},
	})
}

func TestLostWakeup(t *testing.T) {
	probed := func(last trace.Outcome, before func(*stream), write func(*stream) map[string]any) func(*stream) {
		return func(s *stream) {
			s.start("widgets", a).write(a, s.heartbeat()).end(last)
			s.now += time.Hour
			before(s)
			s.enqueue("widgets", a, trace.CauseProbe, trace.Ref{}, 0)
			s.start("widgets", a).write(a, write(s)).end(trace.Outcome{Error: "boom", Panic: "not of the run proper"})
		}
	}
	nothing, ready := func(*stream) {}, func(*stream) map[string]any { return status("ready", true) }
	runCases(t, map[string]detectorCase{
		"work was left":              {probed(ok, nothing, ready), []string{"lost-wakeup: one extra reconcile changed status.ready, status.seen of Widget shop/a"}},
		"quiet: only a time changes": {play: probed(ok, nothing, (*stream).heartbeat)},
		"quiet: it had given up":     {play: probed(trace.Outcome{Error: "no", Terminal: true}, nothing, ready)},
		"quiet: it was queued":       {play: probed(ok, func(s *stream) { s.watch("widgets", a, b) }, ready)},
	})
}

func TestFindingsAreBounded(t *testing.T) {
	want := slices.Repeat([]string{"panic: widgets panicked on shop/0: boom (100 objects in all)"}, maxPerKind)
	want[maxPerKind-1] += " (further findings of this kind are left out)"
	runCases(t, map[string]detectorCase{"one for each stack": {func(s *stream) {
		for line := range 50 {
			for i := range 100 {
				s.start("widgets", widget(i)).end(trace.Outcome{Error: "panic: boom", Panic: fmt.Sprintf("Reconcile (widget.go:%d)", line)})
			}
		}
	}, want}})
}

func TestMemoryForgetsWhatGoesUnused(t *testing.T) {
	var m memory[int, int]
	*m.get(-1) = 7
	for i := range 2*maxRemembered + 1 {
		m.get(i)
		m.find(-1)
	}
	if size := len(m.young) + len(m.old); size > 2*maxRemembered || m.find(0) != nil || *m.get(-1) != 7 {
		t.Errorf("%d entries; unused entry %v; used entry %v", size, m.find(0), *m.get(-1))
	}
}
