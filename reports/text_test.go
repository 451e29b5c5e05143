package reports_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode"

	"github.com/ctrlsim/ctrlsim/bench"
	"github.com/ctrlsim/ctrlsim/reports"
	"github.com/ctrlsim/ctrlsim/sim"
)

func textOf(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var b strings.Builder
	if err := write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestTableSummarizesSeeds(t *testing.T) {
	var runs []*sim.Result
	for seed, evictions := range []float64{2, 4, 9, 3} {
		r := &sim.Result{
			Scenario: "drain", Variant: "default", Seed: int64(seed + 1), Show: []string{"evictions"},
			Metrics: map[string]float64{"evictions": evictions},
		}
		if r.Passed = seed < 2; r.Passed {
			r.ConvergenceSeconds, r.RecoverySeconds = new(60*evictions), new(1.5)
		} else {
			r.Checks = []sim.Check{{Name: "converged", Expected: "left == 0", Message: "left is 1", AtSeconds: new(600.0), Events: []string{"one", "two"}}}
			r.Findings = []sim.Finding{{Kind: "blocked", Message: "still running", Object: "default/a", AtSeconds: 5, Evidence: []string{"main.wait()"}}}
		}
		runs = append(runs, r)
	}
	got := textOf(t, func(w io.Writer) error {
		return reports.Table(w, runs, func(r *sim.Result) string { return fmt.Sprint("again ", r.Seed) })
	})
	want := `drain (4 seeds, median [least, most])
  variant  convergence              recovery  evictions   verdict
  default  3m [2m, 4m], never in 2  1.5s      3.5 [2, 9]  FAIL in 2 of 4: converged

  finding blocked in default (2 of 4 runs; seed 3) at 5s
    default/a: still running
      main.wait()

4 runs: 2 FAILED, 2 passed

FAIL drain/default seed 3 (also 4)
  check converged failed at 10m
    expected: left == 0
    seen:     left is 1
    events:   one
              two
  replay: again 3
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestUsersTextStaysTextInEveryFormat(t *testing.T) {
	const text = "\x1b[2J\x00<img src=x>]]>|\n```\n# x"
	run := func(evictions float64) []*sim.Result {
		return []*sim.Result{{
			Scenario: text, Variant: text, Set: map[string]string{text: text}, Show: []string{text},
			Metrics:  map[string]float64{text: evictions, "evictions": evictions},
			Checks:   []sim.Check{{Name: text, Expected: text, Message: text, Events: []string{text}}},
			Findings: []sim.Finding{{Kind: text, Message: text}, {Kind: "panic", Evidence: []string{text}}},
		}}
	}
	runs, replay := run(2), func(*sim.Result) string { return text }
	var baseline bench.Baseline
	if err := baseline.Update(run(1)); err != nil {
		t.Fatal(err)
	}
	comparison, verdict := bench.Compare(run(1), runs), baseline.Gate(runs)
	for name, write := range map[string]func(io.Writer) error{
		"table":               func(w io.Writer) error { return reports.Table(w, runs, replay) },
		"json":                func(w io.Writer) error { return reports.JSON(w, runs) },
		"junit":               func(w io.Writer) error { return reports.JUnit(w, runs, replay, errors.New(text)) },
		"comparison":          func(w io.Writer) error { return reports.ComparisonTable(w, comparison) },
		"gate":                func(w io.Writer) error { return reports.GateTable(w, verdict) },
		"gate junit":          func(w io.Writer) error { return reports.GateJUnit(w, verdict, runs, replay, nil) },
		"markdown":            func(w io.Writer) error { return reports.Markdown(w, runs, replay) },
		"markdown comparison": func(w io.Writer) error { return reports.ComparisonMarkdown(w, comparison) },
		"markdown gate":       func(w io.Writer) error { return reports.GateMarkdown(w, verdict) },
	} {
		got := textOf(t, write)
		if !strings.Contains(got, "u001b") || strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Errorf("%s has a control character, or lost the text:\n%q", name, got)
		}
		if !strings.HasPrefix(name, "markdown") {
			continue
		}
		fenced := false
		for line := range strings.Lines(got) {
			if strings.HasPrefix(line, "````") {
				fenced = !fenced
			} else if !fenced && (strings.Contains(line, "<img") || strings.Contains(line, ";|") || strings.HasPrefix(line, "# x")) {
				t.Errorf("%s has live markup in %q", name, line)
			}
		}
	}
}

func TestJUnitTellsCaughtFromFailed(t *testing.T) {
	runs := []*sim.Result{
		{Scenario: "s", Variant: "caught", Seed: 1, Passed: true, Checks: []sim.Check{{Name: "a", MustFail: true}}},
		{Scenario: "s", Variant: "missed]]>\x00", Seed: 1, Checks: []sim.Check{{Name: "a", Passed: true, MustFail: true}}},
	}
	var got struct {
		Failures int `xml:"failures,attr"`
		Cases    []struct {
			Name    string `xml:"name,attr"`
			Failure string `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal([]byte(textOf(t, func(w io.Writer) error { return reports.JUnit(w, runs, nil, nil) })), &got); err != nil {
		t.Fatal(err)
	}
	want := "{1 [{caught seed 1 } {missed]]>\\u0000 seed 1 check a passed, but the variant lists it under `fails`\n}]}"
	if fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
}
