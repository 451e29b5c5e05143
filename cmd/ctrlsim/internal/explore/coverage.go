package explore

import (
	"slices"
)

// Coverage is what a search went through.
type Coverage struct {
	Runs, Seeds, Combinations int
	Kinds                     []KindCoverage
	// Warnings counts the runs with each kind of finding that does not fail.
	Warnings map[string]int
}

// KindCoverage is the coverage of one kind of fault.
type KindCoverage struct {
	Name string
	// Points counts the places for it that the first run showed, and Alone those
	// at which it was tried as the only added fault.
	Points, Alone int
	// Fired counts the faults that hit something, in all runs.
	Fired int
}

func newCoverage(singles []fault) Coverage {
	c := Coverage{Warnings: map[string]int{}}
	for _, t := range faultKinds {
		c.Kinds = append(c.Kinds, KindCoverage{Name: string(t)})
	}
	for _, f := range singles {
		c.of(f).Points++
	}
	return c
}

func (c *Coverage) of(f fault) *KindCoverage {
	return &c.Kinds[slices.Index(faultKinds, f.kind)]
}

func (c *Coverage) add(t trial) {
	if c.Runs++; !t.single {
		c.Seeds++ // single faults share the first seed, and every other run has its own
	}
	if t.single {
		c.of(t.faults[0]).Alone++
	} else if len(t.faults) > 0 {
		c.Combinations++
	}
	for i, fired := range t.fired {
		if fired {
			c.of(t.faults[i]).Fired++
		}
	}
	if t.Result == nil {
		return
	}
	counted := slices.Clone(t.symptoms)
	for _, finding := range t.Result.Findings {
		if !slices.Contains(counted, finding.Kind) {
			counted = append(counted, finding.Kind)
			c.Warnings[finding.Kind]++
		}
	}
}
