package endstate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// kind compares the objects of one kind.
type kind struct {
	sides[Objects]
	referents
	ref trace.Ref
	// fresh has only the bases whose caches had no lag, if there are any. A duplicate
	// that a stale cache causes can occur in the others too.
	fresh sides[Objects]
}

func compareKind(key string, run *State, bases []*State, known referents) []Difference {
	objects := func(s *State) Objects { return orZero(s.Kinds[key]) }
	k := kind{sides: part(sides[*State]{run, bases}, objects), referents: known}
	if fresh := slices.DeleteFunc(slices.Clone(bases), func(s *State) bool { return !s.Fresh }); len(fresh) > 0 {
		k.fresh = part(sides[*State]{run, fresh}, objects)
	} else {
		k.fresh = k.sides
	}
	// What only the cluster's own controllers write follows from the rest, or is history.
	all := append(slices.Clip(k.bases), k.run)
	written := slices.IndexFunc(all, func(o Objects) bool { return o.Written })
	if written < 0 {
		return nil
	}
	k.ref = all[written].Kind
	if d, differs := k.number(); differs {
		return []Difference{d}
	}
	if n := k.count(func(o Objects) int { return o.Count }); !n.steady() || n.got != n.least {
		return k.history()
	}
	return append(k.history(), k.fields()...)
}

func (k kind) difference(sort Sort, names []string, want, got string, check Check) Difference {
	const shown = 3
	subject := strings.Join(names[:min(len(names), shown)], ", ")
	if len(names) > shown {
		subject += " and others"
	}
	subject = strings.TrimSpace(k.ref.Kind+" "+subject) + trace.InCluster(k.ref.Cluster)
	return Difference{Sort: sort, Name: k.ref.Kind, Subject: subject, Want: want, Got: got, Check: check, Topic: k.ref.Kind}
}

// only gives the names of some that others lack.
func only(some, others []string) []string {
	return slices.DeleteFunc(slices.Clone(some), func(name string) bool { return slices.Contains(others, name) })
}

func (k kind) number() (Difference, bool) {
	size := func(o Objects) int { return o.Count }
	atTheEnd := func(k kind, sort Sort, names []string, n count) Difference {
		const words = "%d at the end"
		all := census{counted: func(o Objects) Holders { return Holders{o.Count, o.Names} }, words: "count", relation: "=="}
		return k.difference(sort, names, fmt.Sprintf(words, n.least), fmt.Sprintf(words, n.got), k.check(all, k.scopes()))
	}
	if n := k.count(size); n.fewer() {
		return atTheEnd(k, MissingObject, only(k.bases[0].Names, k.run.Names), n), true
	}
	if n := k.fresh.count(size); n.more() {
		fresh := k
		fresh.sides = k.fresh
		d := atTheEnd(fresh, LeakedObject, only(k.run.Names, k.fresh.bases[0].Names), n)
		d.Firm = k.count(func(o Objects) int { return o.Orphans }).more()
		return d, true
	}
	return Difference{}, false
}

// history compares the objects that came and went.
func (k kind) history() (all []Difference) {
	created := func(o Objects) Tally { return o.Created }
	if n, yes := missed(part(k.sides, created)); yes {
		all = append(all, k.difference(MissingObject, nil, fmt.Sprint(n.least, " created"), fmt.Sprint(n.got, " created"), k.total("created", ">=", n.least)))
	} else if n, yes := missed(part(k.sides, func(o Objects) Tally { return o.Deleted })); yes {
		all = append(all, k.difference(MissingDeletion, nil, fmt.Sprint(n.least, " deleted"), fmt.Sprint(n.got, " deleted"), k.total("deleted", ">=", n.least)))
	}
	peak := k.fresh.count(func(o Objects) int { return o.Peak })
	if made, _, yes := exceeded(part(k.fresh, created)); yes && peak.more() && k.run.Created.Rounds > 0 {
		const words = "%d created, and at most %d at a time"
		d := k.difference(DuplicateObject, nil, fmt.Sprintf(words, made.most, peak.most), fmt.Sprintf(words, made.got, peak.got), k.total("count", "<=", peak.most))
		d.Check[0].Peak = true
		all = append(all, d)
	}
	return all
}
