package explore

import (
	"context"
	"math/rand/v2"
	"slices"
)

const (
	// bareSeeds is the number of further seeds that are tried with no fault, first of all.
	bareSeeds = 3
	// generation is the number of runs that are planned at a time after the points. It
	// is fixed, so that what leads to what does not depend on the number of cores.
	generation = 24
)

// plan gives the candidates of a search. Each has a place: first come the points, and
// then runs without end. A shard takes every n-th place.
type plan struct {
	*explorer
	survey  *survey
	points  []point
	repeats []fault
	guide   guide
	// place is the next one to plan.
	place int
}

func (x *explorer) newPlan(s *survey) *plan {
	p := &plan{explorer: x, survey: s, points: s.points(x.Faults), repeats: s.repeats(x.Faults), place: x.From, guide: newGuide(x.plain, s)}
	p.points = slices.DeleteFunc(p.points, func(p point) bool { return !x.doc.canState(p.fault) })
	p.place += (x.Shard.Index - x.From%x.Shard.Count + x.Shard.Count) % x.Shard.Count
	return p
}

// next gives the points that are left, or else the next generation.
func (p *plan) next(ctx context.Context) (batch []candidate) {
	for ; p.place < len(p.points); p.place += p.Shard.Count {
		point, c := p.points[p.place], p.plain
		c.seed, c.faults, c.place, c.role = c.seed+point.reseed, []fault{point.fault}, p.place, atPoint
		batch = append(batch, c)
	}
	if len(batch) > 0 {
		return batch
	}
	p.followLeads(ctx)
	for ; len(batch) < generation; p.place += p.Shard.Count {
		c := p.further()
		c.place, c.faults = p.place, slices.DeleteFunc(slices.Clone(c.faults), func(f fault) bool { return !p.doc.canState(f) })
		batch = append(batch, c)
	}
	return batch
}

// further lets the ways of going on after the points take turns.
func (p *plan) further() candidate {
	const ways = 4
	beyond := p.place - len(p.points)
	turn, random := beyond/p.Shard.Count, rand.New(rand.NewPCG(uint64(p.plain.seed), uint64(p.place)))
	c := p.plain
	c.role = beyondPoints
	if i := turn/ways*p.Shard.Count + beyond%p.Shard.Count; turn%ways == 0 && i < len(p.repeats) {
		c.faults, c.role = p.repeats[i:i+1], atRepeat
		return c
	}
	if p.wants(Order) && (turn%ways == 1 || len(p.Faults) == 1 && turn%ways != ways-1) {
		if other, ok := p.guide.reorder(random); ok {
			return other
		}
	}
	if turn%ways != ways-1 {
		if other, ok := p.guide.nextPair(); ok {
			return other
		}
	}
	c.seed += int64(bareSeeds + shuffleSeeds + 1 + beyond)
	if c.faults = p.survey.combination(p.Faults, random); c.faults == nil && p.wants(Order) && len(p.survey.calls) > 0 {
		c.faults = []fault{p.survey.uneven(pick(random, []faultKind{unevenCalls, unevenWatches}), pick(random, unevenDelays))}
	}
	return c
}

func (x *explorer) wants(family Family) bool { return slices.Contains(x.Faults, family) }
