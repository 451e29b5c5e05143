package bench

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Update accepts runs: each of their cases is added, or replaces the one that the
// baseline has. The other cases stay as they are, and so do the rules, but for
// those whose metric is gone. It refuses partial runs, and then changes nothing.
func (b *Baseline) Update(runs []*sim.Result) error {
	if i := slices.IndexFunc(runs, isPartial); i >= 0 {
		return input.Errorf("%s is partial, and makes no baseline", results.KeyOf(runs[i]))
	}
	var cases []entry
	for _, g := range results.Groups(runs) {
		cases = append(cases, newEntry(g.Runs))
	}
	f, kept := b.file, b.without(runs)
	if len(kept) == 0 {
		f = fileFor(cases)
	}
	own := map[results.Case]map[string]Rule{}
	for _, e := range b.file.Cases {
		own[e.key()] = e.Rules
	}
	for i := range cases {
		e := &cases[i]
		e.Rules = applicable(own[e.key()], e.Metrics)
		if e.Build == f.Build {
			e.Build = ""
		}
		if f.Seed != nil && *e.Seed == *f.Seed {
			e.Seed = nil
		}
		if e.Seeds == f.Seeds {
			e.Seeds = 0
		}
	}
	f.Rules = defaultRules()
	maps.Copy(f.Rules, b.file.Rules)
	b.file = f
	b.keep(append(cases, kept...))
	return nil
}

// fileFor gives the head of a file that is to hold just these cases.
func fileFor(cases []entry) baselineFile {
	f := baselineFile{Header: results.Header{APIVersion: results.APIVersion, Kind: "Baseline"}}
	for i, e := range cases {
		if i == 0 {
			f.Build, f.Seed = e.Build, e.Seed
		} else if f.Seed != nil && *f.Seed != *e.Seed {
			f.Seed = nil
		}
		f.Seeds = max(f.Seeds, e.Seeds)
	}
	return f
}

// NotRun names the baseline's cases that runs lack.
func (b *Baseline) NotRun(runs []*sim.Result) []string {
	var names []string
	for _, e := range b.without(runs) {
		names = append(names, e.key().String())
	}
	return names
}

// Prune drops the cases that NotRun names. Call it before Update, so that a rule
// stays if the new runs have its metric.
func (b *Baseline) Prune(runs []*sim.Result) {
	ran := ranIn(runs)
	b.file.Cases = slices.DeleteFunc(b.file.Cases, func(e entry) bool { return !ran[e.key()] })
}

func (b *Baseline) without(runs []*sim.Result) []entry {
	ran := ranIn(runs)
	return slices.DeleteFunc(slices.Clone(b.file.Cases), func(e entry) bool { return ran[e.key()] })
}

func ranIn(runs []*sim.Result) map[results.Case]bool {
	ran := map[results.Case]bool{}
	for _, r := range runs {
		ran[results.KeyOf(r).Case] = true
	}
	return ran
}

// keep makes cases the file's, in order, and drops the rules that none of them has a use for.
func (b *Baseline) keep(cases []entry) {
	slices.SortFunc(cases, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.Scenario, b.Scenario), cmp.Compare(a.Variant, b.Variant), cmp.Compare(a.key().Set, b.key().Set))
	})
	measured := map[string]float64{}
	for _, e := range cases {
		maps.Copy(measured, e.Metrics)
	}
	b.file.Cases, b.file.Rules = cases, applicable(b.file.Rules, measured)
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

func isPartial(r *sim.Result) bool { return r.Partial }
