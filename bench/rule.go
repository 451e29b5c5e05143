package bench

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Rule says how far a metric may move the wrong way: by Absolute, plus Percent
// of its value in the baseline.
type Rule struct {
	// Better is "lower" or "higher"; "same" makes both ways wrong, and "ignore" neither.
	Better   string  `json:"better"`
	Percent  float64 `json:"percent,omitempty"`
	Absolute float64 `json:"absolute,omitempty"`
}

// defaultRules leave room for what another order of the same events does. That
// moves times by a few calls' latency, and counts by the reconciles that a work
// queue merges and the conflicts that are retried. It evicts nothing more.
func defaultRules() map[string]Rule {
	return map[string]Rule{
		results.Convergence: {Better: "lower", Percent: 2, Absolute: 0.25},
		results.Recovery:    {Better: "lower", Percent: 2, Absolute: 0.25},
		"evictions":         {Better: "lower"},
		"writes":            {Better: "lower", Percent: 10, Absolute: 3},
		"reconciles":        {Better: "lower", Percent: 20, Absolute: 5},
		"errors":            {Better: "lower", Percent: 20, Absolute: 3},
	}
}

// ruleFor gives a metric's rule: the case's, else one that was written into the
// file, else the default, in the direction that the measure states.
//
// By default a scenario's own measure may move neither way. A count gets no room,
// as one lost object matters. Any other number, such as a time, gets a little.
func (b *Baseline) ruleFor(metric string, old, now entry, runs []*sim.Result) Rule {
	if rule, ok := old.Rules[metric]; ok {
		return rule
	}
	rule, builtIn := defaultRules()[metric]
	if written, ok := b.file.Rules[metric]; ok && written != rule {
		return written
	}
	if !builtIn {
		rule.Better = "same"
		if old.Spread[metric] == 0 && fractional(old.Metrics[metric]) || slices.ContainsFunc(results.Values(runs, metric), fractional) {
			rule.Percent = 2
		}
	}
	rule.Better = cmp.Or(now.Better[metric], old.Better[metric], rule.Better)
	return rule
}

func fractional(v float64) bool { return v != math.Trunc(v) }

// collapsed reports whether half or more of a controller's work is gone, which is
// also what a controller that has stopped working looks like. From two to one is
// left out, as a work queue that merges two requests does that.
func collapsed(metric string, before, after, chance float64) bool {
	fall := before - after
	return slices.Contains([]string{"writes", "reconciles", "evictions"}, metric) &&
		fall > chance && fall >= before/2 && (fall > 1 || after == 0)
}

func (r Rule) check() error {
	if known := []string{"lower", "higher", "same", "ignore"}; !slices.Contains(known, r.Better) {
		return errors.New(input.Unknown("direction", r.Better, known))
	}
	if r.Percent < 0 || r.Absolute < 0 {
		return errors.New("a tolerance cannot be negative")
	}
	return nil
}

func (r Rule) tolerance(baseline float64) float64 {
	return r.Absolute + r.Percent/100*math.Abs(baseline)
}

func (r Rule) worse(change float64) bool {
	return r.Better == "same" || r.Better == "lower" && change > 0 || r.Better == "higher" && change < 0
}
