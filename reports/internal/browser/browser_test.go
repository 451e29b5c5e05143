//go:build browser

// Package browser tests the HTML report in Chromium. Nothing imports it, which
// keeps the browser's driver out of the go.sum of a module that imports reports.
package browser

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/reports/internal/page"
	"github.com/ctrlsim/ctrlsim/reports/internal/page/pagetest"
	"github.com/ctrlsim/ctrlsim/sim"
)

const sec = time.Second

const hostile = `</script><img src=x onerror="document.title='run'"><!--{{script}}`

// outage has name wherever a user's text can stand.
func outage(name string) ([]*sim.Result, page.Traces) {
	s := &pagetest.Script{Description: name}
	s.Add(0, trace.Event{Type: trace.TypeSample, Name: name}).Add(75*sec, trace.Event{Type: trace.TypeSample, Name: name, Value: 1})
	s.Add(10*sec, trace.Event{Type: trace.TypeFault, Message: name, Delay: 30 * sec})
	s.Enqueue(25*sec, name, trace.CauseWatch, 0).Reconcile(25*sec, 26*sec, name, trace.Outcome{Error: "failed: " + name}, pagetest.Call(25*sec, 26*sec, 0))
	s.Enqueue(26*sec, name, trace.CauseBackoff, 49*sec).Reconcile(75*sec, 76*sec, name, trace.Outcome{RequeueAfter: time.Minute},
		trace.Event{At: 75 * sec, Type: trace.TypeLog, Message: "logged: " + name},
		trace.Event{At: 75 * sec, Type: trace.TypeChange, Change: &trace.Change{Op: "updated", Diff: map[string]any{"zone": "b"}}})
	s.Enqueue(76*sec, name, trace.CauseRequeueAfter, time.Minute)
	s.Add(90*sec, trace.Event{Type: trace.TypeManagerStop, Message: "crash"})
	return []*sim.Result{{
		Scenario: name, Variant: name, Seed: 3, Metrics: map[string]float64{name: 1}, Show: []string{name},
		Checks:   []sim.Check{{Name: "converged", Expected: name, Message: name, Events: []string{name}}},
		Findings: []sim.Finding{{Kind: "hot-loop", Message: name, Evidence: []string{name}}},
	}}, pagetest.TracesOf(s.Until(100 * sec))
}

func TestBrowserZoomAndClick(t *testing.T) {
	runs, traces := outage("w")
	b := open(t, 1200, runs, traces)
	b.shows("h1", "failed")
	b.shows(".strip", "was not converged for 1m40s: 49% backing off; 25% with nothing scheduled; 14% waiting on RequeueAfter; 10% down.")
	b.shows("main", "never", "--variant w --seed 3", "hot-loop")
	b.has("figure .series", 1)
	b.has("figure .mark-fault, figure .mark-restart", 2)

	b.do(chromedp.MouseClickXY(b.onTimeline(1, 0.5)))
	b.has(".detail .card", 0)
	b.do(chromedp.MouseClickXY(b.onTimeline(1, 0.75)))
	b.shows(".detail", "backoff, after 49s", "logged: w", `{"zone":"b"}`, "RequeueAfter 1m")

	b.press("zoom in") // around the chosen reconcile
	b.shows(".range", "37.5s to 1m27.5s")
	b.press("earlier")
	b.shows(".range", "12.5s to 1m2.5s")
	b.do(chromedp.MouseClickXY(b.onTimeline(1, 0.26)))
	b.shows(".detail", "dns Put: 200 after 1s", "error: failed: w")

	b.press("whole run")
	fromX, y := b.onTimeline(1, 0.205)
	toX, _ := b.onTimeline(1, 0.405)
	b.do(chromedp.DragAndDropXY(fromX, y, toX, y))
	b.shows(".range", "20.", " to 40.")
}

func TestBrowserKeepsTextAsText(t *testing.T) {
	for _, name := range []string{hostile, "__proto__"} {
		runs, traces := outage(name)
		b := open(t, 380, runs, traces)
		b.do(chromedp.MouseClickXY(b.onTimeline(1, 0.75)))
		for _, selector := range []string{"title", "h2", "summary .faint", "td", "figcaption", ".card", "option"} {
			b.shows(selector, name)
		}
		b.shows(".detail", "logged: "+name)
		b.has("img", 0)
		if !eval[bool](b, "document.documentElement.scrollWidth <= innerWidth") {
			t.Error("the page is wider than a narrow window")
		}
	}
}

func TestBrowserShowsSeedsAndSweeps(t *testing.T) {
	var runs []*sim.Result
	for _, hosts := range []float64{100, 10, 1000} {
		for seed := range int64(9) {
			converged := hosts + float64(seed)
			runs = append(runs, &sim.Result{
				Scenario: "sweep", Variant: "default", Seed: seed, Passed: true, Set: map[string]string{"hosts": fmt.Sprint(hosts)},
				ConvergenceSeconds: &converged, RecoverySeconds: &converged, Metrics: map[string]float64{"writes": 3 * hosts},
			})
		}
	}
	b := open(t, 1200, append(runs, &sim.Result{Scenario: "other", Passed: true}), nil)
	b.shows("h1", "28 runs passed")
	b.has("table", 0)
	b.do(chromedp.Click(chromedp.CSS("summary")))
	b.shows("table", "default hosts=10", "14s (10s to 18s)")
	b.shows(".growth", "default at 10: 30default at 100: 300default at 1000: 3,000")
	b.has(".distributions figure", 2)
	b.shows("main", "The same for every seed: writes.", "No trace was kept")
}

