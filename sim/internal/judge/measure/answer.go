package measure

import (
	"fmt"
	"math/big"
	"slices"
	"sort"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// Answer is the result of a history function, with what a story needs.
type Answer struct {
	Value any
	// Detail says where in the run the value was, or is empty.
	Detail string
	Events []*trace.Event
}

// Ask answers a history function for which Keep was called. The error is an
// expr.Absent if there is no such value.
func (m *Measure) Ask(function string, argument any) (Answer, error) {
	now, h := m.set.now, m.history
	d, isDuration := argument.(time.Duration)
	switch function {
	case "at":
		if !isDuration {
			return Answer{}, fmt.Errorf("at takes a time such as duration('10m'), not %s", expr.TypeOf(argument))
		}
		if d < 0 || d > now {
			return Answer{}, expr.Absent(fmt.Sprintf("%s is outside the run, which ended at %s", trace.Clock(d), trace.Clock(now)))
		}
		if m.wait != nil {
			return m.wait.at(d), nil
		}
		return h.at(d), nil
	case "peak":
		if m.wait != nil {
			return Answer{Value: m.wait.longest(now), Detail: m.Detail(now)}, nil
		}
		return h.peak.answer(m.result(h.peak.value)), nil
	case "longest":
		return h.longestUntil(now), nil
	case "minGap":
		return h.minGap.gap(m)
	case "maxGap":
		return h.maxGap.gap(m)
	case "peakRate":
		if d <= 0 {
			return Answer{}, fmt.Errorf("peakRate takes a window above zero, such as duration('1m'), not %v", argument)
		}
		return h.peakRate(d), nil
	case "quantile":
		q, ok := amountOf(argument)
		if !ok || isDuration || q.float() < 0 || q.float() > 1 {
			return Answer{}, fmt.Errorf("quantile takes a number from 0 to 1, not %v", argument)
		}
		if m.wait != nil {
			return m.wait.quantile(m.Name, q.float(), now)
		}
		return h.quantile(q.float(), now), nil
	default:
		return Answer{}, fmt.Errorf("unknown history function %q", function)
	}
}

// result is typed, but a decimal where the measure's type is not known before the run.
func (m *Measure) result(a amount) any {
	if m.Type == expr.Unknown {
		return a.float()
	}
	return m.typed(a)
}

func (r record) answer(value any) Answer {
	if !r.set {
		return Answer{Value: value}
	}
	a := Answer{Value: value, Detail: "at " + trace.Clock(r.from.at), Events: slices.Clone(r.events)}
	if r.to.at != r.from.at {
		a.Detail = fmt.Sprintf("from %s to %s", trace.Clock(r.from.at), trace.Clock(r.to.at))
	}
	if r.key != nil {
		a.Detail = fmt.Sprintf("for %#v %s", r.key, a.Detail)
	}
	for _, e := range []*trace.Event{r.from.event, r.to.event} {
		if e != nil {
			a.Events = append(a.Events, e)
		}
	}
	return a
}

func (r record) gap(m *Measure) (Answer, error) {
	if !r.set {
		return Answer{}, expr.Absent(fmt.Sprintf("%s rose fewer than two times, so it has no gap", m.Name))
	}
	return r.answer(time.Duration(r.value.whole)), nil
}

func (h *history) longestUntil(end time.Duration) Answer {
	longest := h.longest
	for _, s := range h.series {
		if s.value.positive() {
			longest.offer(s.key, s.above, mark{at: end}, 1)
		}
	}
	return longest.answer(time.Duration(longest.value.whole))
}

func (h *history) at(t time.Duration) Answer {
	values := map[any]any{}
	for _, s := range h.series {
		then := point{gone: true}
		if later := sort.Search(len(s.points), func(i int) bool { return s.points[i].at > t }); later > 0 {
			then = s.points[later-1]
		}
		if s.key == nil {
			return Answer{Value: h.measure.result(then.value)}
		}
		if !then.gone {
			values[s.key] = h.measure.result(then.value)
		}
	}
	return Answer{Value: expr.MapOf(values)}
}

// peakRate finds the window in which the rises add up to most. A window holds
// its start and not its end.
func (h *history) peakRate(window time.Duration) Answer {
	var best record
	for _, s := range h.series {
		var sum amount
		first := 0
		for _, p := range s.points {
			for sum = sum.plus(p.rise); p.at-s.points[first].at >= window; first++ {
				sum = sum.minus(s.points[first].rise)
			}
			if sum.cmp(best.value) > 0 {
				best = record{set: true, value: sum, key: s.key, from: mark{at: s.points[first].at}, to: mark{at: p.at}}
			}
		}
	}
	return best.answer(h.measure.result(best.value))
}

// quantile weighs each value by the time for which it held.
func (h *history) quantile(q float64, end time.Duration) Answer {
	type stretch struct {
		value  amount
		length time.Duration
	}
	var stretches []stretch
	var last point
	for _, p := range append(slices.Clip(h.series[0].points), point{at: end}) {
		if p.at > last.at {
			stretches = append(stretches, stretch{last.value, p.at - last.at})
		}
		last = p
	}
	slices.SortFunc(stretches, func(a, b stretch) int { return a.value.cmp(b.value) })
	value, left := h.series[0].value, time.Duration(rank(q, int64(end)))
	for _, s := range stretches {
		if value, left = s.value, left-s.length; left <= 0 {
			break
		}
	}
	return Answer{Value: h.measure.result(value)}
}

// rank is the nearest rank of quantile q among n, from 1. It is exact, where
// 0.07 * 100 in floating point is above 7.
func rank(q float64, n int64) int64 {
	r, _ := expr.Exact(q)
	r.Mul(r, big.NewRat(n, 1))
	whole := new(big.Int).Quo(r.Num(), r.Denom()).Int64()
	if !r.IsInt() {
		whole++
	}
	return max(whole, 1)
}
