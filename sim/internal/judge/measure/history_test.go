package measure_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge/measure"
)

// ticks is the length of these runs in nanoseconds, so that a test can look at every moment.
const ticks = 20

// Each function is worked out again here from its definition in docs/checks.md.
func TestHistoryAgreesWithItsDefinitions(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, random := begin(t, "{m: {sum: {kind: Pod, of: self.spec.priority}}}", measure.Sources{}), rand.New(rand.NewPCG(seed, 1))
			var (
				value, peak      int64
				values, risen    [ticks]int64
				stretch, longest time.Duration
				rises            []time.Duration
			)
			for now := range time.Duration(ticks) {
				for random.IntN(2+int(seed%8)) == 0 {
					next := random.Int64N(4)
					if s.put(now, "a", map[string]any{"priority": next}); next > value {
						risen[now], rises = risen[now]+next-value, append(rises, now)
					}
					value, peak = next, max(peak, next)
				}
				if values[now], stretch = value, stretch+1; value == 0 {
					stretch = 0
				}
				longest = max(longest, stretch)
			}
			s.must(s.Finish(ticks))
			s.want(peak, "m", "peak", nil)
			s.want(longest, "m", "longest", nil)
			s.wantGaps(rises)
			sorted := slices.Sorted(slices.Values(values[:]))
			for i := range ticks {
				s.want(values[i], "m", "at", time.Duration(i))
				s.want(sorted[i], "m", "quantile", float64(i+1)/ticks)
				s.want(mostIn(i+1, risen[:]), "m", "peakRate", time.Duration(i+1))
			}
			s.want(sorted[0], "m", "quantile", 0.0)
			s.want(nil, "m", "at", time.Duration(ticks+1))
		})
	}
}

func (s *store) wantGaps(rises []time.Duration) {
	var gaps []time.Duration
	for i := 1; i < len(rises); i++ {
		gaps = append(gaps, rises[i]-rises[i-1])
	}
	var least, most any
	if len(gaps) > 0 {
		least, most = slices.Min(gaps), slices.Max(gaps)
	}
	s.want(least, "m", "minGap", nil)
	s.want(most, "m", "maxGap", nil)
}

func mostIn(window int, risen []int64) (most int64) {
	for from := range risen {
		var sum int64
		for _, rise := range risen[from:min(from+window, len(risen))] {
			sum += rise
		}
		most = max(most, sum)
	}
	return most
}

func TestAWaitAgreesWithItsDefinition(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, random := begin(t, "{m: {wait: {kind: Pod, until: self.spec.priority > 0}}}", measure.Sources{}), rand.New(rand.NewPCG(seed, 1))
			var waits []time.Duration
			var longest [ticks]time.Duration
			open := map[string]int{} // has each one's place in waits
			for now := range time.Duration(ticks) {
				name := fmt.Sprint(random.IntN(4))
				if s.pods[name] == nil {
					open[name], waits = len(waits), append(waits, 0)
				}
				spec := map[string]any{"priority": random.Int64N(3) / 2}
				if s.pods[name] != nil && random.IntN(3) == 0 {
					spec = nil
				}
				if s.put(now, name, spec); spec["priority"] != int64(0) {
					delete(open, name)
				}
				longest[now] = slices.Max(waits)
				for _, i := range open {
					waits[i]++
				}
				// An invariant is judged again only if it is told that the value grows.
				var want any = longest[now]
				if slices.Max(waits) > longest[now] {
					want = expr.Growing(longest[now])
				}
				if got := s.Get("m").Value(now); got != want {
					t.Fatalf("at %d it is %T %[2]v, want %T %[3]v", now, got, want)
				}
				from, later := s.Get("m").GrowsFrom(now)
				if later != (len(open) > 0 && want == longest[now]) || later && s.Get("m").Value(from) != expr.Growing(longest[now]) {
					t.Fatalf("at %d it is to grow from %d: %t", now, from, later)
				}
			}
			s.must(s.Finish(ticks))
			slices.Sort(waits)
			s.want(waits[len(waits)-1], "m", "peak", nil)
			s.want(waits[(len(waits)-1)/2], "m", "quantile", 0.5)
			for now, want := range longest {
				s.want(want, "m", "at", time.Duration(now))
			}
		})
	}
}
