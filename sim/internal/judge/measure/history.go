package measure

import (
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// history is what is kept of a measure's past. The records are kept as the run
// goes; every value is kept only for the functions that need it. A nil history
// keeps nothing.
type history struct {
	measure    *Measure
	keepPoints bool
	// series has one entry for each key, in the order of first sight. A measure
	// without `by` has the one key nil.
	series []*series
	byKey  map[any]*series

	peak, longest, minGap, maxGap record
}

type series struct {
	key    any
	value  amount
	points []point
	// rise is the last one, if rose is set.
	rise mark
	rose bool
	// above and below are the ends of the last stretch above zero, if wasAbove is set.
	above, below mark
	wasAbove     bool
}

// point is the value from a moment on, and how much higher it is than the one before.
type point struct {
	at          time.Duration
	value, rise amount
	// gone says that the key has no object left.
	gone bool
}

// mark is a moment, and the event then if there was one.
type mark struct {
	at    time.Duration
	event *trace.Event
}

// record is the most extreme value so far, and where it was.
type record struct {
	set      bool
	value    amount
	key      any
	from, to mark
	events   []*trace.Event
}

// beaten reports whether value is further than the record in the direction of sign.
func (r *record) beaten(value amount, sign int) bool { return !r.set || value.cmp(r.value) == sign }

func (r *record) offer(key any, from, to mark, sign int) {
	if length := (amount{whole: int64(to.at - from.at)}); r.beaten(length, sign) {
		*r = record{set: true, value: length, key: key, from: from, to: to}
	}
}

// Keep prepares the measure for a history function. It is called before the run.
func (m *Measure) Keep(function string) {
	if m.wait != nil {
		m.wait.keep = m.wait.keep || function != "peak"
		return
	}
	if m.history == nil {
		m.history = &history{measure: m, byKey: map[any]*series{}}
		if !m.Keyed {
			m.history.of(nil)
		}
	}
	m.history.keepPoints = m.history.keepPoints || function == "at" || function == "peakRate" || function == "quantile"
}

func (h *history) of(key any) *series {
	s := h.byKey[key]
	if s == nil {
		s = &series{key: key}
		h.byKey[key] = s
		h.series = append(h.series, s)
	}
	return s
}

// begin starts the peak, which ignores what passed while the first objects were put in place.
func (h *history) begin() {
	if h == nil {
		return
	}
	for _, s := range h.series {
		h.offerPeak(s, mark{at: h.measure.set.now})
	}
}

func (h *history) offerPeak(s *series, now mark) {
	if h.peak.beaten(s.value, 1) {
		h.peak = record{set: true, value: s.value, key: s.key, from: now, to: now, events: h.measure.Recent()}
	}
}

func (h *history) record(e *trace.Event, key any, before, after amount) {
	if h == nil {
		return
	}
	s, now := h.of(key), mark{h.measure.set.now, e}
	wasPositive := s.value.positive()
	s.value = after
	var rise amount
	if after.cmp(before) > 0 {
		rise = after.minus(before)
		if s.rose {
			h.minGap.offer(key, s.rise, now, -1)
			h.maxGap.offer(key, s.rise, now, 1)
		}
		s.rise, s.rose = now, true
	}
	switch {
	case wasPositive && !after.positive():
		s.below = now
		h.longest.offer(key, s.above, now, 1)
	// A dip that takes no time does not end a stretch.
	case !wasPositive && after.positive() && (!s.wasAbove || s.below.at < now.at):
		s.above, s.wasAbove = now, true
	}
	if h.measure.set.begun {
		h.offerPeak(s, now)
	}
	if h.keepPoints {
		s.points = append(s.points, point{now.at, after, rise, key != nil && h.measure.table.rows[key].members == 0})
	}
}
