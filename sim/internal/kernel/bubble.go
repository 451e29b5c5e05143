package kernel

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/patched"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// windDown is the virtual time that killed goroutines get to notice, after the
// verdict. Those that are left when a bubble ends are never freed.
const windDown = 2 * time.Minute

var errAbandoned = errors.New("the run was abandoned")

// InVirtualTime gives play a kernel whose clock is at start, and returns play's
// error. It returns early if ctx ends, or if virtual time stands still.
func InVirtualTime(ctx context.Context, seed int64, start time.Time, play func(*Kernel) error) error {
	defer patched.Begin(seed)()
	var (
		dog       watchdog
		abandoned atomic.Bool
		ended     atomic.Pointer[error]
	)
	end := func(err error) { ended.CompareAndSwap(nil, &err) }
	endOnPanic := func() {
		if value := recover(); value != nil {
			end(fmt.Errorf("panic: %v%s", value, stack.Indent(stack.Here())))
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		// The bubble panics if goroutines are left in it at the end, which is no fault of the run.
		defer endOnPanic()
		synctest.Test(new(testing.T), func(*testing.T) {
			dog.bubble.Store(stack.Self().Bubble)
			if start.Before(time.Now()) {
				end(input.Errorf("the virtual clock cannot start before the year 2000"))
				return
			}
			time.Sleep(time.Until(start))
			k := New(seed, true)
			k.Progress, k.abandoned = &dog.progress, abandoned.Load
			// The testing package would crash the process if this goroutine were ended from inside.
			played := make(chan struct{})
			go func() {
				defer close(played)
				defer endOnPanic()
				defer k.Close()
				end(play(k))
			}()
			<-played
			time.Sleep(windDown)
			synctest.Wait()
		})
	}()
	stalled := dog.watch(ctx, done)
	abandoned.Store(true)
	if stalled != nil && ctx.Err() != nil {
		// It stops at its next turn, unless it has stalled as well.
		_ = dog.watch(context.Background(), done)
	}
	// A stall after the verdict is one of killed goroutines, and changes nothing.
	if err := ended.Load(); err != nil && !errors.Is(*err, errAbandoned) {
		return *err
	}
	if stalled == nil {
		stalled = errors.New("the run's goroutine was ended from inside, as t.Fatal in a service's model or a measure would")
	}
	return stalled
}

// InRealTime gives play a kernel on the real clock, and returns play's error.
func InRealTime(ctx context.Context, seed int64, play func(*Kernel) error) error {
	k := New(seed, false)
	k.abandoned = func() bool { return ctx.Err() != nil }
	defer context.AfterFunc(ctx, k.Wake)()
	defer k.Close()
	err := play(k)
	if errors.Is(err, errAbandoned) {
		return context.Cause(ctx)
	}
	return err
}
