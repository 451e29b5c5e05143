package scenario

import (
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// These read nodes that have passed their shape's check, so none can fail. An
// absent or pending node gives the zero value, or the given default.

// Known reports whether n is there, and does not wait for `i` or `self`.
func Known(n *Node) bool { return n != nil && n.Kind != yamldoc.Pending }

// Text reads an AText.
func Text(n *Node) string {
	if !Known(n) {
		return ""
	}
	return n.Text
}

// Flag reads an ABool.
func Flag(n *Node) bool {
	v, _ := yamldoc.Resolve(Text(n)).(bool)
	return v
}

// Span reads an ASpan.
func Span(n *Node) time.Duration {
	d, _ := parseSpan(Text(n))
	return d
}

// Integer reads an IntegerIn.
func Integer(n *Node, otherwise int) int {
	return int(Number(n, float64(otherwise)))
}

// Number reads a NumberIn.
func Number(n *Node, otherwise float64) float64 {
	if !Known(n) {
		return otherwise
	}
	v, _ := parseNumber(n)
	return v
}

// items gives a list's items, or the one value that stands for a list.
func items(n *Node) []*Node {
	switch {
	case !Known(n), n.Kind == yamldoc.Null:
		return nil
	case n.Kind == yamldoc.List:
		return n.Items
	}
	return []*Node{n}
}

func entries(n *Node) []yamldoc.Entry {
	if n == nil {
		return nil
	}
	return n.Entries
}

func texts(n *Node) []string {
	var all []string
	for _, item := range items(n) {
		if Known(item) {
			all = append(all, item.Text)
		}
	}
	return all
}

// TextMap reads a MapOf(AText).
func TextMap(n *Node) map[string]string {
	all := map[string]string{}
	for _, e := range entries(n) {
		if Known(e.Key) {
			all[e.Key.Text] = Text(e.Value)
		}
	}
	return all
}

// Source reads an ACEL.
func Source(n *Node) Expr {
	if n == nil {
		return Expr{}
	}
	return Expr{Pos: n.Pos, Source: n.Text}
}

// FirstOf returns the first key of n that is among names, or nil.
func FirstOf(n *Node, names ...string) *Node {
	for _, e := range entries(n) {
		if slices.Contains(names, e.Key.Text) {
			return e.Key
		}
	}
	return nil
}

// ADelay is a duration, or a distribution of them.
var ADelay = either(ASpan, StructOf(
	Key{"median!", ASpan, "The median: half of the delays are shorter."},
	Key{"p99", ASpan, "The 99th percentile: one delay in a hundred is longer. Without it, every delay is the median."},
))

// Delay reads an ADelay, and gives nil for an absent one.
func (r *Reader) Delay(n *Node) *chance.Delay {
	if n == nil {
		return nil
	}
	if n.Kind != yamldoc.Map {
		return &chance.Delay{Median: Span(n)}
	}
	median, p99 := n.Get("median"), n.Get("p99")
	d := &chance.Delay{Median: Span(median), P99: Span(p99)}
	switch {
	case !Known(median) || !Known(p99):
	case d.P99 < d.Median:
		r.Fail(p99, "p99 (%s) is below the median (%s)", p99.Text, median.Text)
	case d.Median == 0 && d.P99 > 0:
		r.Fail(median, "with a median of zero every delay is zero, whatever p99 is")
	}
	return d
}
