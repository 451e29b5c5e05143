// Package headroom owns how much memory a run trades for speed. A run makes much
// garbage and keeps little, so at Go's default it would collect most of the time.
package headroom

import (
	"math"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// Pace is the GOGC of a run with a large heap.
	Pace = 400
	// floor is how far a small heap may grow.
	floor = 256 << 20
	// budget is what the runtime may hold before it collects sooner than that. It
	// leaves room for the program's own text within 2 GiB.
	budget = 1920 << 20
	look   = 250 * time.Millisecond
)

// Prepare readies the process's heap, the first time. Keep calls it too. Go counts
// it as an allocation of the whole budget, so a benchmark calls it ahead of its loop.
var Prepare = sync.OnceFunc(func() { adviseHugePages(budget) })

// Keep sets the garbage collector's pace and limit, until stop puts the old ones
// back. It leaves a limit that someone has set alone. Call it outside any bubble.
func Keep() (stop func()) {
	Prepare()
	ownPace, ownLimit := debug.SetGCPercent(Pace), debug.SetMemoryLimit(-1)
	sample, seen := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, int64(-1)
	follow := func() {
		metrics.Read(sample)
		if live := int64(sample[0].Value.Uint64()); live != seen {
			seen = live
			if debug.SetGCPercent(pace(live)); ownLimit == math.MaxInt64 {
				debug.SetMemoryLimit(limit(live))
			}
		}
	}
	follow()
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for ticks := time.Tick(look); ; follow() {
			select {
			case <-stopping:
				return
			case <-ticks:
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
		debug.SetMemoryLimit(ownLimit)
		debug.SetGCPercent(ownPace)
	}
}

// pace lets a small heap grow to the floor.
func pace(live int64) int {
	const least = 4 << 20 // Go paces a smaller heap as one of this size
	return max(Pace, int(100*floor/max(live, least))-100)
}

// limit gives way to a heap that outgrows two thirds of the budget, which would else be collected without end.
func limit(live int64) int64 { return max(budget, 2*live-budget/3) }
