package judge

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge/measure"
)

const countPods = "measures: {pods: {count: {kind: Pod}}}\n"

func TestConverged(t *testing.T) {
	const blips = "{when: pods == 1, ignoreBlips: 5s}"
	for _, c := range []struct {
		converged string
		// flips holds the seconds at which the one Pod comes and goes.
		flips []time.Duration
		want  string
	}{
		{"pods == 0", nil, "0s 0s"},
		{"pods == 1", []time.Duration{10}, "10s 10s"},
		{"pods == 1", []time.Duration{10, 100, 130}, "2m10s 30s"},
		{"pods == 1", []time.Duration{10, 100, 100}, "1m40s 0s"},
		{"pods == 1", nil, "converged at 3600: it never held: pods = 0"},
		{"pods == 1", []time.Duration{10, 3600}, "converged at 3600: it has been false since 1h: pods = 0"},
		{blips, []time.Duration{2, 100, 105, 3598}, "converged at 3600: it has been false since 59m58s: pods = 0"},
		{blips, []time.Duration{2, 100, 106, 200, 201}, "1m46s 6s"},
		{blips, []time.Duration{2, 3594}, "converged at 3600: it has been false since 59m54s: pods = 0"},
		{"{when: pods == 1, recoveryFrom: 1m}", []time.Duration{100}, "1m40s 40s"},
		{"{when: pods == 1, recoveryFrom: 1m}", []time.Duration{10}, "10s 0s"},
		{"pods == 1 && now >= duration('5m')", []time.Duration{10}, "5m0s 5m0s"},
	} {
		r := begin(t, countPods+"converged: "+c.converged)
		for i, at := range c.flips {
			if i%2 == 0 {
				r.put(at*time.Second, "a", pod{})
			} else {
				r.remove(at*time.Second, "a")
			}
		}
		v := r.finish()
		got := failures(v)
		if v.Convergence != nil {
			got += fmt.Sprint(*v.Convergence, *v.Recovery)
		}
		if got != c.want {
			t.Errorf("%s with %d: got %q, want %q", c.converged, c.flips, got, c.want)
		}
	}
}

func TestAFailedCheckTellsItsStory(t *testing.T) {
	r := begin(t, `
params: {most: 1}
measures:
  perNode: {count: {kind: Pod, where: has(self.spec.nodeName), by: self.spec.nodeName}}
  made: {created: {kind: Pod}}
invariants:
  spread: perNode.all(n, perNode[n] <= most)
expect:
  spaced: minGap('made') >= duration('1m')`)
	r.put(time.Minute, "a", pod{node: "n1"})
	r.put(2*time.Minute, "b", pod{node: "n2"})
	r.put(150*time.Second, "c", pod{})
	r.put(4*time.Minute, "unrelated", pod{})
	r.put(5*time.Minute, "c", pod{node: "n2"})
	r.put(6*time.Minute, "d", pod{node: "n1"})
	v := r.wantFailures(`
spread at 300: it broke: most = 1, perNode = {"n2": 2, 1 more}
spaced at 3600: minGap('made') = 30s (from 2m to 2m30s)`)
	a, b, c := "1m scenario created Pod shop/a", "2m scenario created Pod shop/b", "2m30s scenario created Pod shop/c"
	for i, want := range [][]string{{a, b, c, `5m scenario updated Pod shop/c: spec.nodeName: "n2"`}, {b, c}} {
		if got := v.Checks[i].Events; !slices.Equal(got, want) {
			t.Errorf("events of %s: got %q, want %q", v.Checks[i].Expected, got, want)
		}
	}
}

