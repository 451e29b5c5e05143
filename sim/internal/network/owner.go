package network

import (
	"cmp"
	"context"
	"runtime/pprof"
	"slices"
	"unsafe"
)

// A goroutine inherits its profiler labels from the one that starts it, and Go
// has no other value that does. So the labels' address tells whose goroutine it is,
// whatever client and context it uses. The runtime promises to keep this function
// (go.dev/issue/67401).
//
//go:linkname goroutineLabels runtime/pprof.runtime_getProfLabel
func goroutineLabels() unsafe.Pointer

func newLabels(actor string) context.Context {
	return pprof.WithLabels(context.Background(), pprof.Labels("manager", actor))
}

// owner returns the peer that the calling goroutine descends from. It gives nil for
// one that time.AfterFunc started, or that has set profiler labels of its own.
func (n *Network) owner() *Peer {
	owner, _ := n.owners.Load(goroutineLabels())
	p, _ := owner.(*Peer)
	return p
}

// Identify returns the peer whose goroutine calls, or else whose context this is.
// Failing both it gives the newest, which is a guess if one has been killed.
func (n *Network) Identify(ctx context.Context) (found *Peer, sure bool) {
	if found = cmp.Or(n.owner(), CallerOf(ctx).Peer); found != nil {
		return found, true
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	sure = true
	for _, p := range slices.Backward(n.peers) {
		if !p.Exempt && !p.Remote {
			found, sure = cmp.Or(found, p), sure && !p.Dead()
		}
	}
	return found, sure
}

// Go runs code on a new goroutine that belongs to the peer.
func (p *Peer) Go(code func()) {
	go func() {
		p.own()
		code()
	}()
}

// Cancel ends a context from a task, so that the goroutines which
// context.AfterFunc then starts belong to the peer.
func (p *Peer) Cancel(cancel context.CancelFunc) {
	p.own()
	defer pprof.SetGoroutineLabels(context.Background())
	cancel()
}

func (p *Peer) own() {
	pprof.SetGoroutineLabels(p.labels)
	p.network.owners.Store(goroutineLabels(), p)
}
