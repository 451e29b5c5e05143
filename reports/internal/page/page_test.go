package page

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/reports/internal/page/pagetest"
	"github.com/ctrlsim/ctrlsim/sim"
)

const hostile = `</script><img src=x onerror="document.title='run'"><!--{{script}}`

func TestWhichRunsAreDrawn(t *testing.T) {
	file := new(pagetest.Script).Until(time.Minute)
	var runs []*sim.Result
	for seed, passed := range []bool{true, true, true, false, false} {
		runs = append(runs, &sim.Result{Scenario: "s", Variant: "default", Seed: int64(seed), Passed: passed})
	}
	runs = append(runs, &sim.Result{Scenario: "s", Variant: "default", Set: map[string]string{"b": "2", "a": "1"}})
	r, err := build(runs, pagetest.TracesOf(nil, file, file, file, file))
	if err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, v := range r.Scenarios[0].Variants {
		got += fmt.Sprintf("; %s, %d runs:", v.Label, len(v.Runs))
		for _, s := range v.Stories {
			got += fmt.Sprint(" ", s.Seed)
		}
	}
	if want := "; default, 5 runs: 1 3; default a=1 b=2, 1 runs:"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestABadTraceWritesNothing(t *testing.T) {
	whole := new(pagetest.Script).Until(time.Minute)
	for want, traces := range map[string]Traces{
		"stops before the end": pagetest.TracesOf(whole[:bytes.IndexByte(whole, '\n')+1]),
		"event 1 of the trace": pagetest.TracesOf([]byte("{oops")),
		"gone":                 func(int) (io.ReadCloser, error) { return nil, errors.New("gone") },
	} {
		var page bytes.Buffer
		err := Write(&page, nil, []*sim.Result{{Scenario: "s", Variant: "v", Seed: 7}}, traces)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "s/v, seed 7") || page.Len() > 0 {
			t.Errorf("want %q: got %v after %d bytes", want, err, page.Len())
		}
	}
}

func TestThePageRepeatsAndHoldsNoMarkupOfTheUser(t *testing.T) {
	var pages [2]strings.Builder
	for i := range pages {
		if err := Write(&pages[i], nil, []*sim.Result{{Scenario: hostile}}, pagetest.TracesOf(pagetest.Busy(20))); err != nil {
			t.Fatal(err)
		}
	}
	page := pages[0].String()
	if page != pages[1].String() {
		t.Error("the same runs gave two pages")
	}
	if strings.Contains(page, "<img") || strings.Count(page, "</script>") != 2 || strings.Count(page, `"use strict"`) != 1 {
		t.Error("a scenario's name changed the page's markup")
	}
}
