package endstate

import (
	"cmp"
	"maps"
	"slices"
)

// Sort is the sort of a Difference.
type Sort string

// The sorts, in the order in which they are told.
const (
	MissingRollout  Sort = "missing rollout"
	MissingCall     Sort = "missing call"
	MissingObject   Sort = "missing object"
	MissingDeletion Sort = "missing deletion"
	LeakedObject    Sort = "leaked object"
	DuplicateObject Sort = "duplicate object"
	MissingWrite    Sort = "missing write"
	WrongValue      Sort = "wrong value"
	ExtraWrite      Sort = "extra write"
	ExtraCall       Sort = "extra call"
	ServiceState    Sort = "service state"
)

var sorts = []Sort{
	MissingRollout, MissingCall, MissingObject, MissingDeletion, LeakedObject, DuplicateObject,
	MissingWrite, WrongValue, ExtraWrite, ExtraCall, ServiceState,
}

// Difference is one way in which a run has ended otherwise than the runs without faults.
type Difference struct {
	Sort Sort `json:"sort"`
	// Name is the kind or the service, with the field or the operation: Widget.status.phase.
	Name string `json:"name"`
	// Subject names the objects, if it can. Want and Got word the two sides.
	Subject string `json:"subject"`
	Want    string `json:"want"`
	Got     string `json:"got"`
	// Firm says that it is wrong even if the fault has kept the controller from a step until the next one.
	Firm bool `json:"-"`
	// Doubtful says that a call which a correct controller may repeat can explain it.
	Doubtful bool  `json:"-"`
	Check    Check `json:"-"`
	// Topic is a few words of Name, for the name of the check.
	Topic string `json:"-"`
}

// Same reports whether two differences are about the same count.
func (d Difference) Same(other Difference) bool { return d.Sort == other.Sort && d.Name == other.Name }

// Compare gives the differences between a run and some runs without faults, of which
// there must be at least one.
func Compare(run *State, bases []*State) []Difference {
	var all []Difference
	states, known := append(slices.Clip(bases), run), referentsOf(run)
	for _, key := range keys(states, func(s *State) map[string]*Objects { return s.Kinds }) {
		all = append(all, compareKind(key, run, bases, known)...)
	}
	for _, key := range keys(states, func(s *State) map[string]*Calls { return s.Calls }) {
		all = append(all, compareCalls(key, run, bases)...)
	}
	for _, service := range slices.Sorted(maps.Keys(run.Models)) {
		all = append(all, compareModel(service, run, bases)...)
	}
	slices.SortStableFunc(all, func(a, b Difference) int {
		return cmp.Compare(slices.Index(sorts, a.Sort), slices.Index(sorts, b.Sort))
	})
	return all
}

// keys gives those of a map that each of some items has, sorted.
func keys[T, V any, K cmp.Ordered](items []T, of func(T) map[K]V) []K {
	var all []K
	for _, item := range items {
		all = slices.AppendSeq(all, maps.Keys(of(item)))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// sides holds one part of a run's state, and the same part of the runs without faults.
type sides[T any] struct {
	run   T
	bases []T
}

func part[T, U any](s sides[T], of func(T) U) sides[U] {
	p := sides[U]{run: of(s.run)}
	for _, base := range s.bases {
		p.bases = append(p.bases, of(base))
	}
	return p
}

func (s sides[T]) someBase(holds func(T) bool) bool { return slices.ContainsFunc(s.bases, holds) }

// count is a number of the run, and the range that the runs without faults have for it.
type count struct{ got, least, most int }

func (s sides[T]) count(of func(T) int) count {
	p := part(s, of)
	return count{p.run, slices.Min(p.bases), slices.Max(p.bases)}
}

func (c count) steady() bool { return c.least == c.most }
func (c count) fewer() bool  { return c.steady() && c.got < c.least }
func (c count) more() bool   { return c.steady() && c.got > c.most }

// missed reports whether the controller has left out something that it does in each run
// without faults. To do in one go what it did in several is no such case.
func missed(t sides[Tally]) (total count, yes bool) {
	total = t.count(func(t Tally) int { return t.Total })
	rounds := t.count(func(t Tally) int { return t.Rounds })
	return total, total.got < total.least && (rounds.fewer() || rounds.got == 0 && rounds.least > 0)
}

// exceeded reports whether something happened more often than retries explain, and gives the most that they do.
func exceeded(t sides[Tally]) (total count, allowed int, yes bool) {
	total = t.count(func(t Tally) int { return t.Total })
	allowed = total.most + t.run.Retried
	return total, allowed, total.steady() && total.got > allowed
}
