// Package yamldoc owns the step from a YAML file, as people save it, to a tree
// whose nodes know their line. Anchors and merge keys are resolved in the tree.
package yamldoc

import (
	"strconv"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// Kind is the form of a node.
type Kind uint8

// The forms of a node.
const (
	Null Kind = iota
	// Plain is a scalar without quotes, whose type depends on who reads it.
	Plain
	// Text is a quoted or block scalar.
	Text
	List
	Map
	// Pending stands for a value that is yet to be computed. Parse gives none.
	Pending
)

// Node is one value. Aliases share nodes, so a node is never modified.
type Node struct {
	Pos  input.Pos
	Kind Kind
	// Computed marks a value that came from an expression, not from the file.
	Computed bool
	// Text is a scalar as it was written, without quotes and escapes.
	Text    string
	Items   []*Node
	Entries []Entry
}

// Entry is one key of a map, with its value. Key is a scalar.
type Entry struct{ Key, Value *Node }

// Scalar reports whether n is Plain or Text.
func (n *Node) Scalar() bool { return n.Kind == Plain || n.Kind == Text }

// Get returns the value of a key, or nil. The node may be nil or no map.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for _, e := range n.Entries {
		if e.Key.Text == key {
			return e.Value
		}
	}
	return nil
}

// Describe names n for an error message.
func (n *Node) Describe() string {
	const longest = 60
	text := n.Text
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "..."
	}
	switch n.Kind {
	case Null:
		return "nothing"
	case List:
		return "a list"
	case Map:
		return "a map"
	case Plain:
		return text
	default:
		return strconv.Quote(text)
	}
}
