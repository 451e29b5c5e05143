package replica

import (
	"context"
	"runtime/pprof"
	"unsafe"
)

// A goroutine inherits its profiler labels from the one that starts it, and Go
// has no other value that does. So the labels' address tells whose goroutine it is,
// whatever client and context it uses. The runtime promises to keep this function
// (go.dev/issue/67401).
//
//go:linkname goroutineLabels runtime/pprof.runtime_getProfLabel
func goroutineLabels() unsafe.Pointer

// Owner returns the replica that the calling goroutine descends from. It gives nil
// for one that time.AfterFunc started, or that has set profiler labels of its own.
func (w *World) Owner() *Replica {
	owner, _ := w.owners.Load(goroutineLabels())
	r, _ := owner.(*Replica)
	return r
}

// Go runs code on a new goroutine that belongs to the replica.
func (r *Replica) Go(code func()) {
	go func() {
		r.own()
		code()
	}()
}

func (r *Replica) own() {
	pprof.SetGoroutineLabels(r.labels)
	r.world.owners.Store(goroutineLabels(), r)
}

// cancelAsOwner ends a context from a task, so that the goroutines which
// context.AfterFunc then starts belong to the replica.
func (r *Replica) cancelAsOwner(cancel context.CancelFunc) {
	r.own()
	defer pprof.SetGoroutineLabels(context.Background())
	cancel()
}
