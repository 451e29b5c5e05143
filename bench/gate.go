package bench

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/ctrlsim/ctrlsim/internal/results"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Verdict is how results stand against a baseline.
type Verdict struct {
	// Passed says that there is no regression.
	Passed bool `json:"passed"`
	// Cases counts the baseline's cases.
	Cases        int          `json:"cases"`
	Regressions  []Difference `json:"regressions"`
	Improvements []Difference `json:"improvements"`
	// Notes say what differs without being judged.
	Notes []string `json:"notes"`
}

// Difference is one way in which a case has left its baseline.
type Difference struct {
	Scenario string            `json:"scenario"`
	Variant  string            `json:"variant"`
	Set      map[string]string `json:"set,omitempty"`
	// Metric is empty if the difference is not in a metric. Baseline and Now are
	// means over the seeds, and nil where there is no value.
	Metric   string   `json:"metric,omitempty"`
	Baseline *float64 `json:"baseline,omitempty"`
	Now      *float64 `json:"now,omitempty"`
	// Message says it all in words, but for the case.
	Message string `json:"message"`
}

// standardErrors is the room that a metric gets, beyond its rule's, for varying
// from seed to seed. Another order of events acts much as other seeds would.
const standardErrors = 3

// Gate judges runs against the baseline. It is a regression if a metric has
// moved the wrong way past its tolerance, a run fails its checks or no longer
// converges, or a case of the baseline was not run.
func (b *Baseline) Gate(runs []*sim.Result) *Verdict {
	v := &Verdict{Cases: len(b.file.Cases), Regressions: []Difference{}, Improvements: []Difference{}}
	v.Notes = append([]string{}, buildNote(b.file.Build, buildOf(runs))...)
	groups := results.Groups(runs)
	var cases []results.Case
	for _, e := range b.file.Cases {
		cases = append(cases, e.key())
	}
	known := make([]bool, len(groups))
	for i, j := range match(cases, casesOf(groups)) {
		old := b.file.Cases[i]
		if j < 0 {
			v.Regressions = append(v.Regressions, old.difference("", "is missing: it is in the baseline, but was not run"))
			continue
		}
		known[j] = true
		b.judge(v, old, groups[j])
	}
	otherSeeds := false
	for j, g := range groups {
		if !known[j] {
			v.Notes = append(v.Notes, g.String()+": new, and not gated until the baseline is updated")
		}
		if failed := slices.DeleteFunc(slices.Clone(g.Runs), func(r *sim.Result) bool { return r.Passed }); len(failed) > 0 {
			message := fmt.Sprintf("fails its checks in %d of %s, first with seed %d", len(failed), results.Count(len(g.Runs), "run"), failed[0].Seed)
			v.Regressions = append(v.Regressions, newEntry(g.Runs).difference("", message))
		}
		otherSeeds = otherSeeds || len(g.Runs) != b.file.Seeds || b.file.Seed != nil && g.Runs[0].Seed != *b.file.Seed
	}
	if otherSeeds {
		v.Notes = append(v.Notes, "the seeds are not those of the baseline")
	}
	v.Passed = len(v.Regressions) == 0
	return v
}

func (b *Baseline) judge(v *Verdict, old entry, g results.Group) {
	now, rules := newEntry(g.Runs), b.rules()
	maps.Copy(rules, old.Rules)
	v.Notes = append(v.Notes, changeNote(old.key(), g.Case, old.ScenarioHash, now.ScenarioHash)...)

	if before, converged := old.Metrics[results.Convergence]; converged {
		never := len(g.Runs) - len(results.Values(g.Runs, results.Convergence))
		if never*b.file.Seeds > old.Unconverged*len(g.Runs) {
			d := now.difference(results.Convergence, fmt.Sprintf("no longer converges in %d of %s; it took %s", never, results.Count(len(g.Runs), "run"), results.Clock(before)))
			d.Baseline = &before
			v.Regressions = append(v.Regressions, d)
		}
	}
	for _, metric := range slices.Sorted(maps.Keys(old.Metrics)) {
		before := old.Metrics[metric]
		after, measured := now.Metrics[metric]
		rule, gated := rules[metric]
		if rule.Better == "ignore" || !measured && (!gated || metric == results.Convergence || metric == results.Recovery) {
			continue
		}
		if !measured {
			v.Regressions = append(v.Regressions, now.difference(metric, metric+" has a rule, but is no longer measured"))
			continue
		}
		chance := standardErrors * old.Spread[metric] * math.Sqrt(1/float64(b.file.Seeds)+1/float64(len(g.Runs)))
		allowed := rule.tolerance(before) + chance
		if round(math.Abs(after-before)) <= round(allowed) {
			continue
		}
		d := now.difference(metric, moved(metric, before, after))
		d.Baseline, d.Now = &before, &after
		switch {
		case !gated:
			v.Notes = append(v.Notes, fmt.Sprintf("%s: %s; it has no rule, so it is not gated", g.Case, d.Message))
		case rule.worse(after - before):
			d.Message += "; the tolerance is " + results.Format(metric, allowed)
			v.Regressions = append(v.Regressions, d)
		default:
			v.Improvements = append(v.Improvements, d)
		}
	}
}

func (e entry) difference(metric, message string) Difference {
	return Difference{Scenario: e.Scenario, Variant: e.Variant, Set: e.Set, Metric: metric, Message: message}
}

// moved gives the values as the baseline file has them, so that they can be looked up there.
func moved(metric string, before, after float64) string {
	way := "rose"
	if after < before {
		way = "fell"
	}
	number := func(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
	text := fmt.Sprintf("%s %s from %s to %s", metric, way, number(before), number(after))
	if before != 0 {
		text += fmt.Sprintf(" (%+.1f%%)", 100*(after-before)/math.Abs(before))
	}
	return text
}
