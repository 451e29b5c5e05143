package bench

import (
	"cmp"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Baseline is what results were when they were last accepted, with the rules
// for how far they may move. The zero value is empty, with the default rules.
type Baseline struct{ file baselineFile }

type baselineFile struct {
	results.Header
	// Build, Seed and Seeds say how the runs were made, where a case does not.
	// Seed is nil if scenarios began at different ones.
	Build string          `json:"build"`
	Seed  *int64          `json:"seed,omitempty"`
	Seeds int             `json:"seeds"`
	Rules map[string]Rule `json:"rules"`
	Cases []entry         `json:"cases"`
}

// entry is one case, over all its seeds.
type entry struct {
	Scenario     string            `json:"scenario"`
	Variant      string            `json:"variant"`
	Set          map[string]string `json:"set,omitempty"`
	ScenarioHash string            `json:"scenarioHash"`
	// Build, Seed and Seeds are set where they are not the file's.
	Build string `json:"build,omitempty"`
	Seed  *int64 `json:"seed,omitempty"`
	Seeds int    `json:"seeds,omitempty"`
	// Better holds the directions that the scenario's measures stated.
	Better map[string]string `json:"better,omitempty"`
	// Rules replace the file's, metric by metric.
	Rules map[string]Rule `json:"rules,omitempty"`
	// Unconverged counts the seeds without a convergence time, if any has one.
	Unconverged int `json:"unconverged,omitempty"`
	// Metrics holds means, and Spread the standard deviations that are not zero.
	Metrics map[string]float64 `json:"metrics"`
	Spread  map[string]float64 `json:"spread,omitempty"`
	// Findings holds the most that one run had, for each kind and controller. It
	// is nil if they were not recorded, and empty if there was none.
	Findings map[string]int `json:"findings,omitzero"`
}

func (e entry) key() results.Case {
	return results.Case{Scenario: e.Scenario, Variant: e.Variant, Set: results.SetText(e.Set)}
}

func newEntry(runs []*sim.Result) entry {
	first := runs[0]
	e := entry{
		Scenario: first.Scenario, Variant: first.Variant, Set: first.Set, ScenarioHash: first.ScenarioHash,
		Metrics: map[string]float64{}, Spread: map[string]float64{}, Findings: countFindings(runs),
		Build: buildOf(runs), Seed: new(first.Seed), Seeds: len(runs), Better: first.Better,
	}
	for _, metric := range results.Metrics(runs) {
		values := results.Values(runs, metric)
		if len(values) == 0 {
			continue
		}
		e.Metrics[metric] = round(stat.Mean(values, nil))
		if values[0] != values[len(values)-1] {
			e.Spread[metric] = round(stat.StdDev(values, nil))
		}
		if metric == results.Convergence {
			e.Unconverged = len(runs) - len(values)
		}
	}
	return e
}

// round keeps three decimals, or three digits of a small number, so that a diff is readable.
func round(v float64) float64 {
	format := byte('f')
	if math.Abs(v) < 1 {
		format = 'g'
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, format, 3, 64), 64)
	return rounded
}

// ReadBaseline reads what Write wrote. Name is for its errors, which match sim.ErrBadInput.
func ReadBaseline(name string, data []byte) (*Baseline, error) {
	var f baselineFile
	if err := results.Decode(name, data, "Baseline", &f); err != nil {
		return nil, err
	}
	pos := input.Pos{File: name}
	if len(f.Cases) == 0 || f.Seeds < 1 {
		return nil, pos.Errorf(`a baseline needs "cases" and "seeds"`)
	}
	seen, measured := map[results.Case]bool{}, map[string]float64{}
	for i, e := range f.Cases {
		switch {
		case e.Scenario == "" || e.Variant == "" || len(e.Metrics) == 0:
			return nil, pos.Errorf("case %d lacks its scenario, variant or metrics", i+1)
		case e.Seeds < 0:
			return nil, pos.Errorf("%s cannot have %d seeds", e.key(), e.Seeds)
		case seen[e.key()]:
			return nil, pos.Errorf("it holds %s twice", e.key())
		}
		if err := checkRules(pos, e.Rules, e.Metrics); err != nil {
			return nil, err
		}
		for _, metric := range slices.Sorted(maps.Keys(e.Better)) {
			if err := (Rule{Better: e.Better[metric]}).check(); err != nil {
				return nil, pos.Errorf("%s: %s: %w", e.key(), metric, err)
			}
		}
		seen[e.key()] = true
		maps.Copy(measured, e.Metrics)
	}
	if err := checkRules(pos, f.Rules, measured); err != nil {
		return nil, err
	}
	return &Baseline{f}, nil
}

// checkRules refuses a rule for no metric, which would gate nothing.
func checkRules(pos input.Pos, rules map[string]Rule, metrics map[string]float64) error {
	known := slices.AppendSeq(slices.Collect(maps.Keys(metrics)), maps.Keys(defaultRules()))
	for _, metric := range slices.Sorted(maps.Keys(rules)) {
		if !slices.Contains(known, metric) {
			return pos.Errorf("rules: %s", input.Unknown("metric", metric, known))
		}
		if err := rules[metric].check(); err != nil {
			return pos.Errorf("the rule for %s: %w", metric, err)
		}
	}
	return nil
}

// SeedsOf gives the first seed of a case's runs, which is nil if each scenario had
// its own, and their number. For a case that it lacks, it gives those of the file.
func (b *Baseline) SeedsOf(scenario, variant string, set map[string]string) (first *int64, count int) {
	first, count = b.file.Seed, b.file.Seeds
	for _, e := range b.file.Cases {
		if e.Scenario != scenario || e.Variant != variant {
			continue
		}
		// Failing the case itself, the gate may pair it with one that has other params.
		e = b.filledIn(e)
		if first, count = e.Seed, e.Seeds; maps.Equal(e.Set, set) {
			break
		}
	}
	return first, count
}

// filledIn gives a case with what it leaves to the file.
func (b *Baseline) filledIn(e entry) entry {
	e.Build, e.Seed, e.Seeds = cmp.Or(e.Build, b.file.Build), cmp.Or(e.Seed, b.file.Seed), cmp.Or(e.Seeds, b.file.Seeds)
	return e
}

// Write writes the baseline as JSON, sorted, with one figure a line.
func (b *Baseline) Write(w io.Writer) error { return results.Encode(w, b.file) }
