// Package chance owns a run's seeded randomness. Each draw is keyed by what it
// is for, so one more draw elsewhere does not change it, and two runs with one
// seed stay comparable.
package chance

import (
	"math"
	"time"
)

// Key identifies a draw. Start from Seed and add the parts of its purpose.
type Key uint64

// Seed returns the root of all keys of a run.
func Seed(seed int64) Key { return Key(0).Int(seed) }

// With returns the key for the named parts under k.
func (k Key) With(parts ...string) Key {
	h := uint64(k)
	for _, part := range parts {
		for i := range len(part) {
			h = (h ^ uint64(part[i])) * 0x100000001b3
		}
		h = mix(h + uint64(len(part)))
	}
	return Key(h)
}

// Int returns the n-th key under k.
func (k Key) Int(n int64) Key { return Key(mix(uint64(k) ^ mix(uint64(n)))) }

// Float returns the key's draw, uniform in the open interval (0, 1).
func (k Key) Float() float64 { return (float64(uint64(k)>>12) + 0.5) / (1 << 52) }

// mix is the SplitMix64 step.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Delay is a log-normal distribution of durations. With P99 at or below Median
// it is the constant Median.
type Delay struct {
	Median time.Duration
	P99    time.Duration
}

// Draw returns the delay for k.
func (d Delay) Draw(k Key) time.Duration {
	if d.P99 <= d.Median || d.Median <= 0 {
		return d.Median
	}
	const z99 = 2.3263478740408408
	z := math.Sqrt2 * math.Erfinv(2*k.Float()-1)
	drawn := float64(d.Median) * math.Pow(float64(d.P99)/float64(d.Median), z/z99)
	// Whole microseconds hide the last bits, in which processors differ.
	return time.Duration(min(drawn, math.MaxInt64/4)).Round(time.Microsecond)
}
