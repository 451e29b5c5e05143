package judge

import (
	"strings"
	"testing"
	"time"
)

const pendingAndRunning = `
params: {limit: 1m, wanted: true}
measures:
  pending: {count: {kind: Pod, where: "self.status.?phase.orValue('') == 'Pending'"}}
  running: {count: {kind: Pod, where: "self.status.?phase.orValue('') == 'Running'"}}
`

// phases gives one pod's phase from each time on.
type phases []struct {
	at    time.Duration
	phase string
}

func TestWithinIsJudgedAlikeInEveryKindOfCheck(t *testing.T) {
	const m = time.Minute
	for name, c := range map[string]struct {
		phases phases
		says   string
	}{
		"in time":            {phases{{m, "Pending"}, {m + time.Second, "Running"}}, ""},
		"at the deadline":    {phases{{m, "Pending"}, {2 * m, "Running"}}, ""},
		"Q need not last":    {phases{{m, "Pending"}, {2 * m, "Running"}, {3 * m, "Failed"}}, ""},
		"met before the end": {phases{{59*m + 30*time.Second, "Pending"}, {59*m + 40*time.Second, "Running"}}, ""},
		"a nanosecond late":  {phases{{m, "Pending"}, {2*m + 1, "Running"}}, "`pending > 0` came to hold at 1m, and `running > 0` had not held by 2m, with running = 0"},
		"never":              {phases{{m, "Pending"}}, "had not held by 2m"},
		"P need not last":    {phases{{m, "Pending"}, {m + 1, "Failed"}}, "had not held by 2m"},
		"Q only before":      {phases{{0, "Running"}, {m, "Pending"}}, "had not held by 2m"},
		"the second time":    {phases{{m, "Pending"}, {2 * m, "Running"}, {5 * m, "Pending"}, {7 * m, "Running"}}, "had not held by 6m"},
		"no new deadline":    {phases{{m, "Pending"}, {m + 1, "Failed"}, {2 * m, "Pending"}, {2*m + 1, "Running"}}, "had not held by 2m"},
		"P never holds":      {phases{{m, "Running"}}, "`pending > 0` never held, with pending = 0"},
		"due at the end":     {phases{{59 * m, "Pending"}}, "had not held by 1h"},
		"due past the end":   {phases{{59*m + time.Second, "Pending"}}, "its deadline is at 1h0m1s"},
	} {
		for _, place := range []string{"expect: {soon: %s}", "invariants: {soon: %s}", "converged: %s"} {
			t.Run(name+"/"+place[:6], func(t *testing.T) {
				r := begin(t, pendingAndRunning+strings.Replace(place, "%s", `"within(limit, pending > 0, running > 0)"`, 1))
				for _, p := range c.phases {
					r.put(p.at, "a", pod{phase: p.phase})
				}
				v := r.finish()
				if got := failures(v); v.Passed != (c.says == "") || !strings.Contains(got, c.says) || !v.Passed && v.Convergence != nil {
					t.Errorf("passed is %t with convergence %v, and the failures are %q; want %q", v.Passed, v.Convergence, got, c.says)
				}
				if len(v.Metrics) != 6 {
					t.Errorf("the metrics are %v", v.Metrics)
				}
			})
		}
	}
}

func TestAnInvariantBreaksWhenItsDeadlinePasses(t *testing.T) {
	r := begin(t, pendingAndRunning+`invariants: {soon: "within('90s', now >= limit, running > 0)"}`)
	v, err := r.Finish(3*time.Minute, true)
	if r.must(err); v.Passed || *v.Checks[0].AtSeconds != 150.000000001 {
		t.Errorf("got %s", failures(v))
	}
}

func TestWithinJoinsWithOtherConditions(t *testing.T) {
	r := begin(t, pendingAndRunning+`
invariants:
  excused: "pending == 0 || within(limit, errors > 0, running > 0)"
  needed: "!wanted || within(limit, errors > 0, running > 0)"
expect:
  negated: "!within(limit, errors > 0, running > 0)"
  both: "within(limit, [1, 2].exists(n, running == n), running > 0) && !within(2 * limit, running > 0, running > 1)"`)
	r.put(time.Minute, "a", pod{phase: "Running"})
	var failed []string
	for _, c := range r.finish().Checks {
		if !c.Passed {
			failed = append(failed, c.Name)
		}
	}
	if got := strings.Join(failed, " "); got != "needed negated" {
		t.Errorf("these failed: %s", got)
	}
}

func TestWithinIsRefusedWhereItCannotBeMeant(t *testing.T) {
	for text, says := range map[string]string{
		`expect: {a: "within(limit, pending > 0)"}`:                               "wrong arguments for within",
		`expect: {a: "within(60, pending > 0, running > 0)"}`:                     "within takes a duration",
		`expect: {a: "within(now, pending > 0, running > 0)"}`:                    "within takes a duration",
		`expect: {a: "within(limit * -1, pending > 0, running > 0)"}`:             "is not negative",
		`expect: {a: "within(limit, pending, running > 0)"}`:                      "expected true or false",
		`expect: {a: "within(limit, pending > 0, runnning > 0)"}`:                 `did you mean "running"`,
		`expect: {a: "within(limit, pending > 0, peak(running) > 0)"}`:            "peak looks back",
		`expect: {a: "within(limit, true, within(limit, true, true))"}`:           "not inside another within",
		`expect: {a: "[1].all(n, within(limit, pending > n, true))"}`:             "inside all, exists",
		`timeline: [{when: "within(limit, true, true)", delete: {kind: Secret}}]`: "within can stand only in",
	} {
		if _, err := compile(pendingAndRunning+text, "default", Sources{}); err == nil || !strings.Contains(err.Error(), says) || !strings.HasPrefix(err.Error(), "s.yaml:10") {
			t.Errorf("%s: got %v, want %q on line 10", text, err, says)
		}
	}
}
