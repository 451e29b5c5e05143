package chance

import (
	"slices"
	"testing"
	"time"
)

func TestADelayHasItsMedianAndItsTail(t *testing.T) {
	delay := Delay{Median: 2 * time.Millisecond, P99: 50 * time.Millisecond}
	draws := make([]time.Duration, 100_000)
	for i := range draws {
		draws[i] = delay.Draw(Seed(1).With("call").Int(int64(i)))
	}
	slices.Sort(draws)
	for percent, want := range map[int]time.Duration{50: delay.Median, 99: delay.P99} {
		if got := draws[percent*1000]; (got - want).Abs() > want/20 {
			t.Errorf("percentile %d is %s, want %s", percent, got, want)
		}
	}
	if got := (Delay{Median: time.Second}).Draw(Seed(1)); got != time.Second {
		t.Errorf("a constant second is %s", got)
	}
}

func TestKeysTellTheirPartsApart(t *testing.T) {
	k := Seed(1)
	keys := []Key{k, Seed(2), k.With("ab"), k.With("a", "b"), k.With("b", "a"), k.With("", "ab"), k.With(""), k.Int(0), k.Int(1).Int(2), k.Int(2).Int(1)}
	if distinct := slices.Compact(slices.Sorted(slices.Values(keys))); len(distinct) != len(keys) {
		t.Errorf("some keys are equal: %v", keys)
	}
}
