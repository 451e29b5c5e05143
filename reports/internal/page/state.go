package page

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"time"
)

// A state is what time was spent on. Where several hold at once, the moment
// goes to the first: the one nearest to getting something done.
type state int

const (
	inCall state = iota
	throttled
	working
	queued
	backingOff
	requeueAfter
	down
	idle
	states
)

type stateName struct {
	Key  string `json:"key"`
	Text string `json:"text"`
}

var stateNames = [states]stateName{
	inCall:       {"call", "in a call"},
	throttled:    {"throttled", "throttled"},
	working:      {"working", "asleep or blocked in a reconcile"},
	queued:       {"queued", "queued"},
	backingOff:   {"backoff", "backing off"},
	requeueAfter: {"requeue", "waiting on RequeueAfter"},
	down:         {"down", "down"},
	idle:         {"idle", "with nothing scheduled"},
}

// seconds is a virtual time as the scripts get it.
type seconds time.Duration

func (s seconds) String() string {
	return strconv.FormatFloat(time.Duration(s).Round(time.Microsecond).Seconds(), 'f', -1, 64)
}

func (s seconds) MarshalJSON() ([]byte, error) { return []byte(s.String()), nil }

// A span is a stretch of time in one state.
type span struct {
	from, to seconds
	state    state
}

func (s span) MarshalJSON() ([]byte, error) {
	return fmt.Appendf(nil, "[%s,%s,%d]", s.from, s.to, s.state), nil
}

// flatten gives each moment of whole to the first state that holds then, or to
// whole's own if none does.
func flatten(whole span, spans []span) []span {
	type edge struct {
		at    seconds
		state state
		step  int
	}
	edges := make([]edge, 0, 2*len(spans)+1)
	for _, s := range spans {
		if from, to := max(s.from, whole.from), min(s.to, whole.to); from < to {
			edges = append(edges, edge{from, s.state, 1}, edge{to, s.state, -1})
		}
	}
	edges = append(edges, edge{at: whole.to})
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.at, b.at) })

	var flat []span
	var open [states]int
	at := whole.from
	for _, e := range edges {
		current := whole.state
		if i := slices.IndexFunc(open[:], func(n int) bool { return n > 0 }); i >= 0 {
			current = state(i)
		}
		flat = extend(flat, span{at, e.at, current})
		at = e.at
		open[e.state] += e.step
	}
	return flat
}

// extend appends s unless it is empty, and joins it to a last span that it continues.
func extend(spans []span, s span) []span {
	if s.from >= s.to {
		return spans
	}
	if n := len(spans) - 1; n >= 0 && spans[n].to == s.from && spans[n].state == s.state {
		spans[n].to = s.to
		return spans
	}
	return append(spans, s)
}

// A window is a set of moments: spans in order, which do not overlap.
type window struct {
	spans  []span
	before []seconds // the length of all earlier spans
}

func newWindow(spans []span) window {
	w := window{spans: spans}
	var sum seconds
	for _, s := range spans {
		w.before = append(w.before, sum)
		sum += s.to - s.from
	}
	return w
}

// share is how much of s lies in the window.
func (w window) share(s span) seconds { return w.upTo(s.to) - w.upTo(s.from) }

func (w window) upTo(at seconds) seconds {
	i := sort.Search(len(w.spans), func(i int) bool { return w.spans[i].from >= at }) - 1
	if i < 0 {
		return 0
	}
	return w.before[i] + min(at, w.spans[i].to) - w.spans[i].from
}
