package page

import (
	"cmp"
	"maps"
	"slices"
	"sort"
)

// An account says where the time went while the run had not converged, or in
// the whole run if it has no such check.
type account struct {
	// Judged says that the scenario has a `converged` check.
	Judged bool `json:"judged"`
	// Strip has one state for each of those moments, and Spent adds it up.
	Strip []span          `json:"strip"`
	Spent [states]seconds `json:"spent"`
	// Waits tells of the state that took most of it.
	Waits waits `json:"waits"`
	// Controllers add up each object's time, so theirs can exceed the run's.
	Controllers []controllerTime `json:"controllers"`
}

// waits describes the stretches of a strip that are in one state.
type waits struct {
	State state `json:"state"`
	// Count leaves out the shortest, which together make under a hundredth of the time.
	Count  int     `json:"count"`
	Median seconds `json:"median"`
}

type controllerTime struct {
	Name    string `json:"name"`
	Objects int    `json:"objects"`
	// Spent is in seconds; the sum over many objects would overflow a Duration.
	Spent [states]float64 `json:"spent"`
}

func newAccount(lanes []*lane, outages, unconverged []span, end seconds) account {
	a := account{Strip: []span{}, Controllers: []controllerTime{}}
	counted := newWindow(unconverged)
	all := slices.Clone(outages)
	controllers := map[string]controllerTime{}
	for _, l := range lanes {
		c := controllers[l.Controller]
		c.Name, c.Objects = l.Controller, c.Objects+1
		for _, s := range l.Spans {
			c.Spent[s.state] += float64(counted.share(s)) / 1e9
		}
		controllers[l.Controller] = c
		all = append(all, l.Spans...)
	}
	for _, name := range slices.Sorted(maps.Keys(controllers)) {
		a.Controllers = append(a.Controllers, controllers[name])
	}

	flat := flatten(span{0, end, idle}, all)
	for _, w := range unconverged {
		first := sort.Search(len(flat), func(i int) bool { return flat[i].to > w.from })
		for _, s := range flat[first:] {
			if s.from >= w.to {
				break
			}
			s.from, s.to = max(s.from, w.from), min(s.to, w.to)
			a.Strip = append(a.Strip, s)
			a.Spent[s.state] += s.to - s.from
		}
	}
	a.Waits = a.mainWaits()
	return a
}

func (a account) mainWaits() waits {
	total := slices.MaxFunc(a.Spent[:], cmp.Compare)
	w := waits{State: state(slices.Index(a.Spent[:], total))}
	var lengths []seconds
	for _, s := range a.Strip {
		if s.state == w.State {
			lengths = append(lengths, s.to-s.from)
		}
	}
	slices.Sort(lengths)
	for slack := total / 100; len(lengths) > 0 && lengths[0] < slack; lengths = lengths[1:] {
		slack -= lengths[0]
	}
	if w.Count = len(lengths); w.Count > 0 {
		w.Median = lengths[w.Count/2]
	}
	return w
}
