package scenario

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// evaluate runs a program, and gives its value as if it stood in the file at n.
func evaluate(program *expr.Program, vars expr.Vars, n *Node) (*Node, error) {
	v, err := program.Value(vars)
	if err != nil {
		return nil, err
	}
	return nodeOf(v, n), nil
}

func nodeOf(v any, at *Node) *Node {
	n := &Node{Pos: at.Pos, Kind: yamldoc.Plain, Computed: true}
	switch v := v.(type) {
	case string:
		n.Kind, n.Text = yamldoc.Text, v
	case bool:
		n.Text = strconv.FormatBool(v)
	case int64:
		n.Text = strconv.FormatInt(v, 10)
	case float64:
		n.Text = strconv.FormatFloat(v, 'f', -1, 64)
	case time.Duration:
		n.Text = v.String()
	case time.Time:
		n.Kind, n.Text = yamldoc.Text, v.UTC().Format(time.RFC3339Nano)
	case []any:
		n.Kind = yamldoc.List
		for _, item := range v {
			n.Items = append(n.Items, nodeOf(item, at))
		}
	case map[string]any:
		n.Kind = yamldoc.Map
		for _, k := range slices.Sorted(maps.Keys(v)) {
			n.Entries = append(n.Entries, yamldoc.Entry{Key: nodeOf(k, at), Value: nodeOf(v[k], at)})
		}
	default:
		n.Kind = yamldoc.Null
	}
	return n
}

// placed copies a computed value to the line that uses it, where its errors belong.
func placed(value, at *Node) *Node {
	n := &Node{Pos: at.Pos, Kind: value.Kind, Text: value.Text, Computed: true}
	for _, item := range value.Items {
		n.Items = append(n.Items, placed(item, at))
	}
	for _, e := range value.Entries {
		n.Entries = append(n.Entries, yamldoc.Entry{Key: placed(e.Key, at), Value: placed(e.Value, at)})
	}
	return n
}

// spend counts a value, which may be nil, against the limit on what params expand to.
func (p *params) spend(value, at *Node) error {
	if value != nil {
		p.spent += weight(value)
	}
	if p.spent > maxComputed {
		return tooMuchComputed(at)
	}
	return nil
}

func tooMuchComputed(at *Node) error {
	return tooLarge(at.Pos, "params expand to more than the limit of %d values", maxComputed)
}

// weight counts the values in n, a long text or key as several.
func weight(n *Node) int {
	total := 1 + len(n.Text)/yamldoc.BytesPerValue
	for _, item := range n.Items {
		total += weight(item)
	}
	for _, e := range n.Entries {
		total += len(e.Key.Text)/yamldoc.BytesPerValue + weight(e.Value)
	}
	return total
}
