package supervise

import (
	"context"
	"iter"
)

// lookahead bounds the results that wait behind one slow item.
const lookahead = 256

// InOrder calls do for each item, up to parallel at a time, and yields what the
// calls return in the items' order. When ctx ends it starts no more, but still
// yields those that it started. Leaving the loop cancels the calls in progress
// and waits for them.
func InOrder[Item, Out any](ctx context.Context, parallel int, items iter.Seq[Item], do func(context.Context, Item) Out) iter.Seq[Out] {
	return func(yield func(Out) bool) {
		ctx, cancel := context.WithCancel(ctx)
		started := make(chan chan Out, lookahead+parallel)
		defer func() {
			cancel()
			for out := range started {
				<-out
			}
		}()
		go func() {
			defer close(started)
			slots := make(chan struct{}, parallel)
			for item := range items {
				if slots <- struct{}{}; ctx.Err() != nil {
					return
				}
				out := make(chan Out, 1)
				started <- out
				go func() {
					out <- do(ctx, item)
					<-slots
				}()
			}
		}()
		for out := range started {
			if !yield(<-out) {
				return
			}
		}
	}
}
