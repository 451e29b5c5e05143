package scenario

import (
	"time"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// These read nodes that have passed their shape's check, so none can fail. An
// absent or pending node gives the zero value, or the given default.

// known reports whether n is there, and does not wait for `i` or `self`.
func known(n *node) bool { return n != nil && n.Kind != yamldoc.Pending }

func text(n *node) string {
	if !known(n) {
		return ""
	}
	return n.Text
}

func flag(n *node) bool {
	v, _ := yamldoc.Resolve(text(n)).(bool)
	return v
}

func span(n *node) time.Duration {
	d, _ := parseSpan(text(n))
	return d
}

func integer(n *node, otherwise int) int {
	return int(number(n, float64(otherwise)))
}

func number(n *node, otherwise float64) float64 {
	if !known(n) {
		return otherwise
	}
	v, _ := parseNumber(n)
	return v
}

// items gives a list's items, or the one value that stands for a list.
func items(n *node) []*node {
	switch {
	case !known(n), n.Kind == yamldoc.Null:
		return nil
	case n.Kind == yamldoc.List:
		return n.Items
	}
	return []*node{n}
}

func entries(n *node) []yamldoc.Entry {
	if n == nil {
		return nil
	}
	return n.Entries
}

func texts(n *node) []string {
	var all []string
	for _, item := range items(n) {
		if known(item) {
			all = append(all, item.Text)
		}
	}
	return all
}

func textMap(n *node) map[string]string {
	all := map[string]string{}
	for _, e := range entries(n) {
		if known(e.Key) {
			all[e.Key.Text] = text(e.Value)
		}
	}
	return all
}

func source(n *node) Expr {
	if n == nil {
		return Expr{}
	}
	return Expr{Pos: n.Pos, Source: n.Text}
}

// firstOf returns the first key of n that is among names, or nil.
func firstOf(n *node, names ...string) *node {
	for _, e := range entries(n) {
		for _, name := range names {
			if e.Key.Text == name {
				return e.Key
			}
		}
	}
	return nil
}

var aDelay = either(aSpan, structOf(
	key{"median!", aSpan, "Half of the delays are shorter."},
	key{"p99", aSpan, "One delay in a hundred is longer."},
))

// delay reads an aDelay, and gives nil for an absent one.
func (r *reader) delay(n *node) *chance.Delay {
	if n == nil {
		return nil
	}
	if n.Kind != yamldoc.Map {
		return &chance.Delay{Median: span(n)}
	}
	median, p99 := n.Get("median"), n.Get("p99")
	d := &chance.Delay{Median: span(median), P99: span(p99)}
	switch {
	case !known(median) || !known(p99):
	case d.P99 < d.Median:
		r.fail(p99, "p99 (%s) is below the median (%s)", p99.Text, median.Text)
	case d.Median == 0 && d.P99 > 0:
		r.fail(median, "with a median of zero every delay is zero, whatever p99 is")
	}
	return d
}
