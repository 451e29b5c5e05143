package scenario

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/duration"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// params holds a variant's params, for CEL and as they were spelled.
type params struct {
	values  map[string]any
	written map[string]*Node
	spent   int
	// access is the value of `clusters`, or nil.
	access map[string]any
	// measuring says that only sizes matter, so a value need not be copied to its line.
	measuring bool
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// reserved are the names that expressions already have, or that CEL forbids.
	reserved = strings.Fields(`i self old now convergence recovery
		true false null in as break const continue else for function if import let loop
		package namespace return var void while
		bool bytes double int uint list map string type null_type`)
)

func checkParamName(name *Node) error {
	switch {
	case !identifier.MatchString(name.Text):
		return name.Pos.Errorf("param %q: a name has only ASCII letters, digits and _, so that CEL can say it", name.Text)
	case slices.Contains(reserved, name.Text):
		return name.Pos.Errorf("param %q: that name means something else in expressions; choose another", name.Text)
	}
	return nil
}

// resolver works out params, each after those that it uses.
type resolver struct {
	*params
	given map[string]*Node
	set   map[string]string
	// open holds the params that are being worked out, to find a circle.
	open []string
}

func resolveParams(given *Node, set map[string]string, access map[string]any) (*params, error) {
	r := resolver{params: &params{values: map[string]any{}, written: map[string]*Node{}}, given: map[string]*Node{}, set: set}
	for _, e := range entries(given) {
		r.given[e.Key.Text] = e.Value
	}
	if r.access = access; access != nil {
		if name := FirstOf(given, clustersName); name != nil {
			return nil, name.Pos.Errorf("param %q: in a scenario with further clusters, that name stands for them; choose another", name.Text)
		}
		r.values[clustersName] = access
	}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if r.given[name] == nil {
			return nil, input.Errorf("--set: %s", input.Unknown("param", name, slices.Collect(maps.Keys(r.given))))
		}
	}
	for _, e := range entries(given) {
		if err := r.resolve(e.Key.Text); err != nil {
			return nil, err
		}
	}
	return r.params, nil
}

func (r *resolver) resolve(name string) error {
	n := r.given[name]
	if n == nil || r.written[name] != nil {
		return nil
	}
	if slices.Contains(r.open, name) {
		return n.Pos.Errorf("param %q is defined by itself: %s", name, strings.Join(append(r.open, name), " uses "))
	}
	if len(r.open) > yamldoc.MaxDepth {
		return n.Pos.Errorf("params use each other deeper than the limit of %d", yamldoc.MaxDepth)
	}
	r.open = append(r.open, name)
	for _, used := range uses(n) {
		if err := r.resolve(used); err != nil {
			return err
		}
	}
	r.open = r.open[:len(r.open)-1]

	filled, err := r.expand(n, anything)
	if err != nil {
		return err
	}
	value, spelled, err := typed(filled)
	if err != nil {
		return n.Pos.Errorf("param %q: %w", name, err)
	}
	if override, ok := r.set[name]; ok {
		if value, spelled, err = overridden(value, override); err != nil {
			return input.Errorf("--set %s=%s: %w", name, override, err)
		}
	}
	r.values[name], r.written[name] = value, spelled
	return nil
}

// uses lists the names in the expressions under n.
func uses(n *Node) []string {
	var all []string
	pieces, _ := split(n.Text) // compiling reports the error
	for _, p := range pieces {
		if p.isCEL {
			all = append(all, names(p.text)...)
		}
	}
	for _, item := range n.Items {
		all = append(all, uses(item)...)
	}
	for _, e := range n.Entries {
		all = append(append(all, uses(e.Key)...), uses(e.Value)...)
	}
	return all
}

// typed gives a param's value, and a node that reads as that value wherever it
// is put. Only true and false are booleans here: `no` and `off` stay text.
func typed(n *Node) (any, *Node, error) {
	out := &Node{Pos: n.Pos, Kind: n.Kind, Text: n.Text}
	switch n.Kind {
	case yamldoc.Null:
		return nil, out, nil
	case yamldoc.List:
		list := []any{}
		for _, item := range n.Items {
			v, spelled, err := typed(item)
			if err != nil {
				return nil, nil, err
			}
			list, out.Items = append(list, v), append(out.Items, spelled)
		}
		return list, out, nil
	case yamldoc.Map:
		object := map[string]any{}
		for _, e := range n.Entries {
			v, spelled, err := typed(e.Value)
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", e.Key.Text, err)
			}
			object[e.Key.Text] = v
			out.Entries = append(out.Entries, yamldoc.Entry{Key: nodeOf(e.Key.Text, e.Key), Value: spelled})
		}
		return object, out, nil
	}
	if duration.Is(n.Text) && (n.Kind == yamldoc.Plain || !n.Computed) {
		d, err := duration.Parse(n.Text)
		out.Kind = yamldoc.Plain
		return d, out, err
	}
	if n.Kind == yamldoc.Plain {
		switch v := yamldoc.Resolve(n.Text).(type) {
		case int64, float64:
			_, err := parseNumber(n)
			return v, out, err
		case bool:
			if strings.EqualFold(n.Text, strconv.FormatBool(v)) {
				return v, out, nil
			}
		}
	}
	out.Kind = yamldoc.Text
	return n.Text, out, nil
}

// overridden reads the YAML of a --set as the type that the param has. Any param may
// be set to null, and one that is null to anything.
func overridden(old any, override string) (any, *Node, error) {
	n := &Node{Kind: yamldoc.Text, Text: override}
	if override == "null" {
		return typed(&Node{})
	}
	docs, err := yamldoc.Parse("", []byte(override))
	if _, isText := old.(string); isText {
		if err == nil && len(docs) == 1 && docs[0].Kind == yamldoc.Text {
			n.Text = docs[0].Text
		}
		return n.Text, n, nil
	}
	if err != nil {
		return nil, nil, err
	}
	if len(docs) == 1 {
		n = docs[0]
	}
	switch old.(type) {
	case nil:
	case time.Duration:
		if !n.Scalar() {
			return nil, nil, mismatch("a duration", n)
		}
		d, err := duration.Parse(n.Text)
		if d == 0 {
			n = nodeOf(d, n)
		}
		return d, n, err
	case bool:
		b, err := parseBool(n)
		return b, nodeOf(b, n), err
	case float64:
		f, err := parseNumber(n)
		return f, n, err
	case int64:
		if i, err := parseInteger(n); err == nil {
			return i, nodeOf(i, n), nil
		}
		f, err := parseNumber(n)
		return f, n, err
	case []any:
		if n.Kind != yamldoc.List {
			return nil, nil, mismatch("a list such as [a, b]", n)
		}
	default:
		if n.Kind != yamldoc.Map {
			return nil, nil, mismatch("a map such as {a: 1}", n)
		}
	}
	return typed(n)
}
