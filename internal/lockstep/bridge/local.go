//go:build ctrlsim_bridge

package bridge

import "runtime"

// local is what the bridge knows of one goroutine.
type local struct {
	// dialed is a connection that the goroutine's next connect takes over.
	dialed *socket

	// owner is the controller for which the goroutine makes a queue or takes work.
	owner *controller
	// worker says that it has taken work from a queue.
	worker      bool
	reconciling *reconcile
	// What follows explains the goroutine's enqueues.
	trigger                      trigger
	backingOff, probing, isTimer bool
}

func here() *local {
	g, _ := runtime.CtrlsimHere()
	if g.Own == nil {
		g.Own = new(local)
	}
	return g.Own.(*local)
}
