package network

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// ErrKilled is what the code of a killed peer gets for anything it tries.
var ErrKilled = errors.New("the manager was killed")

// User is whom a peer's requests are from, as a client certificate would say.
type User struct {
	Name   string
	Groups []string
}

// PeerConfig describes a peer.
type PeerConfig struct {
	// Actor names it in events.
	Actor string
	User  User
	// Exempt marks what is not under test, such as the real control plane or a Go test that
	// drives the cluster. Its calls meet no fault and are not traced.
	Exempt bool
	// Remote marks a process other than the simulator's.
	Remote bool
	// Crash is called, as a task, when a fault kills the peer's process.
	Crash func(down time.Duration)
	// Vet, if set, may refuse a call from outside any reconcile by its context.
	Vet func(context.Context) error
}

// Peer is one life of a process, as the network sees it. Any goroutine may call its methods.
type Peer struct {
	PeerConfig
	// Disturbed says that a fault has struck one of its calls, and LastRefusal is the
	// last call from outside a reconcile that was refused. Both are for tasks.
	Disturbed   bool
	LastRefusal *trace.Event

	network   *Network
	life      context.Context
	kill      context.CancelFunc
	labels    context.Context
	deadCalls atomic.Int64
}

// Join adds a peer.
func (n *Network) Join(config PeerConfig) *Peer {
	p := &Peer{PeerConfig: config, network: n, labels: newLabels(config.Actor)}
	p.life, p.kill = context.WithCancel(WithCaller(context.Background(), Caller{Peer: p}))
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.peers = append(n.peers, p)
	return p
}

// Life returns a context that belongs to the peer, and ends when it is killed.
func (p *Peer) Life() context.Context { return p.life }

// Kill ends the peer with no goodbye. Go cannot end goroutines, so its contexts
// end instead, and nothing that it tries afterwards has an effect.
func (p *Peer) Kill() { p.Cancel(p.kill) }

// Dead reports whether the peer was killed.
func (p *Peer) Dead() bool { return p.life.Err() != nil }

// Silenced reports whether the peer is dead, or the one whose goroutine calls: a
// package-level variable can give that one the client of its successor.
func (p *Peer) Silenced() bool {
	owner := p.network.owner()
	return p.Dead() || owner != nil && owner.Dead()
}

// Park blocks the calling goroutine until task has run in its turn. It returns
// false if the peer is killed first.
func (p *Peer) Park(key string, task func()) bool {
	if p.Dead() {
		return false
	}
	done := make(chan struct{})
	p.Post(key, func() {
		task()
		close(done)
	})
	select {
	case <-done:
		return true
	case <-p.life.Done():
		return false
	}
}

// Post hands a task to the kernel, which is dropped if the peer is killed first.
func (p *Peer) Post(key string, task func()) {
	p.network.kernel.Post(p.Actor+" "+key, func() {
		if !p.Dead() {
			task()
		}
	})
}

// NumberReconcile returns the ID of a reconcile that begins. It is for tasks.
func (p *Peer) NumberReconcile() int64 {
	p.network.reconciles++
	return p.network.reconciles
}

// Transport returns the peer's way to a host.
func (p *Peer) Transport(to Host) http.RoundTripper { return &transport{p, to} }

type transport struct {
	from *Peer
	to   Host
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		defer request.Body.Close()
	}
	return t.to.RoundTrip(t.from, request)
}

// Caller says whose work a context belongs to. Two goroutines that make the
// same call at the same moment are told apart by it.
type Caller struct {
	Peer *Peer
	// Origin names the informer, runnable or reconcile.
	Origin string
	// Informer says that a cache makes the call.
	Informer  bool
	Reconcile *Reconcile
}

// Reconcile is one call of a reconciler, as far as its own calls need to know.
type Reconcile struct {
	ID         int64
	Controller string
	// Throttled is the wait in the client's rate limiter that no call has accounted for yet.
	Throttled atomic.Int64
	// Calls is the number of its calls that await an answer.
	Calls atomic.Int64
}

type callerKey struct{}

// WithCaller returns a context that belongs to caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf returns whom ctx belongs to, or the zero Caller.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}
