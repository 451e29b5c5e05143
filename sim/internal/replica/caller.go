package replica

import "context"

// Caller says whose work a context belongs to. Two goroutines that make the
// same call at the same moment are told apart by it.
type Caller struct {
	Replica *Replica
	// Origin names the informer, runnable or reconcile.
	Origin string
	// Informer says that a cache makes the call.
	Informer  bool
	Reconcile *Reconcile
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
