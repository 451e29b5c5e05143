package page

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

var done trace.Outcome

func TestWhereTheTimeWent(t *testing.T) {
	type spent = map[state]time.Duration
	for name, c := range map[string]struct {
		script *script
		want   spent
	}{
		"nothing happens": {new(script), spent{idle: 100 * sec}},
		"a reconcile's parts": {
			new(script).enqueue(0, "a", trace.CauseWatch, 0).reconcile(2*sec, 20*sec, "a", done, call(5*sec, 9*sec, 3*sec)),
			spent{queued: 2 * sec, throttled: 3 * sec, inCall: 4 * sec, working: 11 * sec, idle: 80 * sec},
		},
		"parallel calls count once, and none outlasts its reconcile": {
			new(script).reconcile(0, 10*sec, "a", done, call(0, 6*sec, 0), call(4*sec, 50*sec, 0)),
			spent{inCall: 10 * sec, idle: 90 * sec},
		},
		"a delay, then the wait for a worker": {
			new(script).enqueue(0, "a", trace.CauseBackoff, 10*sec).reconcile(15*sec, 15*sec, "a", done),
			spent{backingOff: 10 * sec, queued: 5 * sec, idle: 85 * sec},
		},
		"a watch event cuts a delay short": {
			new(script).enqueue(0, "a", trace.CauseRequeueAfter, 60*sec).enqueue(10*sec, "a", trace.CauseWatch, 0).reconcile(11*sec, 11*sec, "a", done),
			spent{requeueAfter: 10 * sec, queued: sec, idle: 89 * sec},
		},
		"a later delay does not put off an earlier one": {
			new(script).enqueue(0, "a", trace.CauseBackoff, 10*sec).enqueue(sec, "a", trace.CauseRequeueAfter, 60*sec).reconcile(10*sec, 10*sec, "a", done),
			spent{backingOff: 10 * sec, idle: 90 * sec},
		},
		"an event during a reconcile waits from its end": {
			new(script).reconcile(0, 10*sec, "a", done).enqueue(5*sec, "a", trace.CauseWatch, 0).reconcile(12*sec, 12*sec, "a", done),
			spent{working: 10 * sec, queued: 2 * sec, idle: 88 * sec},
		},
		"the busiest object names the moment": {
			new(script).enqueue(0, "a", trace.CauseRequeueAfter, time.Hour).enqueue(0, "b", trace.CauseBackoff, 30*sec).reconcile(30*sec, 30*sec, "b", done),
			spent{backingOff: 30 * sec, requeueAfter: 70 * sec},
		},
		"a crash empties the queue and cuts off a reconcile": {
			new(script).enqueue(0, "a", trace.CauseRequeueAfter, time.Hour).reconcile(8*sec, 50*sec, "b", done).
				add(10*sec, trace.Event{Type: trace.TypeManagerStop}).add(25*sec, trace.Event{Type: trace.TypeManagerStart}),
			spent{requeueAfter: 8 * sec, working: 2 * sec, down: 15 * sec, idle: 75 * sec},
		},
		"the search for a lost wake-up is no part of the run": {
			new(script).enqueue(90*sec, "a", trace.CauseProbe, 0).reconcile(91*sec, 95*sec, "a", done),
			spent{idle: 90 * sec},
		},
		"converged time does not count": {
			new(script).enqueue(0, "a", trace.CauseRequeueAfter, time.Hour).converged(0, 1).converged(10*sec, 0).converged(30*sec, 1).converged(95*sec, 0),
			spent{requeueAfter: 25 * sec},
		},
	} {
		got := spent{}
		for s, total := range tell(t, c.script.until(100*sec), limitsFor(1)).Time.Spent {
			if total > 0 {
				got[state(s)] = time.Duration(total)
			}
		}
		if !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestRoundsAreCounted(t *testing.T) {
	s := new(script)
	for round := range time.Duration(13) {
		at := round * 121 * sec
		s.enqueue(at, "host", trace.CauseRequeueAfter, 120*sec).reconcile(at+120*sec, at+121*sec, "host", done)
	}
	s.enqueue(0, "other", trace.CauseRequeueAfter, time.Hour).converged(13*121*sec+sec, 1)
	got := tell(t, s.until(time.Hour), limitsFor(1)).Time
	if want := (waits{requeueAfter, 13, seconds(120 * sec)}); got.Waits != want || !got.Judged {
		t.Errorf("got %+v, judged %t; want %+v", got.Waits, got.Judged, want)
	}
	if c := got.Controllers[0]; c.Objects != 2 || c.Spent[requeueAfter] != 13*120+13*121+1 || c.Spent[working] != 13 {
		t.Errorf("the controller's time is %+v", c)
	}
}

func TestAReconcileHasItsLines(t *testing.T) {
	file := new(script).enqueue(0, "a", trace.CauseBackoff, sec).reconcile(sec, 4*sec, "a", trace.Outcome{Error: "boom"},
		call(2*sec, 3*sec, sec),
		trace.Event{At: 3 * sec, Type: trace.TypeChange, Object: trace.Ref{Kind: "Pod", Name: "p"}, Change: &trace.Change{Op: "updated", Diff: map[string]any{"a": "<b>"}}},
		trace.Event{At: 3 * sec, Type: trace.TypeLog, Level: "info", Message: strings.Repeat("é", longestText)},
	).until(time.Minute)
	r := tell(t, file, limitsFor(1)).Lanes[0].Reconciles[0]
	want := []line{
		{0, "trigger", "backoff, after 1s", ""},
		{seconds(2 * sec), "call", "dns Put: 200 after 1s, throttled for 1s before", ""},
		{seconds(3 * sec), "change", "updated Pod p", `{"a":"<b>"}`},
	}
	if len(r.Lines) != 4 || !slices.Equal(r.Lines[:3], want) || r.Result != "error: boom" || !r.Failed || !r.Wrote {
		t.Fatalf("got %+v", r)
	}
	if log := r.Lines[3].Text; !utf8.ValidString(log) || len(log) > longestText+50 || !strings.Contains(log, "[cut") {
		t.Errorf("a long log became %d bytes, ending in %q", len(log), log[len(log)-50:])
	}
}

// busy has four events for each of n reconciles, one a second, over 2,000 objects.
func busy(n int) []byte {
	s := new(script)
	for i := range n {
		at, name := time.Duration(i)*sec, fmt.Sprint("w-", i%2000)
		s.enqueue(at, name, trace.CauseWatch, 0).reconcile(at, at+sec/2, name, done, call(at, at+sec/2, 0))
		s.add(at, trace.Event{Type: trace.TypeSample, Name: "ready", Value: float64(i % 97)})
	}
	return s.until(time.Duration(n) * sec)
}

func TestWhatIsLeftOutIsSaidAndStillCounted(t *testing.T) {
	s := tell(t, busy(100), limits{reconciles: 40, detail: 500, points: 30, marks: 1})
	if len(s.Lanes) != 40 || len(s.Measures["ready"]) > 30 || len(s.Time.Strip) > 30 {
		t.Errorf("%d lanes, %d points, %d spans", len(s.Lanes), len(s.Measures["ready"]), len(s.Time.Strip))
	}
	if got := time.Duration(s.Time.Spent[inCall]); got != 50*sec {
		t.Errorf("%v in calls, want 50s", got)
	}
	if last := s.Lanes[39].Reconciles[0]; last.LeftOut != 2 || last.Lines != nil {
		t.Errorf("the last reconcile is %+v", last)
	}
	for _, want := range []string{"stops at 40s: 60 later reconciles", "60 objects have no row", "logs of the later reconciles", "thinned"} {
		if notes := strings.Join(s.Notes, " "); !strings.Contains(notes, want) {
			t.Errorf("no %q in %q", want, notes)
		}
	}
	if notes := tell(t, busy(100), limitsFor(1)).Notes; len(notes) > 0 {
		t.Errorf("a small run has the notes %q", notes)
	}
}

func TestFaultsOutliveSteps(t *testing.T) {
	s := new(script).add(sec, trace.Event{Type: trace.TypeStep}).add(2*sec, trace.Event{Type: trace.TypeFault, Delay: sec, Message: "503"})
	limit := limitsFor(1)
	limit.marks = 1
	got := tell(t, s.until(time.Minute), limit)
	if want := []mark{{seconds(2 * sec), seconds(3 * sec), "fault", "503"}}; !slices.Equal(got.Marks, want) || len(got.Notes) != 1 {
		t.Errorf("got %v with the notes %q", got.Marks, got.Notes)
	}
}