func TestAValueThatDoesNotExistFailsItsCheckAlone(t *testing.T) {
	r := begin(t, `
measures:
  made: {created: {kind: Pod, by: self.metadata.name}}
  start: {wait: {kind: Secret, until: "true"}}
converged: "false"
expect:
  soon: "!(convergence > duration('1m'))"
  gap: minGap('made') > duration('1s')
  later: size(at('made', duration('2h'))) == 1
  key: made['b'] == 0
  median: quantile('start', 0.5) < duration('1s')
  share: double(errors) / reconciles < 0.5
  fine: made['a'] == 1`)
	r.put(0, "a", pod{})
	r.wantFailures(`
converged at 3600: it never held
soon at 3600: the run did not converge, so there is no convergence
gap at 3600: made rose fewer than two times, so it has no gap
later at 3600: 2h is outside the run, which ended at 1h
key at 3600: no such key: b: made = {"a": 1}
median at 3600: no object ever counted towards start
share at 3600: division by zero: errors = 0, reconciles = 0`)
}

func TestBadInput(t *testing.T) {
	const waits = "measures: {w: {wait: {kind: Pod, until: 'false'}}}\n"
	for text, want := range map[string]string{
		countPods + "converged: pod == 1":                                     `s.yaml:7: in ` + "`pod == 1`" + `: unknown param or measure "pod" (did you mean "pods"?)`,
		countPods + "converged: pods":                                         "expected true or false",
		countPods + "expect: {x: \"peak('pds') < 1\"}":                        `unknown measure "pds" (did you mean "pods"?)`,
		countPods + "expect: {x: \"at('pods') < 1\"}":                         "write at('m', duration('10m'))",
		countPods + "expect: {x: \"minGap('pods') >= 30\"}":                   "cannot compare a duration with an integer",
		countPods + "expect: {x: \"quantile('pods', 99) < 1\"}":               "from 0 to 1",
		countPods + "expect: {x: \"peakRate('pods', 60) < 1\"}":               "a window above zero",
		countPods + "invariants: {x: \"peak('pods') < 1\"}":                   "only under `expect`",
		"expect: {x: \"recovery < duration('1m')\"}":                          "no `converged`",
		waits + "expect: {x: \"minGap('w') > duration('0s')\"}":               "has no meaning",
		waits + "invariants: {x: \"string(w) != '1s'\"}":                      "cannot tell when this changes",
		"invariants: {x: \"now / duration('1h') < 0.5\"}":                     "cannot tell when this changes",
		"measures: {m: {count: {kind: Pod, where: has(self.spec.nodename)}}}": `did you mean "nodeName"`,
		"measures: {m: {count: {kind: Pod, where: old.kind == ''}}}":          "only in a `changed` measure",
		"measures: {m: {count: {kind: Pod, by: self.spec}}}":                  "`by` must give a string",
		"measures: {m: {sum: {kind: Pod, of: self.spec.nodeName}}}":           "quantity(...) or duration(...)",
		"measures: {m: {state: {service: dns, key: record}}}":                 `unknown key "record" (did you mean "records"?)`,

		"measures: {m: {count: {kind: Pod, where: self.status.phase == ''}}}":        "on Pod shop/a: no such key: phase; guard",
		"measures: {m: {created: {kind: Pod, by: self.status.phase}}}":               "on Pod shop/a: no such key: phase",
		"measures: {m: {sum: {kind: Pod, of: self.spec.overhead.memory}}}":           `on Pod shop/a: "lots" is not a quantity`,
		"measures: {m: {wait: {kind: Pod, until: self.status.phase == ''}}}":         "on Pod shop/a: no such key: phase",
		"measures: {m: {count: {kind: Pod, by: self.kind}}}\nconverged: m.Node == 1": "no such key: Node; guard",
		"measures: {m: {count: {kind: Pod, by: self.kind}}, none: {count: {kind: Secret, by: self.kind}}}\n" +
			"invariants: {x: 'm.all(k, none[k] == 0)'}": "no such key: Pod",
	} {
		j, err := compile(text, "default", Sources{Sources: measure.Sources{State: func(string) map[string]float64 { return map[string]float64{"records": 0} }}})
		if err == nil {
			r := &run{Judge: j, t: t, pods: map[string]map[string]any{}}
			if err = errors.Join(j.Begin(), r.try(r.change("a", &pod{memory: "lots"}))); err == nil {
				_, err = j.Finish(time.Hour, false)
			}
		}
		if !errors.Is(err, input.ErrBad) || !strings.HasPrefix(err.Error(), "s.yaml:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v\nwant bad input with %q", text, err, want)
		}
	}
}

