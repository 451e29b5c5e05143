package bench

import (
	"errors"
	"math"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/results"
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
