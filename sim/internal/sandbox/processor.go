package sandbox

import (
	"os"
	"runtime"
)

// takeOneProcessor leaves a GOMAXPROCS that someone has chosen alone. A run on
// virtual time does one thing at a time, and passing that between threads only costs.
func (s *Sandbox) takeOneProcessor() {
	if os.Getenv("GOMAXPROCS") == "" {
		before := runtime.GOMAXPROCS(1)
		s.undo = append(s.undo, func() { runtime.GOMAXPROCS(before) })
	}
}
