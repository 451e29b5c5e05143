package measure

import (
	"cmp"
	"container/heap"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

var waitType = measureType{
	scenario.NewKey("wait", overObjects.With(scenario.NewKey("until!", scenario.ACEL, "The condition on `self` that ends an object's wait.")),
		"Times each selected object from its creation until a condition first holds. The value is the longest of those times."),
	func(r *scenario.Reader, m *scenario.Measure) {
		m.Objects, m.Fragile = r.Followed(m.Value), scenario.DependsOnTiming
	},
	(*Set).addWait,
}

// wait is each object's time from its creation until a condition first holds.
// A wait also ends when its object is deleted or is no longer chosen.
type wait struct {
	objects map[types.NamespacedName]*span
	open    oldestFirst
	// record is the longest wait that has ended.
	record span
	// spans holds every wait, if a check asks about them.
	spans []*span
	keep  bool
}

type span struct {
	object         trace.Ref
	seq            int64
	from, to       time.Duration
	open, finished bool
	// listed says that the object was ever chosen, and place where it is in the heap.
	listed bool
	place  int
}

func (s *span) length(now time.Duration) time.Duration {
	if s.open {
		return now - s.from
	}
	return min(s.to, now) - s.from
}

func (s *Set) addWait(spec scenario.Measure) error {
	c, until, err := s.chooserWith(spec, "until", expr.CompileCondition)
	if err != nil {
		return err
	}
	m := s.add(spec.Name, expr.Measure{Type: expr.Duration, Grows: true})
	w := &wait{objects: map[types.NamespacedName]*span{}}
	m.wait = w
	s.follow(c, func(e *trace.Event) error {
		one := w.objects[nameOf(e)]
		if one == nil {
			one = &span{object: e.Object, seq: e.Seq, from: e.At}
			w.objects[nameOf(e)] = one
		}
		if e.Change.New == nil {
			delete(w.objects, nameOf(e))
		}
		if one.finished {
			return nil
		}
		vars := expr.Vars{Self: e.Change.New}
		chosen, err := c.Matches(e.Object, vars)
		if chosen {
			one.finished, err = until.Bool(vars)
		}
		if err == nil && w.update(one, chosen, e.At) {
			m.changed(e)
		}
		return err
	})
	return nil
}

// update reports whether a wait began or ended.
func (w *wait) update(s *span, chosen bool, now time.Duration) (changed bool) {
	if chosen && !s.open {
		if w.keep && !s.listed {
			w.spans = append(w.spans, s)
		}
		s.open, s.listed, changed = true, true, true
		heap.Push(&w.open, s)
	}
	if s.open && (!chosen || s.finished) {
		heap.Remove(&w.open, s.place)
		s.open, s.to, changed = false, now, true
		if s.length(now) > w.record.length(now) {
			w.record = *s
		}
	}
	return changed
}

// leader returns the longest wait.
func (w *wait) leader(now time.Duration) *span {
	if len(w.open) > 0 && w.open[0].length(now) >= w.record.length(now) {
		return w.open[0]
	}
	return &w.record
}

func (w *wait) longest(now time.Duration) time.Duration { return w.leader(now).length(now) }

func (w *wait) value(now time.Duration) any {
	if w.leader(now).open {
		return expr.Growing(w.longest(now))
	}
	return w.longest(now)
}

// GrowsFrom returns the later moment at which a `wait` that now stands still
// starts to grow, because an open wait overtakes the longest that has ended.
func (m *Measure) GrowsFrom(now time.Duration) (time.Duration, bool) {
	w := m.wait
	if w == nil || len(w.open) == 0 || w.leader(now).open {
		return 0, false
	}
	return w.open[0].from + w.record.length(now), true
}

// Detail names the object behind a `wait` measure's value, or says how an outcome came about, or returns "".
func (m *Measure) Detail(now time.Duration) string {
	if m.outcome != nil {
		return m.outcome.detail
	}
	if m.wait == nil {
		return ""
	}
	return m.wait.leader(now).detail()
}

func (s *span) detail() string {
	if s.open {
		return fmt.Sprintf("%s, still waiting", s.object)
	}
	return s.object.String()
}

func (w *wait) at(t time.Duration) Answer {
	var longest time.Duration
	for _, s := range w.spans {
		longest = max(longest, s.length(t))
	}
	return Answer{Value: longest}
}

func (w *wait) quantile(name string, q float64, now time.Duration) (Answer, error) {
	if len(w.spans) == 0 {
		return Answer{}, expr.Absent(fmt.Sprintf("no object ever counted towards %s", name))
	}
	spans := slices.Clone(w.spans)
	slices.SortStableFunc(spans, func(a, b *span) int { return cmp.Compare(a.length(now), b.length(now)) })
	s := spans[rank(q, int64(len(spans)))-1]
	return Answer{Value: s.length(now), Detail: s.detail()}, nil
}

// oldestFirst is a heap of the open waits.
type oldestFirst []*span

func (h oldestFirst) Len() int           { return len(h) }
func (h oldestFirst) Less(i, j int) bool { return h[i].seq < h[j].seq }

func (h oldestFirst) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i, j
}

func (h *oldestFirst) Push(x any) {
	x.(*span).place = len(*h)
	*h = append(*h, x.(*span))
}

func (h *oldestFirst) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
