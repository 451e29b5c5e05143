package bench

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Verdict is how results stand against a baseline.
type Verdict struct {
	// Passed says that every run finished, and that there is no regression.
	Passed bool `json:"passed"`
	// Unfinished counts the runs that are missing. If any is, nothing was judged.
	Unfinished int `json:"unfinished,omitempty"`
	// Cases counts the baseline's cases, but for those that need another command.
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
// moved the wrong way past its tolerance, work has collapsed, a finding is new, a
// run is partial, fails its checks or no longer converges, or a case of the
// baseline was not run.
func (b *Baseline) Gate(runs []*sim.Result) *Verdict {
	v := &Verdict{Cases: len(b.file.Cases), Regressions: []Difference{}, Improvements: []Difference{}, Notes: []string{}}
	groups := results.Groups(runs)
	var cases []results.Case
	for _, e := range b.file.Cases {
		cases = append(cases, e.key())
	}
	known := make([]bool, len(groups))
	for i, j := range match(cases, casesOf(groups)) {
		old := b.filledIn(b.file.Cases[i])
		if j < 0 && b.needsOtherCommand(old, groups) {
			v.Cases--
			v.Notes = append(v.Notes, old.key().String()+": not gated by this command, which overrides other params")
			continue
		}
		if j < 0 {
			v.Regressions = append(v.Regressions, old.difference("", "is missing: it is in the baseline, but was not run"))
			continue
		}
		known[j] = true
		if !slices.ContainsFunc(groups[j].Runs, isPartial) {
			b.judge(v, old, groups[j])
		}
	}
	for j, g := range groups {
		if !known[j] {
			v.Notes = append(v.Notes, g.String()+": new, and not gated until the baseline is updated")
		}
		if slices.ContainsFunc(g.Runs, isPartial) {
			v.Regressions = append(v.Regressions, newEntry(g.Runs).difference("", "is partial: it was stopped before its end"))
		}
		if failed := slices.DeleteFunc(slices.Clone(g.Runs), func(r *sim.Result) bool { return r.Passed }); len(failed) > 0 {
			message := fmt.Sprintf("fails its checks in %d of %s, first with seed %d", len(failed), results.Count(len(g.Runs), "run"), failed[0].Seed)
			v.Regressions = append(v.Regressions, newEntry(g.Runs).difference("", message))
		}
	}
	v.Passed = len(v.Regressions) == 0
	return v
}

// needsOtherCommand reports whether a case that was not run could not have been:
// its variant ran as another of the baseline's cases, which overrides other params,
// and one command overrides the same params in all the runs of a variant.
func (b *Baseline) needsOtherCommand(e entry, groups []results.Group) bool {
	sameNames := func(set map[string]string) bool {
		return maps.EqualFunc(set, e.Set, func(string, string) bool { return true })
	}
	return slices.ContainsFunc(groups, func(g results.Group) bool {
		return g.Scenario == e.Scenario && g.Variant == e.Variant && !sameNames(g.Runs[0].Set) &&
			slices.ContainsFunc(b.file.Cases, func(other entry) bool { return other.key() == g.Case })
	})
}

func (b *Baseline) judge(v *Verdict, old entry, g results.Group) {
	now := newEntry(g.Runs)
	v.noteOnce(buildNote(old.Build, now.Build)...)
	if now.Seeds != old.Seeds || old.Seed != nil && *now.Seed != *old.Seed {
		v.noteOnce("the seeds are not those of the baseline")
	}
	v.Notes = append(v.Notes, changeNote(old.key(), g.Case, old.ScenarioHash, now.ScenarioHash)...)

	if before, converged := old.Metrics[results.Convergence]; converged {
		never := len(g.Runs) - len(results.Values(g.Runs, results.Convergence))
		if never*old.Seeds > old.Unconverged*len(g.Runs) {
			d := now.difference(results.Convergence, fmt.Sprintf("no longer converges in %d of %s; it took %s", never, results.Count(len(g.Runs), "run"), results.Clock(before)))
			d.Baseline = &before
			v.Regressions = append(v.Regressions, d)
		}
	}
	for _, metric := range slices.Sorted(maps.Keys(old.Metrics)) {
		v.judgeMetric(metric, b.ruleFor(metric, old, now, g.Runs), old, now)
	}
	for _, metric := range slices.Sorted(maps.Keys(now.Metrics)) {
		if _, known := old.Metrics[metric]; !known {
			v.Notes = append(v.Notes, fmt.Sprintf("%s: %s is new, and not gated until the baseline is updated", g.Case, metric))
		}
	}
	v.judgeFindings(old, now, g.Runs)
}

func (v *Verdict) judgeMetric(metric string, rule Rule, old, now entry) {
	before := old.Metrics[metric]
	after, measured := now.Metrics[metric]
	if rule.Better == "ignore" || !measured && (metric == results.Convergence || metric == results.Recovery) {
		return
	}
	if !measured {
		v.Regressions = append(v.Regressions, now.difference(metric, metric+" is no longer measured"))
		return
	}
	chance := standardErrors * old.Spread[metric] * math.Sqrt(1/float64(old.Seeds)+1/float64(now.Seeds))
	allowed := rule.tolerance(before) + chance
	d := now.difference(metric, moved(metric, before, after))
	d.Baseline, d.Now = &before, &after
	switch {
	case rule.Better == "lower" && collapsed(metric, before, after, chance):
		d.Message += "; a collapse of work is a change to approve"
		v.Regressions = append(v.Regressions, d)
	case round(math.Abs(after-before)) <= round(allowed):
	case rule.worse(after - before):
		d.Message += "; the tolerance is " + results.Format(metric, allowed)
		if rule.Better == "same" {
			d.Message += ", either way"
		}
		v.Regressions = append(v.Regressions, d)
	default:
		v.Improvements = append(v.Improvements, d)
	}
}

func (v *Verdict) noteOnce(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(v.Notes, note) {
			v.Notes = append(v.Notes, note)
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
