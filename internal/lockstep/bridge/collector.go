//go:build ctrlsim_bridge

package bridge

import (
	"runtime/debug"
	"runtime/metrics"

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

var (
	turns    int
	pace     = wire.Pace
	liveHeap = []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
)

// paceCollector brings GOGC down to Go's default as the heap grows, so that
// collecting seldom costs a bounded amount of memory.
func paceCollector() {
	const every, garbage, usual = 64, 512 << 20, 100
	if turns++; turns%every != 0 {
		return
	}
	metrics.Read(liveHeap)
	if wanted := min(max(int(100*garbage/(1+liveHeap[0].Value.Uint64())), usual), wire.Pace); wanted != pace {
		pace = wanted
		debug.SetGCPercent(pace)
	}
}
