package judge

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Check is the verdict on one check. Its fields are those of sim.Check.
type Check struct {
	Name      string
	Passed    bool
	MustFail  bool
	Expected  string
	Message   string
	AtSeconds *float64
	Events    []string
	Parts     []string
	Suspects  []Suspect
}

// Verdict is the outcome of a run.
type Verdict struct {
	// Passed says that the failing checks are exactly the plan's Fails.
	Passed bool
	// Convergence and Recovery are nil if the run did not converge.
	Convergence, Recovery *time.Duration
	Metrics               map[string]float64
	Checks                []Check
	Findings              []Finding
}

// Fail records a failed check of the engine's own. Only the first of a name is kept.
func (j *Judge) Fail(name, expected, message string) {
	if !has(j.failures, name) {
		j.failures = append(j.failures, Check{Name: name, Expected: expected, Message: message, AtSeconds: new(j.now.Seconds())})
	}
}

// Report records a finding of the engine's own.
func (j *Judge) Report(f Finding) { j.detectors.Report(f) }

// Finish gives the verdict. A run that ends early is judged on its invariants
// and on what Fail was told, and need not fail what its variant lists.
func (j *Judge) Finish(now time.Duration, early bool) (*Verdict, error) {
	if err := j.End(now); err != nil {
		return nil, err
	}
	v := &Verdict{Passed: true, Metrics: map[string]float64{}, Checks: []Check{}, Findings: []Finding{}}
	for _, m := range j.measures.All() {
		if m.Name == "metrics" || !slices.Contains(j.lacks, m.Name) {
			v.Metrics[m.Name] = m.Number()
		}
	}
	for _, f := range j.detectors.Finish(j.now) {
		if j.plan.Findings[f.Kind] != "allow" {
			v.Findings = append(v.Findings, f)
		}
	}
	if j.converged != nil && !early {
		v.Convergence, v.Recovery = j.converged.outcome(j.now)
		v.Checks = append(v.Checks, j.convergedCheck(v.Convergence != nil))
	}
	for _, check := range j.invariants {
		v.Checks = append(v.Checks, *check)
	}
	if !early {
		if err := j.judgeEnd(v); err != nil {
			return nil, err
		}
	}
	v.Checks = append(v.Checks, j.failures...)
	for _, name := range j.plan.Fails {
		if !early && !has(v.Checks, name) {
			v.Checks = append(v.Checks, Check{Name: name, Passed: true})
		}
	}
	for i := range v.Checks {
		check := &v.Checks[i]
		listed := slices.Contains(j.plan.Fails, check.Name)
		check.MustFail = listed && (!early || !check.Passed)
		v.Passed = v.Passed && check.Passed != check.MustFail
	}
	if !early {
		if err := j.names.check(v.Passed && len(j.plan.Fails) == 0); err != nil {
			return nil, err
		}
	}
	return v, nil
}

func (j *Judge) judgeEnd(v *Verdict) error {
	if err := j.closeDeadlines(v); err != nil {
		return err
	}
	for _, x := range j.expect {
		check, err := j.judgeExpectation(x, v)
		if err != nil {
			return err
		}
		v.Checks = append(v.Checks, check)
	}
	for _, kind := range slices.Sorted(maps.Keys(j.plan.Findings)) {
		if j.plan.Findings[kind] == "fail" {
			v.Checks = append(v.Checks, findingCheck(kind, v.Findings))
		}
	}
	// A variant with Fails is broken on purpose.
	failed := map[string]bool{}
	for _, f := range v.Findings {
		if f.Broken && j.plan.Findings[f.Kind] == "" && len(j.plan.Fails) == 0 && !failed[f.Kind] {
			failed[f.Kind] = true
			v.Checks = append(v.Checks, findingCheck(f.Kind, []Finding{f}))
		}
	}
	v.Checks = append(v.Checks, j.stepsThatNeverRan()...)
	return nil
}

func findingCheck(kind string, findings []Finding) Check {
	for _, f := range findings {
		if f.Kind == kind {
			return Check{
				Name: kind, Expected: fmt.Sprintf("no %s finding", kind),
				Message: f.Message, AtSeconds: &f.AtSeconds, Events: f.Evidence,
			}
		}
	}
	return Check{Name: kind, Passed: true}
}

func has(checks []Check, name string) bool {
	return slices.ContainsFunc(checks, func(c Check) bool { return c.Name == name })
}
