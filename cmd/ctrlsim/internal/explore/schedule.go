package explore

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"
)

// A schedule is the order of a run's calls, watch events and workers. The seed draws
// one, and these faults bend it, by delays that any cluster has now and then.

// unevenDelays are the medians of the uneven calls and watch events.
var unevenDelays = []time.Duration{5 * time.Millisecond, 40 * time.Millisecond}

// shuffles gives the points that reorder a whole run, each on a seed of its own.
func (s *survey) shuffles() (points []point) {
	clusters := map[string]bool{}
	for _, c := range s.calls {
		clusters[c.target.cluster] = true
	}
	for _, cluster := range slices.Sorted(maps.Keys(clusters)) {
		for i, delay := range unevenDelays {
			for _, kind := range []faultKind{unevenWatches, unevenCalls} {
				p := point{fault: s.uneven(kind, delay), tier: likely + tier(i), reseed: int64(bareSeeds + 1 + len(points)%shuffleSeeds)}
				p.fault.target.cluster = cluster
				points = append(points, p)
			}
		}
	}
	return points
}

// shuffleSeeds is the number of seeds that the shuffles take.
const shuffleSeeds = 4

func (s *survey) uneven(kind faultKind, delay time.Duration) fault {
	return s.window(kind, target{}, 0, s.calls[len(s.calls)-1].at+aftermath, delay)
}

// swapReach is how far apart two events may be to change places, in time and in calls between them.
const (
	swapReach = time.Second
	swapCalls = 12
)

// swap draws a fault that lets a call or a watch event, from a time on, be overtaken by
// what another worker or process does soon after it.
func (s *survey) swap(from time.Duration, random *rand.Rand) (fault, bool) {
	const attempts = 20
	for range min(attempts, attempts*len(s.sites)) {
		c := pick(random, pick(random, s.sites))
		if c.began < from || c.setUp {
			continue
		}
		following := s.calls[c.index+1 : min(len(s.calls), c.index+1+swapCalls)]
		following = slices.DeleteFunc(slices.Clone(following), func(other *call) bool { return other.at > c.at+swapReach })
		if watch, ok := s.watcherOf(c, random); ok && random.IntN(2) == 0 {
			lag := pick(random, unevenDelays)
			if len(following) > 0 {
				lag += (pick(random, following).at - c.at).Truncate(time.Millisecond)
			}
			return s.window(heldEvents, watch, c.began, c.at, lag), true
		}
		if following = slices.DeleteFunc(following, func(other *call) bool { return !c.concurrent(other) }); len(following) > 0 {
			rival := pick(random, following)
			f := c.strike(heldCall, 2*((rival.at-c.at).Truncate(time.Millisecond)+time.Millisecond))
			f.rival = rival.target.String()
			return f, true
		}
	}
	return fault{}, false
}

// watcherOf draws a watch that sees a call's change.
func (s *survey) watcherOf(c *call, random *rand.Rand) (target, bool) {
	watches := slices.DeleteFunc(s.watches(), func(watch target) bool { return c.change == nil || !watch.sees(c.change.object) })
	if len(watches) == 0 {
		return target{}, false
	}
	return pick(random, watches), true
}
