package kernel

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

func TestTheStreamNumbersEventsUntilItEnds(t *testing.T) {
	var judged, observed []int64
	_, err := inBubble(t, 1, func(k *Kernel, _ func(string) func()) {
		s := NewStream(k, nil)
		s.Judge = func(e *trace.Event) error { judged = append(judged, e.Seq); return nil }
		s.Observe = func(e *trace.Event) { observed = append(observed, e.Seq) }
		s.Emit(&trace.Event{Type: trace.TypeStep})
		s.Record(&trace.Event{Type: trace.TypeSample})
		s.Emit(&trace.Event{Type: trace.TypeStep})
		s.End()
		s.Emit(&trace.Event{Type: trace.TypeStep})
	})
	if err != nil || !slices.Equal(judged, []int64{1, 2}) || !slices.Equal(observed, []int64{1, 1, 2, 3}) {
		t.Errorf("judged %v and observed %v: %v", judged, observed, err)
	}
}

func TestABurstIsStoppedUnlessTheTimelineMadeItsObjects(t *testing.T) {
	for step, spins := range map[string]bool{"timeline[0]": false, "reactions[0]": true} {
		_, err := inBubble(t, 1, func(k *Kernel, _ func(string) func()) {
			s := NewStream(k, nil)
			s.Judge, s.Culprit = func(*trace.Event) error { return nil }, func() string { return "" }
			s.Emit(&trace.Event{Type: trace.TypeStep, Actor: trace.ScenarioActor, Name: step})
			for range maxBurst {
				s.Emit(&trace.Event{Type: trace.TypeChange, Actor: trace.ScenarioActor, Change: &trace.Change{Op: "created"}})
			}
		})
		if (err != nil && strings.Contains(err.Error(), "the run spins")) != spins {
			t.Errorf("after %s: %v", step, err)
		}
	}
}

func TestARunInVirtualTimeStartsWhenTold(t *testing.T) {
	start, done, closed := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), errors.New("done"), false
	err := InVirtualTime(t.Context(), 1, start, func(k *Kernel) error {
		k.OnClose(func() { closed = true })
		if err := k.Run(24 * time.Hour); err != nil || !time.Now().Equal(start.AddDate(0, 0, 1)) {
			t.Errorf("a day later it is %s: %v", time.Now(), err)
		}
		return done
	})
	if !errors.Is(err, done) || !closed {
		t.Errorf("it gave %v, and closed is %t", err, closed)
	}
}
