package page

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFlattenAgreesWithLookingAtEachMoment(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		var spans []span
		for range random.IntN(8) {
			from := seconds(random.IntN(40))
			spans = append(spans, span{from, from + seconds(random.IntN(15)), state(random.IntN(int(idle)))})
		}
		var want []span
		for at := seconds(5); at < 35; at++ {
			first := idle
			for _, s := range spans {
				if s.from <= at && at < s.to {
					first = min(first, s.state)
				}
			}
			want = extend(want, span{at, at + 1, first})
		}
		if got := flatten(span{5, 35, idle}, spans); !slices.Equal(got, want) {
			t.Fatalf("%#v\ngot  %#v\nwant %#v", spans, got, want)
		}
	}
}

func TestWindowShare(t *testing.T) {
	w := newWindow([]span{{from: 10, to: 20}, {from: 30, to: 40}})
	for s, want := range map[span]seconds{{0, 10, 0}: 0, {0, 99, 0}: 20, {15, 32, 0}: 7, {20, 30, 0}: 0, {31, 33, 0}: 2} {
		if got := w.share(s); got != want {
			t.Errorf("%d to %d: got %d, want %d", s.from, s.to, got, want)
		}
	}
}

func TestThinningKeepsPeaksAndTheLastValue(t *testing.T) {
	points := make([]point, 10_000)
	for i := range points {
		points[i] = point{seconds(i), float64(i % 7)}
	}
	points[1234].value, points[7777].value = 99, -99
	kept := thinPoints(points, 60)
	if len(kept) > 60 || !slices.Contains(kept, points[1234]) || !slices.Contains(kept, points[7777]) || kept[len(kept)-1] != points[9999] {
		t.Errorf("kept %v", kept)
	}
}

func TestThinningKeepsTheMainStateAndTheGaps(t *testing.T) {
	var spans []span
	for at := seconds(0); at < 3000; at += 10 {
		if at < 1000 {
			spans = append(spans, span{at, at + 1, inCall}, span{at + 1, at + 10, backingOff})
		} else if at >= 2000 {
			spans = append(spans, span{at, at + 1, backingOff}, span{at + 1, at + 10, inCall})
		}
	}
	if got, want := thinSpans(spans, 30), []span{{0, 1010, backingOff}, {2020, 3000, inCall}}; !slices.Equal(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}
