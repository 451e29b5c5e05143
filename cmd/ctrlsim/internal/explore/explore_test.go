package explore

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim"
)

func init() { _ = flag.Set("rapid.seed", "1") }

const scenario = `apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: s
system: fake
duration: 1m
timeline:
  - {at: 1s, restart: {down: 1s}}
  - {at: 2s, delete: {kind: Pod, name: a}}
converged: "true"
invariants: {safe: "true"}
expect: {one: pods == 1, quick: convergence < duration('1s')}
`

// search explores a stand-in for the simulator, whose controller creates three
// Pods, after one refusal, and calls a service. Fails names the checks that fail for a scenario's text.
func search(t *testing.T, parallel, runs int, fails func(text string) []string, changes ...func(*Search)) *Report {
	t.Helper()
	run := func(_ context.Context, job supervise.Job) supervise.Outcome {
		if _, err := job.Source.Load(nil); err != nil {
			t.Errorf("a candidate is no valid scenario: %v\n%s", err, job.Source.Data)
		}
		if job.Trace != "" {
			if err := writeSurvey(job.Trace); err != nil {
				return supervise.Outcome{Err: err}
			}
		}
		text := string(job.Source.Data)
		failed := fails(text)
		result := &sim.Result{Seed: job.Seed, Passed: len(failed) == 0, Metrics: map[string]float64{"errors": 1}}
		for _, name := range failed {
			result.Checks = append(result.Checks, sim.Check{Name: name})
		}
		if !slices.Contains(failed, "one") {
			result.Checks = append(result.Checks, sim.Check{Name: "one", Passed: true})
		}
		return supervise.Outcome{Result: result}
	}
	s := Search{
		Job:    supervise.Job{Source: supervise.Source{Name: "s", File: "s.yaml", Data: []byte(scenario)}, Variant: "default", Seed: 1},
		Seed:   1,
		Faults: Families, Shard: results.Shard{Count: 1},
		Outline: runopts.Outline{Knows: func(string) bool { return true }, Duration: time.Minute, Steps: []time.Duration{time.Second, 2 * time.Second}, Expect: []runopts.Expectation{
			{Name: "one", Lasting: "pods == 1"}, {Name: "quick", Fragile: []runopts.Fragile{{Reason: "a deadline"}}},
		}},
		Heal: time.Hour, Runs: runs, Parallel: parallel, Scratch: t.TempDir(), Run: run, Progress: func(string) {},
	}
	for _, change := range changes {
		change(&s)
	}
	report, err := Explore(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func writeSurvey(path string) error {
	r := newRecording()
	r.watch("Pod")
	r.write(time.Second, 1, "create", "Event/a")
	r.Write(&trace.Event{At: time.Second, Object: trace.Ref{Kind: "Pod"}, Call: &trace.Call{Operation: "create", Status: http.StatusConflict}})
	for reconcile := range int64(3) {
		r.write(time.Second, 1+reconcile, "create", "Pod/", "spec.nodeName")
	}
	r.Write(&trace.Event{At: time.Second, Call: &trace.Call{Service: "dns", Operation: "Lookup", Status: http.StatusOK, Began: time.Second}})
	return errors.Join(r.Flush(), os.WriteFile(path, r.text.Bytes(), 0o600))
}

func when(holds bool, checks ...string) []string {
	if holds {
		return checks
	}
	return nil
}

func TestEveryPointIsTriedBeforeAnyPair(t *testing.T) {
	none := func(text string) []string { return when(strings.Contains(text, "Event"), "converged") }
	report, total := search(t, 2, 120, none), 0
	if report.Find != nil || report.Runs != 120 || report.Combinations == 0 || report.RepeatsTried != report.Repeats || report.Repeats == 0 {
		t.Errorf("got %+v", report)
	}
	if crashes := report.Points[0]; crashes.Total != 3 {
		t.Errorf("got %+v, want one for the 3 creations, the service call and a quiet moment", crashes)
	}
	for _, p := range report.Points {
		total += p.Total
	}
	report = search(t, 2, 1+bareSeeds+total, none)
	if report.Combinations > 0 || report.Next != total || slices.ContainsFunc(report.Points, func(p PointCoverage) bool { return p.Left() > 0 }) {
		t.Errorf("got %+v", report)
	}
}

func TestShardsAndLaterSearchesShareThePointsOut(t *testing.T) {
	tried := func(runs int, change func(*Search)) (texts []string, report *Report) {
		report = search(t, 1, 1+bareSeeds+runs, func(text string) []string {
			if strings.Contains(text, "optional") {
				texts = append(texts, text)
			}
			return nil
		}, change, func(s *Search) { s.Heal = 0 })
		return texts, report
	}
	whole, _ := tried(12, func(*Search) {})
	var shared []string
	for i := range 3 {
		shard := results.Shard{Index: i, Count: 3}
		first, report := tried(1, func(s *Search) { s.Shard = shard })
		rest, _ := tried(3, func(s *Search) { s.Shard, s.From = shard, report.Next })
		shared = slices.Concat(shared, first, rest)
	}
	if len(whole) != 12 || !slices.Equal(slices.Sorted(slices.Values(whole)), slices.Sorted(slices.Values(shared))) {
		t.Errorf("one search tried\n%s\nand the shards\n%s", whole, shared)
	}
}

func TestOnlyTheChosenFaultsAreTried(t *testing.T) {
	words := map[Family]string{Crash: "down: [125]0s|crash:", LostReply: "lostReply", Stale: "watchLag|dropWatch", Error: "error:", Delay: "latency|overtaken"}
	for chosen := range words {
		seen := map[Family]bool{}
		search(t, 1, 40, func(text string) []string {
			for family, word := range words {
				if regexp.MustCompile(word).MatchString(text) {
					seen[family] = true
				}
			}
			return nil
		}, func(s *Search) { s.Faults = []Family{chosen} })
		if len(seen) != 1 || !seen[chosen] {
			t.Errorf("--faults %s tried %v", chosen, seen)
		}
	}
}

func TestAFaultCountsOnlyTheCallsThatItCanStrike(t *testing.T) {
	for fault, want := range map[string]bool{
		"crash: after, down: 10s, skip: 2,": true, "crash: after, down: 10s, skip: 3,": false,
		"lostReply: true, skip: 3,": false, "error: 500, skip: 3,": true,
	} {
		find := search(t, 2, 70, func(text string) []string { return when(strings.Contains(text, fault), "safe") }).Find
		if (find != nil) != want {
			t.Errorf("%s: found %+v", fault, find)
		}
	}
}

func TestAFindIsShrunkToTheFaultsThatMatter(t *testing.T) {
	needsBoth := func(text string) []string {
		return when(strings.Contains(text, "watchLag") && strings.Contains(text, "error: 500"), "safe")
	}
	find := search(t, 1, 500, needsBoth).Find
	if find == nil || len(find.Faults) != 2 || find.Before < 3 || find.Seed != 1 {
		t.Fatalf("got %+v", find)
	}
	if all := strings.Join(find.Faults, "\n"); !strings.Contains(all, "error 500 on call ") || !strings.Contains(all, "the cache of Pod") {
		t.Errorf("got %s", all)
	}
	if again := search(t, 7, 500, needsBoth).Find; !slices.Equal(again.Faults, find.Faults) {
		t.Errorf("in parallel it found %q, and alone %q", again.Faults, find.Faults)
	}
}

func crashes(text string) bool { return strings.Contains(text, "crash: after") }

func healing(text string) bool { return !strings.Contains(text, "duration: 1m") }

func putOff(text string) bool { return strings.Contains(text, "at: 1h0m2s") }

func TestWhatIsNoFind(t *testing.T) {
	for name, c := range map[string]struct {
		fails   func(string) []string
		omitted string
	}{
		"a run that heals in time": {fails: func(text string) []string { return when(crashes(text) && !healing(text), "converged", "one") }},
		"a target that comes late": {fails: func(text string) []string { return when(crashes(text) && !putOff(text), "timeline[1]", "converged") }},
		"a fault that never fired": {fails: func(text string) []string { return when(crashes(text), "timeline[2]") }},
		"a deadline":               {func(text string) []string { return when(crashes(text) && strings.Contains(text, "quick"), "quick") }, "quick"},
		"a target that passes":     {func(text string) []string { return when(crashes(text) || putOff(text), "timeline[1]") }, "timeline[1]"},
		"a count that grows": {func(text string) []string {
			return when((crashes(text) || healing(text)) && strings.Contains(text, "pods == 1"), "one")
		}, "one"},
	} {
		report := search(t, 2, 10, c.fails)
		if report.Find != nil {
			t.Errorf("%s: found %+v", name, report.Find)
		}
		if c.omitted != "" && !slices.ContainsFunc(report.Omitted, func(o Omission) bool { return o.Check == c.omitted && o.Reason != "" }) {
			t.Errorf("%s: %s is not among %+v", name, c.omitted, report.Omitted)
		}
	}
}

func TestWhatIsAFind(t *testing.T) {
	for name, c := range map[string]struct {
		fails func(string) []string
		want  string
	}{
		"a lost target":                    {func(text string) []string { return when(crashes(text), "converged", "timeline[1]") }, "converged"},
		"one that no check follows":        {func(text string) []string { return when(crashes(text), "timeline[1]") }, "timeline[1]"},
		"an invariant, with a late target": {func(text string) []string { return when(crashes(text) && !putOff(text), "safe", "timeline[1]") }, "safe"},
		"no convergence, with a passing target": {func(text string) []string {
			return slices.Concat(when(crashes(text), "converged"), when(crashes(text) || putOff(text), "timeline[1]"))
		}, "converged"},
		"reconciles that fail on after an outage": {func(text string) []string {
			return when(strings.Contains(text, "error: 500, for:") && healing(text), "failing")
		}, "failing"},
		"a fact about the end":            {func(text string) []string { return when(crashes(text) && strings.Contains(text, "pods == 1"), "one") }, "one"},
		"a deadline, without faults":      {func(text string) []string { return when(strings.Contains(text, "quick"), "quick") }, "quick"},
		"a late end, without faults":      {func(text string) []string { return when(!healing(text), "converged") }, "converged"},
		"an idle scripted fault, as well": {func(text string) []string { return when(!strings.Contains(text, "optional"), "timeline[0]") }, "timeline[0]"},
	} {
		find := search(t, 2, 40, c.fails).Find
		if find == nil || find.Result.Checks[0].Name != c.want || find.Result.Checks[0].Passed {
			t.Errorf("%s: found %+v", name, find)
		}
	}
}

func TestAScriptedFaultThatTheScenarioNeedsStays(t *testing.T) {
	find := search(t, 2, 10, func(text string) []string {
		return when(strings.Contains(text, "crash: after") || !strings.Contains(text, "restart:"), "converged")
	}).Find
	if want := []string{"the scenario's own restart at s.yaml:7", "crash after call 1 of create Pod, down for 10s"}; !slices.Equal(find.Faults, want) {
		t.Errorf("got %q", find.Faults)
	}
}

// flat is a tree without its positions.
func flat(n *yamldoc.Node) []string {
	out := []string{fmt.Sprintf("%d %q %d", n.Kind, n.Text, len(n.Items)+len(n.Entries))}
	for _, item := range n.Items {
		out = append(out, flat(item)...)
	}
	for _, e := range n.Entries {
		out = append(append(out, flat(e.Key)...), flat(e.Value)...)
	}
	return out
}

func TestEncodedYAMLReadsBackTheSame(t *testing.T) {
	const source = `
base: &base {plain: 1.0, quoted: "1.0", duration: 60m, text: '60m', none: null, empty: "", on: 0755}
merged: {<<: *base, plain: -2}
check: room.all(h, blocked[?h].orValue(0) <= room[h]) && 'a' in b
value: ${a + 1}
when: 2026-01-01T00:00:00Z
lists: [[], {}, [a, {b: c}], -1]
block: |
  one
    two
`
	rapid.Check(t, func(t *rapid.T) {
		docs, err := yamldoc.Parse("s.yaml", []byte(source))
		if err != nil {
			t.Fatal(err)
		}
		want := with(docs[0], "any", text(rapid.String().Draw(t, "text")))
		data, err := encode(want)
		if err != nil {
			t.Fatal(err)
		}
		got, err := yamldoc.Parse("s.yaml", data)
		if err != nil || !reflect.DeepEqual(flat(got[0]), flat(want)) {
			t.Fatalf("%v:\n%s", err, data)
		}
	})
}
