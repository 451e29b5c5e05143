package kernel

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

var newYear = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// A nil error would let the caller take half a run for a whole one.
func TestARunThatDoesNotReachItsEndIsAnError(t *testing.T) {
	for want, play := range map[string]func(*Kernel) error{
		"panic: broken":     func(*Kernel) error { panic("broken") },
		"ended from inside": func(k *Kernel) error { k.After(0, runtime.Goexit); return k.Run(time.Hour) },
	} {
		if err := InVirtualTime(t.Context(), 1, newYear, play); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	err := InVirtualTime(t.Context(), 1, newYear.AddDate(-31, 0, 0), func(*Kernel) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "before the year 2000") {
		t.Errorf("a start in 1999 gave %v", err)
	}
}

func TestACancelledRunEndsWithTheCause(t *testing.T) {
	for name, in := range map[string]func(context.Context, func(*Kernel) error) error{
		"virtual": func(ctx context.Context, play func(*Kernel) error) error { return InVirtualTime(ctx, 1, newYear, play) },
		"real":    func(ctx context.Context, play func(*Kernel) error) error { return InRealTime(ctx, 1, play) },
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		interrupted, begun := errors.New("interrupted"), make(chan struct{})
		go func() { <-begun; cancel(interrupted) }()
		err := in(ctx, func(k *Kernel) error {
			var again func()
			again = func() { k.After(time.Millisecond, again) }
			again()
			close(begun)
			return k.Run(1000 * time.Hour)
		})
		if !errors.Is(err, interrupted) {
			t.Errorf("in %s time: %v", name, err)
		}
	}
}

func TestGoroutinesThatAreLeftDoNotSpoilARun(t *testing.T) {
	noticed := false
	err := InVirtualTime(t.Context(), 1, newYear, func(*Kernel) error {
		go func() { select {} }()
		time.AfterFunc(time.Minute, func() { noticed = true })
		return nil
	})
	if err != nil || !noticed {
		t.Errorf("it gave %v, and one that needs a minute to end had it: %t", err, noticed)
	}
}

func TestInRealTimeATaskMayTakeTime(t *testing.T) {
	ran := false
	err := InRealTime(t.Context(), 1, func(k *Kernel) error {
		k.After(0, func() {
			time.Sleep(time.Millisecond)
			go k.Post("end", func() { ran = true; k.Stop(nil) })
		})
		return k.Run(time.Hour)
	})
	if err != nil || !ran {
		t.Errorf("it gave %v, and the post ran: %t", err, ran)
	}
}

// The watchdog takes seconds to lose its patience, so this asks it directly what it sees.
func TestTheWatchdogSaysWhatHoldsTheClock(t *testing.T) {
	var lock sync.Mutex
	outside := make(chan struct{})
	lock.Lock()
	for _, c := range []struct {
		hold, release func()
		// patient is what it says at first, and impatient what it says in the end.
		patient, impatient string
	}{
		{lock.Lock, lock.Unlock, "waits for a lock", "waits for a lock"},
		{func() { <-outside }, func() { close(outside) }, "", "outside the simulation"},
	} {
		var dog watchdog
		var bubble sync.WaitGroup
		bubble.Go(func() {
			synctest.Test(t, func(*testing.T) {
				dog.bubble.Store(stack.Self().Bubble)
				c.hold()
			})
		})
		says := func(outOfPatience bool, want string) bool {
			err := dog.look(outOfPatience)
			return err == nil && want == "" || err != nil && want != "" && strings.Contains(err.Error(), want)
		}
		for tries := 0; !says(true, c.impatient) && tries < 5000; tries++ {
			time.Sleep(time.Millisecond)
		}
		if !says(true, c.impatient) || !says(false, c.patient) {
			t.Errorf("it says %v and then %v, want %q and then %q", dog.look(false), dog.look(true), c.patient, c.impatient)
		}
		c.release()
		bubble.Wait()
	}
}

func TestAStalledRunShowsEachStackOnce(t *testing.T) {
	waiter := stack.Goroutine{Frames: []string{"sync.(*Mutex).Lock (mutex.go:46)", "main.(*Reconciler).Reconcile (main.go:7)"}}
	if shown := show("waits", []stack.Goroutine{waiter, {}, waiter}); strings.Count(shown, "This goroutine waits") != 1 || !strings.Contains(shown, "main.go:7") {
		t.Errorf("it shows %q", shown)
	}
}
