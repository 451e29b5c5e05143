package page

import (
	"cmp"
	"encoding/json"
	"slices"
)

// A point is a measure's value from some moment on.
type point struct {
	at    seconds
	value float64
}

func (p point) MarshalJSON() ([]byte, error) { return json.Marshal([]any{p.at, p.value}) }

// thinPoints keeps at most limit points: of each slice of time the lowest, the
// highest and the last, so that no peak is lost and each plateau is right.
func thinPoints(points []point, limit int) []point {
	if len(points) <= limit {
		return points
	}
	start := points[0].at
	width := (points[len(points)-1].at-start)/seconds(limit/3) + 1
	var kept []point
	for len(points) > 0 {
		low, high, last := 0, 0, 0
		for i, p := range points {
			if (p.at-start)/width != (points[0].at-start)/width {
				break
			}
			if last = i; p.value < points[low].value {
				low = i
			} else if p.value > points[high].value {
				high = i
			}
		}
		for _, i := range slices.Compact([]int{min(low, high), max(low, high), last}) {
			kept = append(kept, points[i])
		}
		points = points[last+1:]
	}
	return kept
}

// thinSpans keeps about limit spans, by giving each slice of time to the state
// that fills most of it. A slice that is mostly a gap between spans stays one.
func thinSpans(spans []span, limit int) []span {
	if len(spans) <= limit {
		return spans
	}
	start, end := spans[0].from, spans[len(spans)-1].to
	width := (end-start)/seconds(limit) + 1
	var kept []span
	for from := start; from < end; from += width {
		to := min(from+width, end)
		var spent [states]seconds
		gap := to - from
		for len(spans) > 0 && spans[0].from < to {
			part := min(spans[0].to, to) - max(spans[0].from, from)
			spent[spans[0].state] += part
			gap -= part
			if spans[0].to > to {
				break
			}
			spans = spans[1:]
		}
		if most := slices.MaxFunc(spent[:], cmp.Compare); 2*gap <= to-from {
			kept = extend(kept, span{from, to, state(slices.Index(spent[:], most))})
		}
	}
	return kept
}