func TestBrowserWithNoRuns(t *testing.T) {
	open(t, 1200, nil, nil).shows("h1", "no runs")
	open(t, 1200, []*sim.Result{{Scenario: "s", Passed: true, Partial: true}}, nil).shows("h1", "partial")
}

func TestBrowserShowsCaveats(t *testing.T) {
	open(t, 1200, []*sim.Result{{Scenario: "s", Passed: true}}, nil, hostile).shows("h1 + .bad", hostile)
}

func TestBrowserWith175000Events(t *testing.T) {
	b := open(t, 1200, []*sim.Result{{Scenario: "large", Passed: true}}, pagetest.TracesOf(pagetest.Busy(35_000)))
	b.shows(".notes", "5000 later reconciles are left out")
	if nodes := eval[int](b, `document.querySelectorAll("*").length`); nodes > 5000 {
		t.Errorf("the page has %d elements", nodes)
	}
	eval[int](b, `document.querySelector(".lanes").scrollTop = 1500 * rowHeight`)
	b.do()
	b.do(chromedp.MouseClickXY(b.onTimeline(1, 1500.0/35_000)))
	b.shows(".detail", "widgets: w-1500", "reconcile 1501,")
	b.do(chromedp.SendKeys(chromedp.CSS("input[type=search]"), "w-1999"))
	b.do(chromedp.MouseClickXY(b.onTimeline(1, 1999.0/35_000)))
	b.shows(".detail", "widgets: w-1999", "reconcile 2000,")
}

// surplus is a run in which a stale list leads to a second child. Name stands wherever a user's text can.
func surplus(name string) ([]*sim.Result, page.Traces) {
	child := func(at time.Duration, suffix string) trace.Event {
		return trace.Event{At: at, Type: trace.TypeChange, Controller: "widgets", Object: trace.Ref{Kind: "Pod", Name: "child-" + suffix},
			Change: &trace.Change{Op: "created", Diff: map[string]any{"spec": map[string]any{name: name}}}}
	}
	pods := trace.Ref{Kind: "Pod"}
	s := new(pagetest.Script).Add(0, trace.Event{Type: trace.TypeWatch, Object: pods, Watch: &trace.Watch{}})
	s.Enqueue(25*sec, name, trace.CauseSource, 0).Reconcile(25*sec, 26*sec, name, trace.Outcome{}, child(25*sec, "a"))
	s.Enqueue(26*sec, name, trace.CauseRequeueAfter, 49*sec).Reconcile(75*sec, 76*sec, name, trace.Outcome{Error: name},
		trace.Event{At: 75 * sec, Type: trace.TypeRead, Object: pods, Read: &trace.CacheRead{}}, child(75*sec, "b"))
	return []*sim.Result{{Scenario: "surplus", Variant: "default", Checks: []sim.Check{{
		Name: "one", Parts: []string{"part " + name},
		Suspects: []sim.Suspect{{Object: "Pod child-b", Reason: name, Fields: []string{name}, Writes: []string{name}}},
	}}}}, pagetest.TracesOf(s.Until(100 * sec))
}

func TestBrowserTellsAnObjectsStoryOnAClick(t *testing.T) {
	for name, width := range map[string]int64{"w": 1200, hostile: 380} {
		runs, traces := surplus(name)
		b := open(t, width, runs, traces)
		b.shows(".card", "part "+name)
		b.shows(".suspect", "Pod child-b "+name, "field: "+name, "write: "+name)
		b.has(".entry", 0)

		b.do(chromedp.Click(chromedp.CSS(".suspect summary")))
		b.shows(".suspect .entry", "widgets created it", "spec."+name, "in reconcile 2, of "+name,
			"by a requeue after 49s", "list Pod: 0 found", "it had not yet seen: 25s widgets created Pod child-a", "error: "+name)
		b.has(".suspect .line span.bad", 2)

		b.do(chromedp.MouseClickXY(b.onTimeline(1, 0.25)))
		b.do(chromedp.Click(chromedp.CSS(".detail summary")))
		b.shows(".detail .object-story", "The story of Pod child-a", "in reconcile 1, of "+name)

		b.has(".objects details", 2)
		b.do(chromedp.SendKeys(chromedp.CSS(`input[aria-label="object"]`), "D-A"))
		b.has(".objects details", 1)
		b.do(chromedp.Click(chromedp.CSS(".objects summary")))
		b.shows(".objects .entry", "25s", "came from no watch")

		b.has("img", 0)
		if !eval[bool](b, "document.documentElement.scrollWidth <= innerWidth") {
			t.Error("the page is wider than its window")
		}
	}
}
