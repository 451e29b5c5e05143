package endstate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

func compareCalls(key string, run *State, bases []*State) []Difference {
	states := sides[*State]{run, bases}
	calls := part(states, func(s *State) Calls { return orZero(s.Calls[key]) })
	m := Measure{Type: "calls"}
	for _, c := range append(slices.Clip(calls.bases), calls.run) {
		if c.Service != "" {
			m.Service, m.Operation, m.Path, m.Statuses = c.Service, c.Operation, c.Path, append(m.Statuses, c.Statuses...)
		}
	}
	m.Words = m.Service + " " + m.Operation + " calls"
	slices.Sort(m.Statuses)
	m.Statuses = slices.Compact(m.Statuses)
	subject := strings.TrimSpace(m.Service + " " + m.Operation + " " + m.Path)
	if reads(m.Operation) || signIn.MatchString(m.Operation+m.Path) {
		return nil
	}
	difference := func(sort Sort, want, got int, relation string, bound int) []Difference {
		return []Difference{{
			Sort: sort, Name: m.Service + "." + m.Operation, Subject: subject,
			Want: fmt.Sprint("successful calls: ", want), Got: fmt.Sprint("successful calls: ", got),
			Check: Check{m.is(relation, bound)}, Topic: m.Service + " " + m.Operation,
		}}
	}
	tally, onAnyPath := part(calls, func(c Calls) Tally { return c.Tally }), part(states, func(s *State) Tally { return s.calls(m.Service, m.Operation) })
	routine := calls.someBase(func(c Calls) bool { return c.Routine })
	if n, yes := missed(tally); yes && (!routine || n.got == 0) && !othersMakeUp(key, m, run, bases) {
		if routine || !n.steady() {
			return difference(MissingCall, n.least, n.got, ">=", min(n.least, n.got+1))
		}
		return difference(MissingCall, n.least, n.got, ">=", n.least)
	}
	// A new path may only hold another choice.
	n, allowed, yes := exceeded(tally)
	if _, _, onAll := exceeded(onAnyPath); yes && (onAll || n.most > 0) && !routine && !idempotentOperation.MatchString(m.Operation) && !modelUnmoved(m.Service, run, bases) {
		return difference(ExtraCall, n.most, n.got, "<=", allowed)
	}
	return nil
}

// calls sums up an operation's calls on all paths.
func (s *State) calls(service, operation string) (sum Tally) {
	for _, c := range s.Calls {
		if c.Service == service && c.Operation == operation {
			sum = Tally{sum.Total + c.Total, sum.Rounds + c.Rounds, sum.Retried + c.Retried}
		}
	}
	return sum
}

// othersMakeUp reports whether the run made the same operation on a path that is like the missing one.
func othersMakeUp(key string, m Measure, run *State, bases []*State) bool {
	for other, c := range run.Calls {
		if other != key && c.Service == m.Service && c.Operation == m.Operation && oneSegmentApart(c.Path, m.Path) && c.Rounds > orZero(bases[0].Calls[other]).Rounds {
			return true
		}
	}
	return false
}

func oneSegmentApart(a, b string) bool {
	as, bs, apart := strings.Split(a, "/"), strings.Split(b, "/"), 0
	for i := range min(len(as), len(bs)) {
		if as[i] != bs[i] {
			apart++
		}
	}
	return len(as) == len(bs) && apart == 1
}

func followsCalls(key string) bool {
	return countsTries.MatchString(key) || countsCalls.MatchString(key)
}

// modelUnmoved reports whether a service's model holds something, and shows that more calls have added nothing to it.
func modelUnmoved(service string, run *State, bases []*State) (holds bool) {
	for key, gauge := range run.Models[service] {
		if followsCalls(key) {
			continue
		}
		if gauge.End != orZero(bases[0].Models[service][key]).End {
			return false
		}
		holds = holds || gauge.Top > 0
	}
	return holds
}

func compareModel(service string, run *State, bases []*State) (all []Difference) {
	retried := slices.ContainsFunc(slices.Collect(maps.Values(run.Calls)), func(c *Calls) bool { return c.Service == service && c.Retried > 0 })
	for _, key := range slices.Sorted(maps.Keys(run.Models[service])) {
		g := part(sides[*State]{run, bases}, func(s *State) Gauge { return orZero(s.Models[service][key]) })
		want, got := g.bases[0].End, g.run.End
		if got == want || followsCalls(key) || g.someBase(func(g Gauge) bool { return g.End != want }) {
			continue
		}
		fell := g.bases[0].Top > want
		leaked := got > want && fell && (want == 0 || !retried)
		all = append(all, Difference{
			Sort: ServiceState, Name: service + "." + key, Subject: service,
			Want: fmt.Sprintf("%s: %v", key, want), Got: fmt.Sprintf("%s: %v", key, got),
			Firm: leaked && want == 0, Doubtful: got > want && !leaked,
			Check: Check{{Measures: []Measure{{Type: "state", Service: service, Key: key, Words: service + " " + key}}, Relation: "==", Bound: want}},
			Topic: service + " " + key,
		})
	}
	return all
}
