//go:build patched && linux

package lockstep

import (
	"testing"
	"time"
)

// Tighten lowers the limits for the rest of a test.
func Tighten(t *testing.T) {
	usual := limits
	t.Cleanup(func() { limits = usual })
	limits.computing, limits.blocked, limits.memory, limits.output = time.Second, 500*time.Millisecond, 100<<20, 10<<20
}

func (p *Process) PID() int { return p.child.pid }
