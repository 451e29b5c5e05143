package explore

import (
	"iter"
	"math/rand/v2"
	"time"
)

const (
	// bareSeeds is the number of further seeds that are tried with no fault, first of all.
	bareSeeds = 3
	// singlesFirst is the number of single faults before the first combination.
	// From there on the two take turns, as a long scenario has more single faults
	// than any budget.
	singlesFirst = 200
	// maxCombined bounds the faults of one combination.
	maxCombined = 4
)

// candidates gives what follows the survey's run, up to a total of runs if that is above zero.
func candidates(plain candidate, s *survey, singles []fault, runs int) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		tried, seed := 0, plain.seed
		for n := 1; runs == 0 || n < runs; n++ {
			c := plain
			if n > bareSeeds && tried < len(singles) && (tried < singlesFirst || n%2 == 0) {
				c.faults, c.single = singles[tried:tried+1], true
				tried++
			} else if seed++; n > bareSeeds {
				c.seed, c.faults = seed, s.combination(seed)
			} else {
				c.seed = seed
			}
			if !yield(c) {
				return
			}
		}
	}
}

// combination draws faults that mostly fall close together, since bugs that
// need several need them to meet.
func (s *survey) combination(seed int64) []fault {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	if len(s.points) == 0 {
		return []fault{{kind: restart, at: time.Duration(random.Int64N(int64(s.duration))).Truncate(time.Millisecond), delay: pick(random, delays)}}
	}
	anywhere := func() point { return pick(random, pick(random, s.sites)) }
	p := anywhere()
	var faults []fault
	for range 2 + random.IntN(maxCombined-1) {
		faults = append(faults, s.faultAt(p, random))
		if next := p.index + random.IntN(8); next < len(s.points) && random.IntN(4) > 0 {
			p = s.points[next]
		} else {
			p = anywhere()
		}
	}
	return faults
}

var (
	delays = []time.Duration{time.Second, 5 * time.Second, 20 * time.Second, time.Minute}
	// bursts reach past the retries of a cloud SDK (3) and of client-go (10).
	bursts = []int{1, 1, 1, 2, 4, 12}
)

func (s *survey) faultAt(p point, random *rand.Rand) fault {
	at, delay := p.at.Truncate(time.Millisecond), pick(random, delays)
	switch roll := random.IntN(20); {
	case roll < 4 && len(s.watched) > 0:
		return fault{kind: staleCache, target: pick(random, s.watched), at: at, span: min(2*time.Minute, s.duration-at), delay: delay}
	case roll < 6 && len(s.watched) > 0:
		return fault{kind: droppedWatch, target: pick(random, s.watched), at: at}
	case roll == 6 && at > 0:
		return fault{kind: restart, at: at, delay: delay}
	case roll == 8:
		return s.outage(p, 2*delay)
	case roll == 7:
		return p.strike(crashBefore, delay)
	}
	f := p.strike(pick(random, p.faultKinds()), delay)
	if f.kind != crashAfter && f.kind != slowCall {
		f.times, f.delay = pick(random, bursts), 0
	}
	return f
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
