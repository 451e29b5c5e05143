//go:build ctrlsim_bridge

package bridge

import "time"

// A gaugeTicker stands in for the ticker on which a queue sets its gauges of
// unfinished work. It leaves out the ticks that would set zero to zero, which
// would otherwise be most of the cost of idle time.
type gaugeTicker struct {
	ticks  chan time.Time
	since  time.Time
	period time.Duration
	timer  *time.Timer
	// busy counts the items in progress, and raised says that the last tick saw one.
	busy   int
	raised bool
}

// Ticks returns the channel of a queue's ticker.
func Ticks(identity any, period time.Duration) <-chan time.Time {
	t := &queueFor(identity).gauges
	t.ticks, t.since, t.period = make(chan time.Time, 1), time.Now(), period
	t.arm()
	return t.ticks
}

func (t *gaugeTicker) take() {
	t.busy++
	t.arm()
}

func (t *gaugeTicker) finish() {
	if t.busy = max(t.busy-1, 0); t.busy == 0 && !t.raised && t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
}

func (t *gaugeTicker) arm() {
	if t.ticks != nil && t.timer == nil && (t.busy > 0 || t.raised) {
		t.timer = time.AfterFunc(t.period-time.Since(t.since)%t.period, t.tick)
	}
}

func (t *gaugeTicker) tick() {
	t.timer, t.raised = nil, t.busy > 0
	select {
	case t.ticks <- time.Now():
	default:
	}
	t.arm()
}
