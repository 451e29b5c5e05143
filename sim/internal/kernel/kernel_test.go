package kernel

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// inBubble returns what the tasks that prepare schedules have noted, and Run's error.
func inBubble(t *testing.T, seed int64, prepare func(k *Kernel, note func(string) func())) (notes string, err error) {
	synctest.Test(t, func(*testing.T) {
		k := New(seed, true)
		defer k.Close()
		prepare(k, func(text string) func() { return func() { notes += text + "@" + k.Now().String() + " " } })
		err = k.Run(time.Hour)
	})
	return strings.TrimSpace(notes), err
}

func TestTasksRunByTimeAndThenInOrder(t *testing.T) {
	got, _ := inBubble(t, 1, func(k *Kernel, note func(string) func()) {
		k.After(time.Hour+1, note("too late"))
		k.After(time.Hour, note("last"))
		k.After(time.Second, note("b"))
		k.After(time.Second, note("c"))
		k.After(0, note("a"))
	})
	if want := "a@0s b@1s c@1s last@1h0m0s"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRacingPostsAreOrderedBySeed(t *testing.T) {
	orders := map[string]bool{}
	for i := range 100 {
		got, _ := inBubble(t, int64(i%2), func(k *Kernel, note func(string) func()) {
			for _, key := range strings.Split("abcdefgh", "") {
				time.AfterFunc(time.Minute, func() { k.Post(key, note(key)) })
			}
		})
		orders[got] = true
	}
	if len(orders) != 2 {
		t.Errorf("two seeds gave the orders %v", orders)
	}
}

func TestOtherTasksRunWhileOneAwaits(t *testing.T) {
	got, _ := inBubble(t, 1, func(k *Kernel, note func(string) func()) {
		for name, wait := range map[string]time.Duration{"long": 3 * time.Second, "short": time.Second} {
			k.After(0, func() {
				k.Await(name, func() { time.Sleep(wait) })
				note(name)()
			})
		}
		k.After(2*time.Second, note("between"))
	})
	if want := "short@1s between@2s long@3s"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestATaskThatBlocksOrPanicsStopsTheRun(t *testing.T) {
	got, err := inBubble(t, 1, func(k *Kernel, note func(string) func()) {
		k.After(0, func() { time.Sleep(time.Second) })
		k.After(time.Minute, note("went on"))
	})
	if !errors.Is(err, ErrTaskBlocked) || got != "" {
		t.Errorf("a sleeping task gave %q, %v", got, err)
	}
	_, err = inBubble(t, 1, func(k *Kernel, _ func(string) func()) { k.After(0, func() { panic("broken model") }) })
	if err == nil || !strings.Contains(err.Error(), "broken model") {
		t.Errorf("a panicking task gave %v", err)
	}
}
