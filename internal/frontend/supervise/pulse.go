package supervise

import (
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/runopts"
)

// beat is how often a child reports progress, and its parent looks for it.
const beat = time.Second

// pulse runs beside a child's run, in real time. It tells the parent of
// progress, and ends the process once the parent is gone.
func pulse(records io.Writer, events *atomic.Int64, o order) {
	parent, seen := os.Getppid(), int64(-1)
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
	}
}
