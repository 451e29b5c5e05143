package sandbox

import (
	"os"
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
