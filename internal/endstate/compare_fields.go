package endstate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// field compares one field of a kind.
type field struct {
	sides[Field]
	kind kind
	path Path
}

func (k kind) field(path Path) field {
	return field{part(k.sides, func(o Objects) Field { return orZero(o.Fields[path]) }), k, path}
}

// fields compares those that the controller writes in a run without faults.
func (k kind) fields() (all []Difference) {
	paths := keys(append(slices.Clip(k.bases), k.run), func(o Objects) map[Path]*Field { return o.Fields })
	// A key may be an identifier too, and another in its place is then another choice.
	gained := map[string]int{}
	for _, path := range paths {
		n := k.field(path).holders()
		gained[withoutIdentifiers(string(path))] += n.got - n.least
	}
	told := map[Path]bool{}
	for _, path := range paths {
		f := k.field(path)
		if !f.someBase(func(f Field) bool { return f.Own }) || f.forPeople() {
			continue
		}
		if d, differs := f.atTheEnd(gained[withoutIdentifiers(string(path))]); differs {
			all, told[path.whole()] = append(all, d), true
		}
	}
	for _, path := range paths {
		if f := k.field(path); !told[path] && f.someBase(func(f Field) bool { return f.Own }) && !f.forPeople() {
			all = append(all, f.history()...)
		}
	}
	return all
}

func (f field) forPeople() bool {
	inCondition := strings.Contains(string(f.path), "onditions"+separator+item)
	return f.path.under("status") && (prose.MatchString(f.path.last()) || inCondition && f.path.last() != "status")
}

func (f field) holders() count { return f.count(func(f Field) int { return f.Holders.Count }) }

func (f field) holdersOf(value string) count {
	return f.count(func(f Field) int { return orZero(f.Values[value]).Count })
}

func (f field) difference(sort Sort, names []string, want, got string, check Check) Difference {
	if sort == MissingWrite && f.path.inTemplate() {
		sort = MissingRollout
	}
	d := f.kind.difference(sort, names, f.path.String()+": "+want, f.path.String()+": "+got, check)
	d.Name, d.Topic = d.Name+"."+f.path.String(), f.path.topic()
	return d
}

// shown words a value, and hides a Secret's.
func shown(value string) string {
	if text, err := strconv.Unquote(value); err == nil {
		return trace.Value(text)
	} else if strings.HasPrefix(value, opaque) {
		return trace.Hidden
	}
	return value
}

// valueOf words what one of some objects has in a field.
func (f Field) valueOf(names []string) string {
	for _, value := range slices.Sorted(maps.Keys(f.Values)) {
		if len(names) == 0 || slices.Contains(f.Values[value].Names, names[0]) {
			return shown(value)
		}
	}
	return "present"
}

// atTheEnd compares the values that the objects are left with. Gained is how many more
// have this field, or one that differs from it only in an identifier.
func (f field) atTheEnd(gained int) (Difference, bool) {
	n, base := f.holders(), f.bases[0]
	switch {
	case f.path.under("status") && countsTries.MatchString(f.path.last()):
		return Difference{}, false
	case n.fewer() && gained < 0:
		names := only(base.Holders.Names, f.run.Holders.Names)
		return f.difference(MissingWrite, names, base.valueOf(names), "absent", f.filled()), true
	case n.more() && gained > 0 && base.Removed:
		names := only(f.run.Holders.Names, base.Holders.Names)
		return f.difference(MissingWrite, names, "absent", f.run.valueOf(names), f.presence()), true
	}
	lost, won := f.moved()
	for _, want := range lost {
		if n.got < n.least {
			break // another key has taken its place
		}
		names := only(base.Values[want].Names, orZero(f.run.Values[want]).Names)
		if sort, got := f.instead(want, won); sort != "" {
			return f.difference(sort, names, shown(want), got, f.value(want, ">=")), true
		}
	}
	// An item of a list that should have been taken out.
	for _, got := range won {
		if slices.Contains(base.Replaced[got], "") && f.path.manyValued() && len(lost) == 0 && f.holdersOf(got).more() {
			names := only(f.run.Values[got].Names, orZero(base.Values[got]).Names)
			return f.difference(MissingWrite, names, "without "+shown(got), "with "+shown(got), f.value(got, "<=")), true
		}
	}
	return Difference{}, false
}