func TestTriggers(t *testing.T) {
	r := prepare(t, countPods+`
timeline:
  - {when: pods >= 1, restart: {}}
  - {when: pods == 9, restart: {}}
  - {when: pods == 9, restart: {}, optional: true}
reactions:
  - {when: {kind: Pod, where: "!has(self.status.phase)"}, restart: {}}`, "default", Sources{})
	wantDue := func(want ...string) {
		t.Helper()
		var got []string
		for _, due := range r.Due() {
			if due.Step != nil {
				got = append(got, due.Step.Name)
			} else {
				got = append(got, fmt.Sprint(due.Reaction.Name, " ", due.Self["kind"]))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("due %q, want %q", got, want)
		}
	}
	const reaction = "reactions[0] Pod"
	r.put(0, "a", pod{})
	r.must(r.Begin())
	wantDue(reaction, "timeline[0]")
	r.put(0, "a", pod{node: "n1"})
	r.put(0, "a", pod{phase: "Running"})
	wantDue()
	r.put(0, "a", pod{})
	r.remove(0, "a")
	r.put(0, "a", pod{})
	wantDue(reaction, reaction)
	r.wantFailures("timeline[1] at 3600: the step never ran, because its `when` never held: pods = 1")
}

func TestPassedMeansExactlyTheListedFailures(t *testing.T) {
	const text = countPods + `
invariants: {few: pods < 2}
expect: {none: pods == 0}
findings: {panic: fail, blocked: allow}
variants:
  - {name: one, fails: [none]}
  - {name: both, fails: [few, none]}
  - {name: panics, fails: [panic]}`
	for _, c := range []struct {
		variant             string
		pods                int
		panics, early, want bool
	}{
		{variant: "default", want: true}, {variant: "default", pods: 1}, {variant: "default", panics: true},
		{variant: "one"}, {variant: "one", pods: 1, want: true}, {variant: "one", pods: 2},
		{variant: "both", pods: 1}, {variant: "both", pods: 2, want: true},
		{variant: "panics"}, {variant: "panics", panics: true, want: true},
		{variant: "default", pods: 1, early: true, want: true}, {variant: "default", pods: 2, early: true},
		{variant: "both", early: true, want: true}, {variant: "both", pods: 2, early: true, want: true},
	} {
		r := prepare(t, text, c.variant, Sources{})
		r.must(r.Begin())
		for i := range c.pods {
			r.put(0, fmt.Sprint(i), pod{})
		}
		r.Report(Finding{Kind: "blocked"})
		if c.panics {
			r.emit(trace.Event{Type: trace.TypeReconcileEnd, Outcome: &trace.Outcome{Error: "boom", Panic: "stack"}})
		}
		v, err := r.Finish(time.Hour, c.early)
		if err != nil || v.Passed != c.want || (len(v.Findings) == 1) != c.panics {
			t.Errorf("%+v: got %+v, %v", c, v, err)
		}
	}
}

func TestTheEnginesOwnFailure(t *testing.T) {
	r := begin(t, "")
	r.Fail("timeline[0]", "a target", "none matched")
	r.Fail("timeline[0]", "a target", "none matched again")
	if r.wantFailures("timeline[0] at 0: none matched").Passed {
		t.Error("the run passed")
	}
}

func TestTheProbeIsNoPartOfTheRun(t *testing.T) {
	r := begin(t, countPods+`
converged: pods == 0
invariants: {ends: "now <= duration('30m')"}
expect: {still: "reconciles == 0 && now == duration('30m')"}`)
	r.at = 30 * time.Minute
	r.emit(trace.Event{Type: trace.TypeEnqueue, Cause: trace.CauseProbe})
	r.emit(trace.Event{Type: trace.TypeReconcileStart})
	r.put(31*time.Minute, "a", pod{})
	r.wantPassed(3)
}
