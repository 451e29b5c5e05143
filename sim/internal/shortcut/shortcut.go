// Package shortcut owns the one switch of the simulator's short cuts. Each of those
// stands in for Kubernetes' own code, or for a plain way of doing the same, and must give
// the same run. Tests turn them off to check that.
package shortcut

import "sync/atomic"

var off atomic.Bool

// On reports whether short cuts may be taken.
func On() bool { return !off.Load() }

// TurnOff holds for the whole process, as does the rest of a run's sandbox, until restore is called.
func TurnOff() (restore func()) {
	before := off.Swap(true)
	return func() { off.Store(before) }
}
