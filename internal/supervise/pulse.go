package supervise

import (
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/runopts"
)

const (
	// beat is how often a child reports progress, and its parent looks for it.
	beat = time.Second
	// smallHeap is the live heap up to which a child trades memory for speed.
	smallHeap = 96 << 20
)

// pulse runs beside a child's run, in real time. It tells the parent of
// progress, ends the process once the parent is gone, and keeps a large run's
// memory near what it needs.
func pulse(records io.Writer, events *atomic.Int64, o order) {
	parent, seen := os.Getppid(), int64(-1)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	realTime := o.Job.Backend == runopts.Envtest
	for range time.Tick(beat) {
		if os.Getppid() != parent {
			if self, err := os.FindProcess(os.Getpid()); err == nil {
				_ = self.Signal(stopSignal(o.Job))
			}
		}
		if now := events.Load(); now != seen || realTime {
			seen = now
			_, _ = io.WriteString(records, "\n")
		}
		if metrics.Read(live); o.TunedGC && live[0].Value.Uint64() > smallHeap {
			debug.SetGCPercent(75)
			o.TunedGC = false
		}
	}
}
