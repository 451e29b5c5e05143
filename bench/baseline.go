package bench

import (
	"cmp"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/results"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Baseline is what results were when they were last accepted, with the rules
// for how far they may move. The zero value is empty, with the default rules.
type Baseline struct{ file baselineFile }

type baselineFile struct {
	results.Header
	Build string `json:"build"`
	// Seed and Seeds are the flags that the runs were made with. Seed is nil if
	// scenarios began at different ones.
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
	// Rules replace the file's, metric by metric.
	Rules map[string]Rule `json:"rules,omitempty"`
	// Unconverged counts the seeds without a convergence time, if any has one.
	Unconverged int `json:"unconverged,omitempty"`
	// Metrics holds means, and Spread the standard deviations that are not zero.
	Metrics map[string]float64 `json:"metrics"`
	Spread  map[string]float64 `json:"spread,omitempty"`
}

func (e entry) key() results.Case {
	return results.Case{Scenario: e.Scenario, Variant: e.Variant, Set: results.SetText(e.Set)}
}

func newEntry(runs []*sim.Result) entry {
	first := runs[0]
	e := entry{
		Scenario: first.Scenario, Variant: first.Variant, Set: first.Set, ScenarioHash: first.ScenarioHash,
		Metrics: map[string]float64{}, Spread: map[string]float64{},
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
		case seen[e.key()]:
			return nil, pos.Errorf("it holds %s twice", e.key())
		}
		if err := checkRules(pos, e.Rules, e.Metrics); err != nil {
			return nil, err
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

// Seeds gives the first seed of the baseline's runs, which is nil if each
// scenario had its own, and their number.
func (b *Baseline) Seeds() (first *int64, count int) { return b.file.Seed, b.file.Seeds }

// Update replaces the figures with those of runs. It keeps the rules, but for
// those whose metric is gone.
func (b *Baseline) Update(runs []*sim.Result) {
	own := map[results.Case]map[string]Rule{}
	for _, e := range b.file.Cases {
		own[e.key()] = e.Rules
	}
	f := baselineFile{Header: results.Header{APIVersion: results.APIVersion, Kind: "Baseline"}, Build: buildOf(runs)}
	measured := map[string]float64{}
	for i, g := range results.Groups(runs) {
		e := newEntry(g.Runs)
		e.Rules = applicable(own[g.Case], e.Metrics)
		maps.Copy(measured, e.Metrics)
		f.Cases, f.Seeds = append(f.Cases, e), max(f.Seeds, len(g.Runs))
		if first := g.Runs[0].Seed; i == 0 {
			f.Seed = &first
		} else if f.Seed != nil && *f.Seed != first {
			f.Seed = nil
		}
	}
	f.Rules = applicable(b.rules(), measured)
	slices.SortFunc(f.Cases, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.Scenario, b.Scenario), cmp.Compare(a.Variant, b.Variant), cmp.Compare(a.key().Set, b.key().Set))
	})
	b.file = f
}

// rules gives the file's rules over the default ones.
func (b *Baseline) rules() map[string]Rule {
	rules := defaultRules()
	maps.Copy(rules, b.file.Rules)
	return rules
}

func applicable(rules map[string]Rule, metrics map[string]float64) map[string]Rule {
	rules, builtIn := maps.Clone(rules), defaultRules()
	maps.DeleteFunc(rules, func(metric string, _ Rule) bool {
		_, measured := metrics[metric]
		_, always := builtIn[metric]
		return !measured && !always
	})
	return rules
}

// Write writes the baseline as JSON, sorted, with one figure a line.
func (b *Baseline) Write(w io.Writer) error { return results.Encode(w, b.file) }
