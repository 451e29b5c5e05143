package explore

import (
	"slices"
	"time"
)

// Coverage is what a search went through.
type Coverage struct {
	Runs, Seeds, Combinations int
	// Points has an entry for each family that was asked for.
	Points []PointCoverage
	// Repeats counts the faults on calls that a point stands for, and RepeatsTried those that were tried too.
	Repeats, RepeatsTried int
	// Further counts the runs after the points.
	Further int
	// Next is the place at which a search that goes on begins.
	Next int
	// Surveyed is the time after which the first run had too many calls to follow, or zero.
	Surveyed time.Duration
	// Strangers are the kinds that have no points, as the scenario cannot name them.
	Strangers []string
	// Warnings counts the runs with each kind of finding that does not fail.
	Warnings map[string]int

	seeds map[int64]bool
}

// PointCoverage is the coverage of one family of faults, in one shard.
type PointCoverage struct {
	Family Family
	// Of the Total, the search began after Skipped and has Tried more. At Idle of those the fault did not fire.
	Total, Skipped, Tried, Idle int
}

// Left counts the points that are yet to be tried.
func (p PointCoverage) Left() int { return p.Total - p.Skipped - p.Tried }

func (c *Coverage) expect(p *plan) {
	c.Next, c.Repeats = p.From, (len(p.repeats)+p.Shard.Count-1-p.Shard.Index)/p.Shard.Count
	if c.Strangers = p.survey.strangers; p.survey.reach < p.survey.duration {
		c.Surveyed = p.survey.reach
	}
	for _, family := range p.Faults {
		c.Points = append(c.Points, PointCoverage{Family: family})
	}
	for place := p.Shard.Index; place < len(p.points); place += p.Shard.Count {
		of := c.of(p.points[place].fault)
		if of.Total++; place < p.From {
			of.Skipped++
		}
	}
}

func (c *Coverage) of(f fault) *PointCoverage {
	return &c.Points[slices.IndexFunc(c.Points, func(p PointCoverage) bool { return p.Family == f.kind.family() })]
}

func (c *Coverage) add(t trial) {
	if c.seeds == nil {
		c.seeds, c.Warnings = map[int64]bool{}, map[string]int{}
	}
	c.seeds[t.seed] = true
	if c.Runs, c.Seeds = c.Runs+1, len(c.seeds); len(t.faults) > 1 {
		c.Combinations++
	}
	switch t.role {
	case unplanned:
	case atPoint:
		of := c.of(t.faults[0])
		if of.Tried++; slices.Contains(t.fired, false) {
			of.Idle++
		}
	case atRepeat:
		c.RepeatsTried++
		fallthrough
	default:
		c.Further++
	}
	if t.role != unplanned {
		c.Next = t.place + 1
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
