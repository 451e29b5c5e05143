package scenario

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// MeasureType is one of the things that a measure can be.
type MeasureType struct {
	Key Key
	// Read checks m.Value, and fills in the fields of m that the type has a use for.
	Read func(r *Reader, m *Measure)
}

// Measure is one entry of `measures`.
type Measure struct {
	Pos  input.Pos
	Name string
	// Type names the MeasureType, and Value is what stands under its key.
	Type  string
	Value *Node
	// Better is the direction that the scenario states for the gate, if it states one.
	Better string
	// Objects, Calls and a Metric with its Labels are what it follows, if any of them.
	Objects Objects
	Calls   Calls
	Metric  string
	Labels  map[string]string
	// Fragile is CountsTries or DependsOnTiming for a measure that any fault may move.
	Fragile string
}

var betterKey = Key{"better", OneOf("direction", "lower", "higher", "same", "ignore"), "The direction in which `gate` lets the measure move. With `same`, a move either way is a regression. The default is `same`."}

// builtinMeasures are there in every run. A scenario may define the last anew.
var builtinMeasures = []string{"reconciles", "errors", "writes", "evictions"}

var measureName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

func (r sectionReader) readMeasures(root, params *Node) {
	all := slices.Concat(builtinMeasures, r.in.Measures)
	types := r.format.measure.names()[:len(r.format.Measures)]
	for _, e := range entries(root.Get("measures")) {
		typed := entries(Without(e.Value, "better"))
		switch name := e.Key.Text; {
		case !measureName.MatchString(name):
			r.Fail(e.Key, "measure %q: a name has only ASCII letters, digits, _ and -", name)
		case slices.Contains(reserved, name):
			r.Fail(e.Key, "measure %q: that name means something else in expressions; choose another", name)
		case slices.Contains(r.in.Measures, name):
			r.Fail(e.Key, "measure %q: the system defines one of that name", name)
		case slices.Contains(builtinMeasures, name) && name != "evictions":
			r.Fail(e.Key, "measure %q is built in; choose another name", name)
		case len(typed) != 1:
			r.Fail(e.Key, "measure %q needs exactly one of %s", name, strings.Join(types, ", "))
		default:
			m := Measure{Pos: e.Key.Pos, Name: name, Type: typed[0].Key.Text, Value: typed[0].Value, Better: Text(e.Value.Get("better"))}
			r.by, r.optional = ByMeasure, Flag(m.Value.Get("optional"))
			r.format.Measures[slices.Index(types, m.Type)].Read(r.Reader, &m)
			r.plan.Measures = append(r.plan.Measures, m)
		}
		all = append(all, e.Key.Text)
	}
	for _, e := range entries(params) {
		if slices.Contains(all, e.Key.Text) {
			r.Fail(e.Key, "param %q has the name of a measure, and checks could not tell them apart", e.Key.Text)
		}
	}
	r.plan.Show = r.chosen(root.Get("show"), "measure", all)
}

// chosen reads a list of names, each of which must be among all, and only once.
func (r sectionReader) chosen(list *Node, what string, all []string) []string {
	var picked []string
	for _, n := range items(list) {
		switch {
		case r.err != nil:
		case !slices.Contains(all, n.Text):
			r.Fail(n, "%s", input.Unknown(what, n.Text, all))
		case slices.Contains(picked, n.Text):
			r.Fail(n, "the %s %q is listed twice", what, n.Text)
		default:
			picked = append(picked, n.Text)
		}
	}
	return picked
}
