package endstate

import (
	"cmp"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// Check states a Difference as conditions, all of which the runs without faults meet.
type Check []Condition

// Condition says that the sum of some measures, or its peak, stands in a relation to a number.
type Condition struct {
	Measures []Measure
	Peak     bool
	Relation string
	Bound    float64
	// From, if it is above zero, has the condition say instead that its one measure rises at
	// that time or later. Before, if it is above zero, is when that must have happened.
	From, Before time.Duration
}

// Measure is a measure of a scenario.
type Measure struct {
	// Type is count, created, changed or deleted, with Objects and Where; calls; or state, with Key.
	Type string
	// Objects has a kind, and may have a namespace and a name.
	Objects                       trace.Ref
	Where                         string
	Service, Operation, Path, Key string
	Statuses                      []int
	// Words say what it counts, for its name.
	Words string
}

// maxConditions bounds the objects and the values that a check tells apart.
const maxConditions = 3

// scope is some objects of a kind that can be told in any run. Empty parts choose all.
type scope struct {
	namespace, name string
	owner           Owner
}

func (s scope) has(o Identity) bool {
	return (s.namespace == "" || s.namespace == o.Namespace) && (s.name == "" || s.name == o.Name) && (s.owner == Owner{} || s.owner == o.Owner)
}

// scopeOf gives the narrowest scope around an object that each run without faults has too.
func (k kind) scopeOf(o Identity) scope {
	scopes := []scope{{namespace: o.Namespace, name: o.Name}, {namespace: o.Namespace, owner: o.Owner}, {namespace: o.Namespace}}
	if o.Generated || isChosenName(o.Name, o.Owner.Name) {
		scopes = scopes[1:]
	}
	for _, s := range scopes {
		if !k.someBase(func(base Objects) bool { return !base.has(s.has) }) {
			return s
		}
	}
	return scope{}
}

func (o Objects) has(chosen func(Identity) bool) bool {
	for _, identity := range o.Identities {
		if chosen(identity) {
			return true
		}
	}
	return false
}

// within counts those of some objects that are in a scope.
func (o Objects) within(s scope, names []string) int {
	return len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !s.has(o.Identities[name]) }))
}

// scopes gives those of the objects that are left at the end. There are none if not all of them are known.
func (k kind) scopes() (all []scope) {
	for _, o := range append(slices.Clip(k.bases), k.run) {
		if o.Count > len(o.Names) {
			return nil
		}
		for _, name := range o.Names {
			identity, known := o.Identities[name]
			if !known {
				return nil
			}
			if s := k.scopeOf(identity); !slices.Contains(all, s) {
				all = append(all, s)
			}
		}
	}
	return all
}

func (k kind) measure(measure string, s scope, where, words string) Measure {
	m := Measure{Type: measure, Objects: k.ref, Where: where, Words: k.ref.Kind + " " + s.name + " " + words}
	m.Objects.Namespace, m.Objects.Name = s.namespace, s.name
	if s.owner != (Owner{}) {
		m.Words = k.ref.Kind + " of " + s.owner.Name + " " + words
		m.Where = "self.metadata.?ownerReferences.orValue([]).exists(o, o.kind == " + celString(s.owner.Kind) + " && o.name == " + celString(s.owner.Name) + ")"
		if where != "" {
			m.Where += " && " + where
		}
	}
	return m
}

func (m Measure) is(relation string, bound int) Condition {
	return Condition{Measures: []Measure{m}, Relation: relation, Bound: float64(bound)}
}

// census is a count of objects at the end, in which a run differs.
type census struct {
	// counted gives the objects for which where holds.
	counted                func(Objects) Holders
	where, words, relation string
}

// check states a census for the scopes in which it differs, or for the whole kind if those are none or many.
func (k kind) check(c census, scopes []scope) (check Check) {
	whole := k.count(func(o Objects) int { return c.counted(o).Count })
	for _, s := range scopes {
		n := k.count(func(o Objects) int { return o.within(s, c.counted(o).Names) })
		if n.steady() && cmp.Compare(n.got, n.least) == cmp.Compare(whole.got, whole.least) {
			check = append(check, k.measure("count", s, c.where, c.words).is(c.relation, n.least))
		}
	}
	if len(check) == 0 || len(check) > maxConditions {
		return Check{k.measure("count", scope{}, c.where, c.words).is(c.relation, whole.least)}
	}
	return check
}

// total checks a measure of all objects of the kind.
func (k kind) total(measure, relation string, bound int) Check {
	return Check{k.measure(measure, scope{}, "", measure).is(relation, bound)}
}
