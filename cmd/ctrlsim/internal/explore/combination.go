package explore

import (
	"math/rand/v2"
	"slices"
	"time"
)

// maxCombined bounds the faults of one run.
const maxCombined = 4

var (
	delays = []time.Duration{time.Second, 5 * time.Second, 20 * time.Second, time.Minute}
	// bursts reach past the retries of a cloud SDK (3) and of client-go (10).
	bursts = []int{1, 1, 1, 2, 4, 12}
)

// combination draws faults that mostly fall close together, since bugs that
// need several need them to meet. They are for a run on any seed.
func (s *survey) combination(families []Family, random *rand.Rand) (faults []fault) {
	if len(s.calls) == 0 {
		return nil
	}
	anywhere := func() *call {
		c := pick(random, pick(random, s.sites))
		for again := 0; c.setUp && again < 3; again++ {
			c = pick(random, pick(random, s.sites))
		}
		return c
	}
	c, wanted := anywhere(), 2+random.IntN(maxCombined-1)
	for draws := 0; len(faults) < wanted && draws < 100; draws++ {
		if f := s.faultAt(c.unnamed(), random); slices.Contains(families, f.kind.family()) {
			faults = append(faults, f)
		}
		if next := c.index + random.IntN(8); next < len(s.calls) && random.IntN(4) > 0 {
			c = s.calls[next]
		} else {
			c = anywhere()
		}
	}
	return faults
}

func (s *survey) faultAt(c *call, random *rand.Rand) fault {
	at, delay := c.began.Truncate(time.Millisecond), pick(random, delays)
	switch roll := random.IntN(20); {
	case roll < 4 && len(s.watched) > 0:
		return s.window(staleCache, pick(random, s.watches()), at, at+aftermath-time.Millisecond, delay)
	case roll < 6 && len(s.watched) > 0:
		return fault{kind: droppedWatch, target: pick(random, s.watches()), at: at}
	case roll == 6 && at > 0:
		return fault{kind: restart, target: target{program: c.target.program}, at: at, delay: delay}
	case roll == 8:
		return s.outage(c, 2*delay)
	case roll == 7:
		return c.strike(crashBefore, delay)
	}
	f := c.strike(pick(random, c.faultKinds()), delay)
	if f.kind != crashAfter && f.kind != slowCall {
		f.times, f.delay = pick(random, bursts), 0
	}
	return f
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
