package sandbox

import (
	"os"
	"runtime"
	"runtime/metrics"

	"github.com/ctrlsim/ctrlsim/internal/headroom"
)

// takeCollector leaves a pace that someone has chosen alone.
func (s *Sandbox) takeCollector() {
	const goDefault = 100
	pace := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	if metrics.Read(pace); os.Getenv("GOGC") == "" && pace[0].Value.Uint64() == goDefault {
		s.undo = append(s.undo, headroom.Keep())
	}
}

// takeOneProcessor leaves a GOMAXPROCS that someone has chosen alone. A run on
// virtual time does one thing at a time, and passing that between threads only costs.
func (s *Sandbox) takeOneProcessor() {
	if os.Getenv("GOMAXPROCS") == "" {
		before := runtime.GOMAXPROCS(1)
		s.undo = append(s.undo, func() { runtime.GOMAXPROCS(before) })
	}
}
