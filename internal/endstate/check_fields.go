package endstate

import (
	"maps"
	"slices"
	"time"
)

// presence checks which objects have the field.
func (f field) presence() Check {
	holders := func(o Objects) Holders { return orZero(o.Fields[f.path]).Holders }
	return f.kind.check(census{holders, f.path.holds(""), "with " + f.path.topic(), "=="}, f.scopesFor(holders))
}

// value checks which objects have some value in the field.
func (f field) value(value, relation string) Check {
	holders := func(o Objects) Holders { return orZero(orZero(o.Fields[f.path]).Values[value]) }
	return f.kind.check(census{holders, f.path.holds(value), "with " + f.path.topic(), relation}, f.scopesFor(holders))
}

// scopesFor does not tell objects apart if a correct controller may give one's place to another.
// That goes for what it hands out, such as a port or a turn, and not for what it derives for a child.
func (f field) scopesFor(holders func(Objects) Holders) []scope {
	base, scopes := f.kind.bases[0], f.kind.scopes()
	namespaces, written, rivals := map[string]bool{}, 0, false
	for _, name := range base.Names {
		if o := base.Identities[name]; o.Written {
			namespaces[o.Namespace], written = true, written+1
			rivals = rivals || !slices.Contains(holders(base).Names, name)
		}
	}
	handedOut := base.Created.Rounds == 0 || chosenNumber.MatchString(f.path.last()) || f.kind.names(slices.Collect(maps.Keys(f.bases[0].Values)))
	switch {
	case scopes == nil || f.path.inTemplate() || !handedOut || !rivals || written < 2:
		return scopes
	case len(namespaces) == 1:
		return []scope{{namespace: slices.Collect(maps.Keys(namespaces))[0]}}
	}
	return nil
}

// filled checks a field that objects lack. That it is there says too little, as an old value would do.
func (f field) filled() (check Check) {
	lost, _ := f.moved()
	if !f.path.inTemplate() && (serial.MatchString(f.path.last()) || chosenNumber.MatchString(f.path.last())) {
		lost = slices.DeleteFunc(lost, identifier.MatchString) // a fault may rightly move it
	}
	for _, value := range lost[:min(len(lost), maxConditions)] {
		check = append(check, f.value(value, ">=")...)
	}
	if n := f.holders(); len(lost) > 0 && len(lost) <= maxConditions && (f.path.manyValued() || f.shortfall(lost) >= n.least-n.got) {
		return check
	}
	updated, exact := f.updated()
	if exact && f.path.inTemplate() {
		return append(check, updated...)
	}
	return slices.Concat(check, f.presence(), updated)
}

// shortfall counts the objects that should have one of some values, and do not.
func (f field) shortfall(values []string) (sum int) {
	for _, value := range values {
		n := f.holdersOf(value)
		sum += n.least - n.got
	}
	return sum
}

// timesSet checks how often the field is set, in all objects of the kind.
func (f field) timesSet(relation string, bound int) Check {
	c := f.kind.measure("created", scope{}, f.path.holds(""), "created with "+f.path.topic()).is(relation, bound)
	c.Measures = append(c.Measures, f.changes(scope{}, f.path))
	return Check{c}
}

// setAgain checks a field that was set too seldom. A count says too little, as a write at another time would make it up.
func (f field) setAgain(times int) Check {
	updated, exact := f.updated()
	if exact {
		return updated
	}
	return append(f.timesSet(">=", times), updated...)
}

func (f field) changes(s scope, path Path) Measure {
	return f.kind.measure("changed", s, path.changed(), path.topic()+" changes")
}

// updated checks that the field changes after a step which changes it in each run without faults,
// and not in this run. If no step at a fixed time does, it counts the changes, and is not exact.
func (f field) updated() (check Check, exact bool) {
	path := f.path.whole()
	for _, s := range f.kind.scopes() {
		steps := part(f.kind.sides, func(o Objects) []time.Duration { return o.stepsBehind(s, path) })
		if steps.someBase(func(base []time.Duration) bool { return !slices.Equal(base, steps.bases[0]) }) {
			if n := steps.count(func(times []time.Duration) int { return len(times) }); n.got < n.least {
				check = append(check, f.changes(s, path).is(">=", n.least))
			}
		} else if c, missed := f.lastMissed(s, steps.bases[0]); missed {
			check, exact = append(check, c), true
		} else if later := f.kind.count(func(o Objects) int { return o.changedLater(s, path) }); later.got == 0 && later.least > 0 {
			check = append(check, f.changes(s, path).is(">=", 1))
		}
		if len(check) == maxConditions {
			break
		}
	}
	return check, exact
}

// lastMissed gives the condition for the last of some steps that the run did not follow with a change.
func (f field) lastMissed(s scope, steps []time.Duration) (Condition, bool) {
	paths := []Path{f.path.whole()}
	if f.path.inTemplate() {
		// A fix may well roll the pods out by another field.
		paths = []Path{template, f.path.whole()}
	}
	var before time.Duration
	for _, from := range slices.Backward(steps) {
		for _, path := range paths {
			if !f.kind.run.mayHaveChanged(s, path, from, before) {
				return Condition{Measures: []Measure{f.changes(s, path)}, From: from, Before: before}, true
			}
		}
		before = from
	}
	return Condition{}, false
}

// stepsBehind gives the times of the steps after which a field changed, in objects that were there before.
func (o Objects) stepsBehind(s scope, path Path) (steps []time.Duration) {
	for name, times := range orZero(o.Fields[path]).Updates {
		for _, at := range times {
			if identity := o.Identities[name]; s.has(identity) && at > identity.Born {
				steps = append(steps, at)
			}
		}
	}
	slices.Sort(steps)
	return slices.Compact(steps)
}

// changedLater counts the objects in which a field changed well after their creation.
func (o Objects) changedLater(s scope, path Path) int {
	return o.within(s, orZero(o.Fields[path]).Later)
}

// mayHaveChanged reports whether anything under a path changed after the steps of some span, or too often to tell.
func (o Objects) mayHaveChanged(s scope, path Path, from, before time.Duration) bool {
	within := func(at time.Duration) bool { return at >= from && (before == 0 || at < before) }
	for inner, f := range o.Fields {
		for name, times := range f.Updates {
			if inner.under(string(path)) && s.has(o.Identities[name]) && (len(times) == maxUpdates || slices.ContainsFunc(times, within)) {
				return true
			}
		}
	}
	return false
}
