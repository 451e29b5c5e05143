// Package headroom owns how much memory a run trades for speed. A run makes much
// garbage and keeps little, so at Go's default it would collect most of the time.
package headroom

import (
	"math"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// Pace is the GOGC of a run.
	Pace = 400
	// budget is what the runtime may hold before it collects sooner than that. It
	// leaves room for the program's own text within 2 GiB.
	budget = 1920 << 20
	look   = 250 * time.Millisecond
)

// Keep sets the garbage collector's pace and limit, until stop puts the old ones
// back. It leaves a limit that someone has set alone. Call it outside any bubble.
func Keep() (stop func()) {
	pace := debug.SetGCPercent(Pace)
	if debug.SetMemoryLimit(-1) != math.MaxInt64 {
		return func() { debug.SetGCPercent(pace) }
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		defer debug.SetMemoryLimit(math.MaxInt64)
		live, set := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, int64(0)
		for ticks := time.Tick(look); ; {
			metrics.Read(live)
			if next := limit(int64(live[0].Value.Uint64())); next != set {
				set = next
				debug.SetMemoryLimit(set)
			}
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
		debug.SetGCPercent(pace)
	}
}

// limit gives way to a heap that outgrows the budget, which would else be collected without end.
func limit(live int64) int64 { return max(budget, 2*live) }
