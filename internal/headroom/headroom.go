// Package headroom owns how much memory a run trades for speed. A run makes much
// garbage and keeps little, so at Go's default it would collect most of the time.
package headroom

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// Most is the GOGC of a small heap, and least that of a large one.
	Most, least = 400, 50
	// budget is what a heap between those may come to, with its garbage. It
	// leaves room for the rest of a process within 2 GiB.
	budget = 1800 << 20
	look   = 250 * time.Millisecond
)

// Keep sets the garbage collector's pace by the size of the heap, until stop
// puts the old one back. Call it outside any bubble.
func Keep() (stop func()) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	wanted := func() int {
		metrics.Read(live)
		return percent(live[0].Value.Uint64())
	}
	set := wanted()
	before, stopping, stopped := debug.SetGCPercent(set), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for ticks := time.Tick(look); ; {
			select {
			case <-stopping:
				return
			case <-ticks:
			}
			if next := wanted(); next != set {
				set = next
				debug.SetGCPercent(set)
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
		debug.SetGCPercent(before)
	}
}

func percent(live uint64) int { return int(max(least, min(Most, 100*budget/int64(max(live, 1))-100))) }
