package explore

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// leadsAtATime is the number of leads that are surveyed for each generation.
	leadsAtATime = 3
	// maxKept bounds the surveys that are kept, and maxLeads the leads that wait for one.
	maxKept, maxLeads = 12, 500
	// recoveryPoints is the number of known points that are tried again right after a lead's fault.
	recoveryPoints = 4
)

// guide leads the runs after the points to what is new. A run in which the controller
// has gone a way that it went in no other is a lead. Its trace shows calls that only
// its faults bring about, and those get faults in turn.
type guide struct {
	marks map[uint64]bool
	sites map[site]bool
	// waiting has the leads without a survey, those with the most news first.
	waiting []*lead
	// surveyed has the run without faults, and the latest leads.
	surveyed []*lead
	// pairs has, for each lead, the runs with one fault more that are yet to be made.
	pairs [][]candidate
}

type lead struct {
	candidate
	news   int
	survey *survey
}

func newGuide(plain candidate, s *survey) guide {
	plain.role = beyondPoints
	g := guide{marks: map[uint64]bool{}, sites: map[site]bool{}, surveyed: []*lead{{candidate: plain, survey: s}}}
	for _, calls := range s.sites {
		g.sites[calls[0].site()] = true
	}
	return g
}

// learn takes a run, and reports whether it has done something new.
func (g *guide) learn(t trial) bool {
	if t.EndState == nil {
		return false
	}
	first, known := len(g.marks) == 0, len(g.marks)
	for _, mark := range t.EndState.Marks {
		g.marks[mark] = true
	}
	l := &lead{candidate: g.surveyed[0].candidate, news: len(g.marks) - known}
	if l.seed, l.faults = t.seed, t.faults; l.news > 0 && !first && len(t.faults) < maxCombined {
		g.waiting = append(g.waiting, l)
		slices.SortStableFunc(g.waiting, func(a, b *lead) int { return b.news/max(1, len(b.faults)) - a.news/max(1, len(a.faults)) })
		g.waiting = g.waiting[:min(len(g.waiting), maxLeads)]
	}
	return l.news > 0
}

// followLeads surveys the best leads, each by running it again with a trace.
func (p *plan) followLeads(ctx context.Context) {
	g := &p.guide
	for range min(leadsAtATime, len(g.waiting)) {
		l := g.waiting[0]
		g.waiting = g.waiting[1:]
		var err error
		if _, l.survey, err = p.surveyed(ctx, l.candidate); err != nil {
			continue // the budget has ended, since the run could finish before
		}
		if g.surveyed = append(g.surveyed, l); len(g.surveyed) > maxKept {
			g.surveyed = slices.Delete(g.surveyed, 1, 2)
		}
		if pairs := g.pairsOf(l, p.Faults); len(pairs) > 0 {
			g.pairs = append(g.pairs, pairs)
		}
	}
}

// since is the time from which a lead's faults are all in force. A fault before that would change what they strike.
func (l *lead) since() (at time.Duration) {
	for _, f := range l.faults {
		at = max(at, f.at)
	}
	return at
}

// and adds a fault. It is armed first, so that it counts the calls that the others decide.
func (l *lead) and(f fault) candidate {
	c := l.candidate
	c.faults = append([]fault{f}, l.faults...)
	return c
}

// pairsOf gives a lead one fault more: at each point that no run has had, and at a few on its way to recovery.
func (g *guide) pairsOf(l *lead, families []Family) (pairs []candidate) {
	recovery := 0
	for _, p := range l.survey.points(families) {
		switch since := l.since(); {
		case p.site == site{} || p.fault.at <= since || p.tier >= unlikely:
		case !g.sites[p.site]:
			pairs = append(pairs, l.and(p.fault))
		case recovery < recoveryPoints && len(l.faults) > 0 && p.fault.at < since+aftermath:
			pairs, recovery = append(pairs, l.and(p.fault)), recovery+1
		}
	}
	for _, calls := range l.survey.sites {
		g.sites[calls[0].site()] = true
	}
	return pairs
}

// nextPair lets the leads take turns.
func (g *guide) nextPair() (candidate, bool) {
	if len(g.pairs) == 0 {
		return candidate{}, false
	}
	pairs := g.pairs[0]
	if g.pairs = g.pairs[1:]; len(pairs) > 1 {
		g.pairs = append(g.pairs, pairs[1:])
	}
	return pairs[0], true
}

// reorder swaps two events in the run of a lead, or in that without faults.
func (g *guide) reorder(random *rand.Rand) (candidate, bool) {
	for _, l := range []*lead{pick(random, g.surveyed), g.surveyed[0]} {
		if f, ok := l.survey.swap(l.since(), random); ok {
			return l.and(f), true
		}
	}
	return candidate{}, false
}
