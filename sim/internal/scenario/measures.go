package scenario

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

var byKey = key{"by", aCEL, "Makes the measure a map, with this as each object's key."}

func overObjects(more ...key) *shape {
	return structOf(slices.Concat(objectKeys, []key{whereKey, optionalNames}, more)...)
}

var measureTypes = structOf(
	key{"count", overObjects(byKey), "The number of present objects."},
	key{"sum", overObjects(byKey, key{"of!", aCEL, "Each object's share."}), "A sum over present objects."},
	key{"created", overObjects(byKey), "The number of creations."},
	key{"changed", overObjects(byKey), "The number of changes, with old and self bound."},
	key{"deleted", overObjects(byKey), "The number of deletions."},
	key{"wait", overObjects(key{"until!", aCEL, "What ends an object's wait."}), "Each object's time from its creation until a condition holds."},
	key{"calls", structOf(slices.Concat(callKeys, []key{
		{"status", oneOrMore(between(formInteger, 100, 599)), "Only calls that were answered with these HTTP statuses."},
		optionalNames,
	})...), "The number of attempts on a service or the API server."},
	key{"state", structOf(
		key{"service!", aText, "A service that has a model."},
		key{"key!", aText, "One of the model's numbers."},
	), "A number from a service's model."},
	key{"metric", structOf(
		key{"name!", aText, "The metric's name."},
		key{"labels", mapOf(aText), "Only series with these labels."},
	), "The sum of some of the controller's Prometheus series."},
)

var measureShape = structOf(slices.Concat(measureTypes.keys, []key{
	{"better", oneOf("direction", "lower", "higher", "same", "ignore"), "The way in which the gate lets the measure move. The default is same: neither way."},
})...)

// builtinMeasures are there in every run. A scenario may define the last anew.
var builtinMeasures = []string{"reconciles", "errors", "writes", "evictions"}

var measureName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

func (r *reader) readMeasures(root, params *node) {
	all := slices.Concat(builtinMeasures, r.in.Measures)
	for _, e := range entries(root.Get("measures")) {
		typed := entries(without(e.Value, "better"))
		switch name := e.Key.Text; {
		case !measureName.MatchString(name):
			r.fail(e.Key, "measure %q: a name has only ASCII letters, digits, _ and -", name)
		case slices.Contains(reserved, name):
			r.fail(e.Key, "measure %q: that name means something else in expressions; choose another", name)
		case slices.Contains(r.in.Measures, name):
			r.fail(e.Key, "measure %q: the system defines one of that name", name)
		case slices.Contains(builtinMeasures, name) && name != "evictions":
			r.fail(e.Key, "measure %q is built in; choose another name", name)
		case len(typed) != 1:
			r.fail(e.Key, "measure %q needs exactly one of %s", name, strings.Join(measureTypes.names(), ", "))
		default:
			m := r.measure(e.Key, typed[0].Key.Text, typed[0].Value)
			m.Better = text(e.Value.Get("better"))
			r.plan.Measures = append(r.plan.Measures, m)
		}
		all = append(all, e.Key.Text)
	}
	for _, e := range entries(params) {
		if slices.Contains(all, e.Key.Text) {
			r.fail(e.Key, "param %q has the name of a measure, and checks could not tell them apart", e.Key.Text)
		}
	}
	r.plan.Show = r.chosen(root.Get("show"), "measure", all)
}

func (r *reader) measure(name *node, form string, n *node) Measure {
	m := Measure{Pos: name.Pos, Name: name.Text, Type: form}
	r.by, r.optional = ByMeasure, flag(n.Get("optional"))
	defer func() { r.by = ByStep }()
	switch form {
	case "calls":
		m.Calls = r.calls(n)
		for _, status := range r.choices(n.Get("status")) {
			m.Calls.Statuses = append(m.Calls.Statuses, integer(status, 0))
		}
	case "state":
		m.Service, m.Key = r.model(n.Get("service")), text(n.Get("key"))
	case "metric":
		m.Metric, m.Labels = text(n.Get("name")), textMap(n.Get("labels"))
	default:
		m.Objects, m.Of, m.By, m.Until = r.followed(n), source(n.Get("of")), source(n.Get("by")), source(n.Get("until"))
	}
	return m
}

// chosen reads a list of names, each of which must be among all, and only once.
func (r *reader) chosen(list *node, what string, all []string) []string {
	var picked []string
	for _, n := range items(list) {
		switch {
		case r.err != nil:
		case !slices.Contains(all, n.Text):
			r.fail(n, "%s", input.Unknown(what, n.Text, all))
		case slices.Contains(picked, n.Text):
			r.fail(n, "the %s %q is listed twice", what, n.Text)
		default:
			picked = append(picked, n.Text)
		}
	}
	return picked
}