// moved gives the values that fewer objects have than they should, and those that more have.
func (f field) moved() (lost, won []string) {
	for _, value := range keys([]Field{f.bases[0], f.run}, func(f Field) map[string]*Holders { return f.Values }) {
		switch n := f.holdersOf(value); {
		case isTime(value) || strings.HasPrefix(value, opaque):
		case n.fewer():
			lost = append(lost, value)
		case n.got > n.least:
			won = append(won, value)
		}
	}
	return lost, won
}

// instead judges the values that objects have in the place of one. The sort is empty if they are as right.
func (f field) instead(want string, won []string) (Sort, string) {
	if len(won) == 0 {
		if f.path.manyValued() {
			return MissingWrite, "without it"
		}
		return "", ""
	}
	for _, got := range won {
		// The runs without faults have had this value, and have moved on.
		if f.someBase(func(base Field) bool {
			by, replaced := base.Replaced[got]
			return slices.Contains(by, want) || replaced && base.Values[got] == nil && !f.kind.peers(want, got)
		}) {
			return MissingWrite, shown(got)
		}
	}
	if slices.ContainsFunc(won, func(got string) bool { return f.asRight(want, got) && !f.clashes(want, got) }) {
		return "", ""
	}
	if n := f.holdersOf(won[0]); n.least > 0 {
		return WrongValue, fmt.Sprintf("%s, which %d then have", shown(won[0]), n.got)
	}
	return WrongValue, shown(won[0])
}

// asRight reports whether one value is another choice of the same sort as the other.
func (f field) asRight(want, got string) bool {
	if isNumber(want) && isNumber(got) {
		name := f.path.last()
		return countsTries.MatchString(name) || chosenNumber.MatchString(name) || serial.MatchString(name)
	}
	return withoutIdentifiers(want) == withoutIdentifiers(got) || f.kind.peers(want, got)
}

// clashes reports whether objects share a value, where each has its own in the runs without faults.
func (f field) clashes(want, got string) bool {
	shared := func(base Field) bool { return base.Holders.Count < 2 || len(base.Values) != base.Holders.Count }
	return f.holdersOf(got).got > 1 && !f.someBase(shared) && !f.kind.peers(want, got) && !serial.MatchString(f.path.last())
}

// history compares how often the field was set.
func (f field) history() []Difference {
	sets := part(f.sides, func(f Field) Tally { return f.Sets })
	times := func(n int) string {
		return cmp.Or(map[int]string{0: "never set", 1: "set once"}[n], fmt.Sprintf("set %d times", n))
	}
	values := keys(f.bases, func(f Field) map[string]*Holders { return f.Values })
	// These are the values that cannot be compared.
	secret := slices.ContainsFunc(values, func(value string) bool { return strings.HasPrefix(value, opaque) })
	drawn := slices.ContainsFunc(values, func(value string) bool { return !f.holdersOf(value).steady() })
	dated := slices.ContainsFunc(values, isTime)
	if n, yes := missed(sets); yes && n.steady() && (f.path.inTemplate() || secret || drawn && (!dated || !f.path.under("metadata"))) {
		return []Difference{f.difference(MissingWrite, f.run.Holders.Names, times(n.least), times(n.got), f.setAgain(n.least))}
	}
	lost, _ := f.moved()
	issued := secret || (drawn || len(lost) > 0) && !dated && !f.path.under("metadata") && !slices.ContainsFunc(values, isNumber) && !f.kind.names(values)
	if n, allowed, yes := exceeded(sets); yes && (issued || f.path.inTemplate()) && f.kind.ref.Group != "admissionregistration.k8s.io" {
		return []Difference{f.difference(ExtraWrite, f.run.Holders.Names, times(n.most), times(n.got), f.timesSet("<=", allowed))}
	}
	return nil
}
