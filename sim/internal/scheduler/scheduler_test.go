package scheduler

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// inBubble returns what the tasks that prepare schedules have noted, and Run's error.
func inBubble(t *testing.T, seed int64, prepare func(s *Scheduler, note func(string) func())) (notes string, err error) {
	synctest.Test(t, func(*testing.T) {
		s := New(chance.Seed(seed), true)
		defer s.Close()
		prepare(s, func(text string) func() { return func() { notes += text + "@" + s.Now().String() + " " } })
		err = s.Run(time.Hour)
	})
	return strings.TrimSpace(notes), err
}

func TestTasksRunByTimeAndThenInOrder(t *testing.T) {
	got, _ := inBubble(t, 1, func(s *Scheduler, note func(string) func()) {
		s.After(time.Hour+1, note("too late"))
		s.After(time.Hour, note("last"))
		s.After(time.Second, note("b"))
		s.After(time.Second, note("c"))
		s.After(0, note("a"))
	})
	if want := "a@0s b@1s c@1s last@1h0m0s"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRacingPostsAreOrderedBySeed(t *testing.T) {
	orders := map[string]bool{}
	for i := range 100 {
		got, _ := inBubble(t, int64(i%2), func(s *Scheduler, note func(string) func()) {
			for _, key := range strings.Split("abcdefgh", "") {
				time.AfterFunc(time.Minute, func() { s.Post(key, note(key)) })
			}
		})
		orders[got] = true
	}
	if len(orders) != 2 {
		t.Errorf("two seeds gave the orders %v", orders)
	}
}

func TestOtherTasksRunWhileOneAwaits(t *testing.T) {
	got, _ := inBubble(t, 1, func(s *Scheduler, note func(string) func()) {
		for name, wait := range map[string]time.Duration{"long": 3 * time.Second, "short": time.Second} {
			s.After(0, func() {
				s.Await(name, func() { time.Sleep(wait) })
				note(name)()
			})
		}
		s.After(2*time.Second, note("between"))
	})
	if want := "short@1s between@2s long@3s"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestATaskThatBlocksOrPanicsStopsTheRun(t *testing.T) {
	got, err := inBubble(t, 1, func(s *Scheduler, note func(string) func()) {
		s.After(0, func() { time.Sleep(time.Second) })
		s.After(time.Minute, note("went on"))
	})
	if !errors.Is(err, ErrTaskBlocked) || got != "" {
		t.Errorf("a sleeping task gave %q, %v", got, err)
	}
	_, err = inBubble(t, 1, func(s *Scheduler, _ func(string) func()) { s.After(0, func() { panic("broken model") }) })
	if err == nil || !strings.Contains(err.Error(), "broken model") {
		t.Errorf("a panicking task gave %v", err)
	}
}
