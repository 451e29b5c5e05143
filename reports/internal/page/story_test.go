package page

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/reports/internal/page/pagetest"
	"github.com/ctrlsim/ctrlsim/sim"
)

const sec = time.Second

var done trace.Outcome

func TestWhereTheTimeWent(t *testing.T) {
	type spent = map[state]time.Duration
	for name, c := range map[string]struct {
		script *pagetest.Script
		want   spent
	}{
		"nothing happens": {new(pagetest.Script), spent{idle: 100 * sec}},
		"a reconcile's parts": {
			new(pagetest.Script).Enqueue(0, "a", trace.CauseWatch, 0).Reconcile(2*sec, 20*sec, "a", done, pagetest.Call(5*sec, 9*sec, 3*sec)),
			spent{queued: 2 * sec, throttled: 3 * sec, inCall: 4 * sec, working: 11 * sec, idle: 80 * sec},
		},
		"parallel calls count once, and none outlasts its reconcile": {
			new(pagetest.Script).Reconcile(0, 10*sec, "a", done, pagetest.Call(0, 6*sec, 0), pagetest.Call(4*sec, 50*sec, 0)),
			spent{inCall: 10 * sec, idle: 90 * sec},
		},
		"a delay, then the wait for a worker": {
			new(pagetest.Script).Enqueue(0, "a", trace.CauseBackoff, 10*sec).Reconcile(15*sec, 15*sec, "a", done),
			spent{backingOff: 10 * sec, queued: 5 * sec, idle: 85 * sec},
		},
		"a watch event cuts a delay short": {
			new(pagetest.Script).Enqueue(0, "a", trace.CauseRequeueAfter, 60*sec).Enqueue(10*sec, "a", trace.CauseWatch, 0).Reconcile(11*sec, 11*sec, "a", done),
			spent{requeueAfter: 10 * sec, queued: sec, idle: 89 * sec},
		},
		"a later delay does not put off an earlier one": {
			new(pagetest.Script).Enqueue(0, "a", trace.CauseBackoff, 10*sec).Enqueue(sec, "a", trace.CauseRequeueAfter, 60*sec).Reconcile(10*sec, 10*sec, "a", done),
			spent{backingOff: 10 * sec, idle: 90 * sec},
		},
		"an event during a reconcile waits from its end": {
			new(pagetest.Script).Reconcile(0, 10*sec, "a", done).Enqueue(5*sec, "a", trace.CauseWatch, 0).Reconcile(12*sec, 12*sec, "a", done),
			spent{working: 10 * sec, queued: 2 * sec, idle: 88 * sec},
		},
		"the busiest object names the moment": {
			new(pagetest.Script).Enqueue(0, "a", trace.CauseRequeueAfter, time.Hour).Enqueue(0, "b", trace.CauseBackoff, 30*sec).Reconcile(30*sec, 30*sec, "b", done),
			spent{backingOff: 30 * sec, requeueAfter: 70 * sec},
		},
		"a crash empties the queue and cuts off a reconcile": {
			new(pagetest.Script).Enqueue(0, "a", trace.CauseRequeueAfter, time.Hour).Reconcile(8*sec, 50*sec, "b", done).
				Add(10*sec, trace.Event{Type: trace.TypeManagerStop}).Add(25*sec, trace.Event{Type: trace.TypeManagerStart}),
			spent{requeueAfter: 8 * sec, working: 2 * sec, down: 15 * sec, idle: 75 * sec},
		},
		"the search for a lost wake-up is no part of the run": {
			new(pagetest.Script).Enqueue(90*sec, "a", trace.CauseProbe, 0).Reconcile(91*sec, 95*sec, "a", done),
			spent{idle: 90 * sec},
		},
		"converged time does not count": {
			new(pagetest.Script).Enqueue(0, "a", trace.CauseRequeueAfter, time.Hour).Converged(0, 1).Converged(10*sec, 0).Converged(30*sec, 1).Converged(95*sec, 0),
			spent{requeueAfter: 25 * sec},
		},
	} {
		got := spent{}
		for s, total := range tell(t, c.script.Until(100*sec), limitsFor(1)).Time.Spent {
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
	s := new(pagetest.Script)
	for round := range time.Duration(13) {
		at := round * 121 * sec
		s.Enqueue(at, "host", trace.CauseRequeueAfter, 120*sec).Reconcile(at+120*sec, at+121*sec, "host", done)
	}
	s.Enqueue(0, "other", trace.CauseRequeueAfter, time.Hour).Converged(13*121*sec+sec, 1)
	got := tell(t, s.Until(time.Hour), limitsFor(1)).Time
	if want := (waits{requeueAfter, 13, seconds(120 * sec)}); got.Waits != want || !got.Judged {
		t.Errorf("got %+v, judged %t; want %+v", got.Waits, got.Judged, want)
	}
	if c := got.Controllers[0]; c.Objects != 2 || c.Spent[requeueAfter] != 13*120+13*121+1 || c.Spent[working] != 13 {
		t.Errorf("the controller's time is %+v", c)
	}
}

func TestAReconcileHasItsLines(t *testing.T) {
	file := new(pagetest.Script).Enqueue(0, "a", trace.CauseBackoff, sec).Reconcile(sec, 4*sec, "a", trace.Outcome{Error: "boom"},
		pagetest.Call(2*sec, 3*sec, sec),
		trace.Event{At: 3 * sec, Type: trace.TypeChange, Object: trace.Ref{Kind: "Pod", Name: "p"}, Change: &trace.Change{Op: "updated", Diff: map[string]any{"a": "<b>"}}},
		trace.Event{At: 3 * sec, Type: trace.TypeLog, Level: "info", Message: strings.Repeat("é", longestText)},
	).Until(time.Minute)
	r := tell(t, file, limitsFor(1)).Lanes[0].Reconciles[0]
	want := []line{
		{0, "trigger", "backoff, after 1s", "", ""},
		{seconds(2 * sec), "call", "dns Put: 200 after 1s, throttled for 1s before", "", ""},
		{seconds(3 * sec), "change", "updated Pod p", `{"a":"<b>"}`, "Pod p"},
	}
	if len(r.Lines) != 4 || !slices.Equal(r.Lines[:3], want) || r.Result != "error: boom" || !r.Failed || !r.Wrote {
		t.Fatalf("got %+v", r)
	}
	if log := r.Lines[3].Text; !utf8.ValidString(log) || len(log) > longestText+50 || !strings.Contains(log, "[cut") {
		t.Errorf("a long log became %d bytes, ending in %q", len(log), log[len(log)-50:])
	}
}

func TestWhatIsLeftOutIsSaidAndStillCounted(t *testing.T) {
	s := tell(t, pagetest.Busy(100), limits{reconciles: 40, detail: 500, points: 30, marks: 1})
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
	if notes := tell(t, pagetest.Busy(100), limitsFor(1)).Notes; len(notes) > 0 {
		t.Errorf("a small run has the notes %q", notes)
	}
}

func TestFaultsOutliveSteps(t *testing.T) {
	s := new(pagetest.Script).Add(sec, trace.Event{Type: trace.TypeStep}).Add(2*sec, trace.Event{Type: trace.TypeFault, Delay: sec, Message: "503"})
	limit := limitsFor(1)
	limit.marks = 1
	got := tell(t, s.Until(time.Minute), limit)
	if want := []mark{{seconds(2 * sec), seconds(3 * sec), "fault", "503"}}; !slices.Equal(got.Marks, want) || len(got.Notes) != 1 {
		t.Errorf("got %v with the notes %q", got.Marks, got.Notes)
	}
}

func tell(t *testing.T, file []byte, limit limits) *story {
	t.Helper()
	s, err := readStory(bytes.NewReader(file), &sim.Result{}, limit)
	if err != nil {
		t.Fatal(err)
	}
	return s
}
