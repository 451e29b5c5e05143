package kernel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// Patience is counted in ticks and not read off the clock, so that a process
// that a debugger has stopped loses none.
const (
	tick = 250 * time.Millisecond
	// lockTicks is short: when nothing runs, nothing can release the lock.
	lockTicks = 6
	// stallTicks leaves room for a slow computation on a busy machine.
	stallTicks = 40
	// shownGoroutines bounds a report.
	shownGoroutines = 4
)

// watchdog looks at a bubble from outside. It notices that virtual time has stopped, and says why.
type watchdog struct {
	bubble atomic.Int64
	// progress moves for as long as the run does.
	progress atomic.Int64
}

// watch returns nil when done is closed, the context's error when that ends,
// and an error with stacks when the run has stalled.
func (w *watchdog) watch(ctx context.Context, done <-chan struct{}) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	last, still := w.progress.Load(), 0
	for {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
		}
		if now := w.progress.Load(); now != last {
			last, still = now, 0
			continue
		}
		if still++; still%lockTicks != 0 && still < stallTicks {
			continue
		}
		if err := w.look(still >= stallTicks); err != nil && w.progress.Load() == last {
			return err
		}
	}
}

// look sorts the bubble's goroutines by why they might hold the clock.
func (w *watchdog) look(outOfPatience bool) error {
	var busy, locked, outside, inUserCode []stack.Goroutine
	for _, g := range stack.All() {
		switch {
		case g.Bubble == 0 || g.Bubble != w.bubble.Load():
		case g.Durable || g.State == "coroutine" || g.State == "sleep":
			if g.InUserCode() {
				inUserCode = append(inUserCode, g)
			}
		case strings.HasPrefix(g.State, "sync."):
			locked = append(locked, g)
		case g.State == "IO wait" || g.State == "syscall" || g.State == "select" || strings.HasPrefix(g.State, "chan "):
			outside = append(outside, g)
		default:
			busy = append(busy, g)
		}
	}
	switch {
	case len(busy) == 0 && len(outside) == 0 && len(locked) > 0:
		return errors.New("the virtual clock is frozen: a goroutine waits for a lock whose holder is in a call or asleep, " +
			"which only the patched build can run (use `ctrlsim go run`, `ctrlsim go build` or `ctrlsim go test`)" +
			show("waits for the lock", locked) + show("may hold it", inUserCode))
	case !outOfPatience:
		return nil
	case len(outside) > 0 && len(busy) == 0:
		return errors.New("the virtual clock is frozen: a goroutine waits for something outside the simulation, such as a socket, " +
			"a file or a package-level channel (for such a channel, or a private HTTP transport, use `ctrlsim go run`, " +
			"`ctrlsim go build` or `ctrlsim go test`)" + show("waits", outside) + show("is in the controller's code", inUserCode))
	}
	if !slices.ContainsFunc(busy, func(g stack.Goroutine) bool { return len(g.Shown()) > 0 }) {
		busy = inUserCode // it sleeps for nanoseconds at a time
	}
	return fmt.Errorf("the controller spins: it has computed for %s of real time while virtual time stood still%s",
		stallTicks*tick, show("spins", busy))
}

func show(what string, goroutines []stack.Goroutine) string {
	var stacks []string
	for _, g := range goroutines {
		if text := stack.Indent(g.Shown()); len(g.Shown()) > 0 && !slices.Contains(stacks, text) {
			stacks = append(stacks, text)
		}
	}
	// A reconciler's stack says more than a runnable's that waits for the end.
	slices.SortStableFunc(stacks, func(a, b string) int { return len(b) - len(a) })
	var text strings.Builder
	for _, frames := range stacks[:min(len(stacks), shownGoroutines)] {
		text.WriteString("\n\n  This goroutine " + what + ":" + frames)
	}
	return text.String()
}
