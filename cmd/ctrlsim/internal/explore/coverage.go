package explore

import (
	"slices"
	"time"
)

// Coverage is what a search went through.
type Coverage struct {
	Runs         int `json:"runs"`
	Seeds        int `json:"seeds"`
	Combinations int `json:"combinations"`
	// Points has an entry for each family that was asked for. Planned counts the points of all shards.
	Points  []PointCoverage `json:"points"`
	Planned int             `json:"-"`
	// Repeats counts the faults on calls that a point stands for, and RepeatsTried those that were tried too.
	Repeats      int `json:"repeats"`
	RepeatsTried int `json:"repeatsTried"`
	// Further counts the runs after the points, and Novel the runs with faults in which the controller did something new.
	Further int `json:"further"`
	Novel   int `json:"novel"`
	// Next is the place at which a search that goes on begins.
	Next int `json:"-"`
	// Surveyed is the time after which the first run had too many calls to follow, or zero.
	Surveyed time.Duration `json:"surveyedNanos,omitempty"`
	// Strangers are the kinds that have no points, as the scenario cannot name them.
	Strangers []string `json:"unknownKinds,omitempty"`
	// Unexercised has what the scenario never does, and the search therefore cannot reach.
	Unexercised []Unexercised `json:"unexercised,omitempty"`
	// Warnings counts the runs with each kind of finding that does not fail.
	Warnings map[string]int `json:"warnings,omitempty"`
	// Doubts counts the runs with each difference in the end state that is no find.
	Doubts map[string]int `json:"doubts,omitempty"`

	seeds map[int64]bool
}

// PointCoverage is the coverage of one family of faults, in one shard.
type PointCoverage struct {
	Family Family `json:"fault"`
	// Of the Total, the search began after Skipped and has Tried more. At Idle of those the fault did not fire.
	Total   int `json:"total"`
	Skipped int `json:"skipped"`
	Tried   int `json:"tried"`
	Idle    int `json:"idle"`
}

// Left counts the points that are yet to be tried.
func (p PointCoverage) Left() int { return p.Total - p.Skipped - p.Tried }

func (c *Coverage) expect(p *plan) {
	c.Next, c.Planned, c.Repeats = p.From, len(p.points), (len(p.repeats)+p.Shard.Count-1-p.Shard.Index)/p.Shard.Count
	if c.Strangers = p.survey.strangers; p.survey.reach < p.survey.duration {
		c.Surveyed = p.survey.reach
	}
	c.Unexercised = p.survey.unexercised()
	for _, family := range p.Faults {
		c.Points = append(c.Points, PointCoverage{Family: family})
	}
	for place := p.Shard.Index; place < len(p.points); place += p.Shard.Count {
		of := c.of(p.points[place].fault.kind.family())
		if of.Total++; place < p.From {
			of.Skipped++
		}
	}
}

func (c *Coverage) of(family Family) *PointCoverage {
	i := slices.IndexFunc(c.Points, func(p PointCoverage) bool { return p.Family == family })
	if i < 0 {
		i, c.Points = len(c.Points), append(c.Points, PointCoverage{Family: family})
	}
	return &c.Points[i]
}

func (c *Coverage) add(t trial) {
	if c.seeds == nil {
		c.seeds, c.Warnings, c.Doubts = map[int64]bool{}, map[string]int{}, map[string]int{}
	}
	c.seeds[t.seed] = true
	if c.Runs, c.Seeds = c.Runs+1, len(c.seeds); len(t.faults) > 1 {
		c.Combinations++
	}
	switch t.role {
	case unplanned:
	case atPoint:
		of := c.of(t.faults[0].kind.family())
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
	c.addDoubts(t)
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

func (c *Coverage) addDoubts(t trial) {
	for _, doubt := range t.doubts {
		c.Doubts[doubt]++
	}
}

// Join adds the coverage of another shard. Every shard has run the bare seeds.
func (c *Coverage) Join(shard Coverage) {
	c.Seeds += shard.Seeds - min(c.Seeds, shard.Seeds, 1+bareSeeds)
	c.Runs, c.Combinations = c.Runs+shard.Runs, c.Combinations+shard.Combinations
	c.Repeats, c.RepeatsTried = c.Repeats+shard.Repeats, c.RepeatsTried+shard.RepeatsTried
	c.Further, c.Novel = c.Further+shard.Further, c.Novel+shard.Novel
	c.Surveyed, c.Strangers, c.Unexercised = shard.Surveyed, shard.Strangers, shard.Unexercised
	for _, p := range shard.Points {
		of := c.of(p.Family)
		*of = PointCoverage{p.Family, of.Total + p.Total, of.Skipped + p.Skipped, of.Tried + p.Tried, of.Idle + p.Idle}
	}
	c.Warnings, c.Doubts = summed(c.Warnings, shard.Warnings), summed(c.Doubts, shard.Doubts)
}

func summed(a, b map[string]int) map[string]int {
	sum := map[string]int{}
	for _, counts := range []map[string]int{a, b} {
		for key, n := range counts {
			sum[key] += n
		}
	}
	return sum
}
