package explore

import (
	"cmp"
	"slices"
	"time"
)

// point is a place for one fault. It stands for all that are alike.
type point struct {
	fault fault
	// site is that of the call which it is about, if there is one.
	site site
	tier tier
	// cost orders the points of one family in a tier.
	cost int
	// reseed is added to the seed.
	reseed int64
}

// tier says how likely a point is to show a bug. A search finishes each before the next.
type tier int

const (
	// racy points are those that the trace shows to be open to a race or a crash.
	racy tier = iota
	likely
	ordinary
	unlikely
	// ofSetUp is for an operator's start and install.
	ofSetUp
)

// usualDelays are long enough for other things to happen meanwhile.
var usualDelays = map[faultKind]time.Duration{crashAfter: 10 * time.Second, restart: 10 * time.Second, slowCall: 20 * time.Second}

// points gives every point of some families, the most promising first.
func (s *survey) points(families []Family) []point {
	all := slices.Concat(s.overtakings(), s.slowWrites(), s.staleCaches(), s.quietRestarts(), s.callPoints(), s.shuffles())
	all = slices.DeleteFunc(all, func(p point) bool { return !slices.Contains(families, p.fault.kind.family()) })
	slices.SortStableFunc(all, func(a, b point) int { return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.cost, b.cost)) })

	// Within a tier the families take turns, and those that find races take two.
	type lane struct {
		tier
		Family
	}
	turns, seen := map[lane]int{}, map[point]bool{}
	var points []point
	for _, p := range all {
		same := point{fault: p.fault, reseed: p.reseed}
		if same.fault.rival = ""; seen[same] {
			continue
		}
		seen[same] = true
		l := lane{p.tier, p.fault.kind.family()}
		if p.cost, turns[l] = turns[l], turns[l]+1; l.Family != Stale && l.Family != Delay {
			turns[l]++
		}
		points = append(points, p)
	}
	slices.SortStableFunc(points, func(a, b point) int {
		return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.cost, b.cost),
			cmp.Compare(slices.Index(Families, a.fault.kind.family()), slices.Index(Families, b.fault.kind.family())))
	})
	return points
}

// point gives one that is about a call.
func (c *call) point(f fault, t tier, cost int) point {
	if c.setUp {
		t = ofSetUp
	}
	return point{fault: f, site: c.site(), tier: t, cost: cost}
}

// representatives gives the calls that stand for a site: its first, and the same for
// the same object after each later step, which may have changed what is at stake.
func representatives(calls []*call) []*call {
	chosen := calls[:1:1]
	for _, c := range calls {
		if last := chosen[len(chosen)-1]; c.hadEffect() && c.step != last.step && c.object == last.object && c.request == last.request {
			chosen = append(chosen, c)
		}
	}
	return chosen
}

// callPoints gives the faults on single calls, and the outages that begin with them.
func (s *survey) callPoints() (points []point) {
	// A site is the less news, the more others there are for the same calls.
	others := map[target]int{}
	for _, calls := range s.sites {
		first := calls[0]
		cost := others[first.target.anyName()]
		if first.hadEffect() {
			others[first.target.anyName()]++
		}
		for round, c := range representatives(calls) {
			for _, kind := range c.faultKinds() {
				points = append(points, c.point(c.strike(kind, usualDelays[kind]), min(c.tierOf(kind)+tier(min(round, 2)), unlikely), cost+round))
			}
		}
		if !first.hadEffect() {
			continue
		}
		points = append(points, first.point(s.outage(first, 2*time.Minute), ordinary, cost))
		if _, isWatched := s.watched[first.target.watch()]; isWatched && cost == 0 {
			points = append(points, first.point(fault{kind: droppedWatch, target: first.target.watch(), at: first.began.Truncate(time.Millisecond)}, ordinary, 0))
		}
	}
	return points
}

func (c *call) tierOf(kind faultKind) tier {
	outside := c.target.service != ""
	switch {
	case !c.hadEffect() && c.target.writes(), kind == throttled, kind == slowCall && !c.hadEffect():
		return unlikely
	case kind == crashAfter && c.next != nil, kind == serverError && outside:
		return racy
	case kind == crashAfter, kind == serverError && c.hadEffect(), kind == lostReply && (outside || c.target.operation == "create"):
		return likely
	default:
		return ordinary
	}
}

// outage fails the calls of a target from one of them on, for longer than quick retries last.
func (s *survey) outage(c *call, span time.Duration) fault {
	from := c.began.Truncate(time.Millisecond)
	return s.window(outage, c.target.anyName(), from, from+span-time.Millisecond, 0)
}

// quietRestarts crashes each program once it has done what a step asked for, and has nothing in flight.
func (s *survey) quietRestarts() (points []point) {
	const quiet = 2 * time.Second
	type turn struct{ program, step string }
	done, next := map[turn]bool{}, map[string]time.Duration{}
	for _, c := range slices.Backward(s.calls) {
		if !c.hadEffect() {
			continue
		}
		t := turn{c.target.program, c.step}
		busy, hasNext := next[t.program]
		if !hasNext {
			busy = s.duration
		}
		if next[t.program] = c.began; done[t] || busy-c.at < quiet {
			continue
		}
		done[t] = true
		f := fault{kind: restart, target: target{program: t.program}, at: (c.at + quiet/2).Truncate(time.Millisecond), delay: usualDelays[restart]}
		points = append(points, c.point(f, likely, 0))
	}
	// The first and the last stand for most of them.
	for i := range points {
		if points[i].tier == likely && (i == 0 || i == len(points)-1) {
			points[i].tier, points[i].cost = racy, 1
		}
	}
	return points
}

// maxRepeats bounds the calls of one site that are tried.
const maxRepeats = 2000

// repeats gives the faults on the calls that the points stand for, a round of each site at a time.
func (s *survey) repeats(families []Family) (faults []fault) {
	var rounds [][]fault
	for _, calls := range s.sites {
		tried := map[*call]bool{}
		for _, c := range representatives(calls) {
			tried[c] = true
		}
		others := slices.DeleteFunc(slices.Clone(scatter(calls)), func(c *call) bool { return tried[c] || c.setUp })
		for round, c := range others[:min(len(others), maxRepeats)] {
			if round == len(rounds) {
				rounds = append(rounds, nil)
			}
			for _, kind := range c.faultKinds() {
				if kind != throttled && slices.Contains(families, kind.family()) {
					rounds[round] = append(rounds[round], c.strike(kind, usualDelays[kind]))
				}
			}
		}
	}
	return slices.Concat(rounds...)
}
