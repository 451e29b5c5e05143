package headroom

import (
	"math"
	"runtime/debug"
	"testing"
	"testing/synctest"
)

func TestTheLimitIsSetUnlessOneWasChosen(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	for chosen, want := range map[int64]int64{math.MaxInt64: budget, 8 << 30: 8 << 30} {
		debug.SetMemoryLimit(chosen)
		synctest.Test(t, func(t *testing.T) {
			stop := Keep()
			synctest.Wait()
			during := debug.SetMemoryLimit(-1)
			stop()
			if after := debug.SetMemoryLimit(-1); during != want || after != chosen {
				t.Errorf("from a limit of %d, it was %d during a run and %d after it", chosen, during, after)
			}
		})
	}
}

func TestALargeHeapKeepsRoomForGarbage(t *testing.T) {
	for live, want := range map[int64]int64{1 << 30: budget, 1280 << 20: budget, 3 << 30: 5504 << 20} {
		if got := limit(live); got != want {
			t.Errorf("%d MiB have a limit of %d, want %d", live>>20, got>>20, want>>20)
		}
	}
}

func TestASmallHeapGrowsToTheFloorAndALargeOneByThePace(t *testing.T) {
	for live, want := range map[int64]int64{4 << 20: floor, 16 << 20: floor, 100 << 20: 500 << 20} {
		if goal := live + live*int64(pace(live))/100; goal != want {
			t.Errorf("%d MiB grow to %d, want %d", live>>20, goal>>20, want>>20)
		}
	}
}
