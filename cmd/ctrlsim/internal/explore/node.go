package explore

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// Aliases share nodes, so an edit makes a copy of each node on its way.

func plain(s string) *yamldoc.Node { return &yamldoc.Node{Kind: yamldoc.Plain, Text: s} }

func text(s string) *yamldoc.Node { return &yamldoc.Node{Kind: yamldoc.Text, Text: s} }

// literal is text that is not to be read as an expression.
func literal(s string) *yamldoc.Node { return text(strings.ReplaceAll(s, "${", "$${")) }

func list(items ...*yamldoc.Node) *yamldoc.Node {
	return &yamldoc.Node{Kind: yamldoc.List, Items: items}
}

// mapping takes keys and plain values in turn.
func mapping(pairs ...string) *yamldoc.Node {
	n := &yamldoc.Node{Kind: yamldoc.Map}
	for pair := range slices.Chunk(pairs, 2) {
		n.Entries = append(n.Entries, yamldoc.Entry{Key: plain(pair[0]), Value: plain(pair[1])})
	}
	return n
}

func scalar(n *yamldoc.Node) string {
	if n == nil {
		return ""
	}
	return n.Text
}

func items(n *yamldoc.Node) []*yamldoc.Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// with gives a map that has a value under key. A nil n is an empty map.
func with(n *yamldoc.Node, key string, value *yamldoc.Node) *yamldoc.Node {
	out := without(n)
	if i := slices.IndexFunc(out.Entries, func(e yamldoc.Entry) bool { return e.Key.Text == key }); i >= 0 {
		out.Entries[i].Value = value
	} else {
		out.Entries = append(out.Entries, yamldoc.Entry{Key: plain(key), Value: value})
	}
	return out
}

func without(n *yamldoc.Node, keys ...string) *yamldoc.Node {
	out := mapping()
	if n != nil {
		out.Entries = slices.DeleteFunc(slices.Clone(n.Entries), func(e yamldoc.Entry) bool { return slices.Contains(keys, e.Key.Text) })
	}
	return out
}

// encode writes a tree so that it reads back the same: what was plain stays
// plain, and what was quoted stays text.
func encode(n *yamldoc.Node) ([]byte, error) {
	var b bytes.Buffer
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(writable(n)), encoder.Close())
	return b.Bytes(), err
}

// word matches what may stand in a {flow} without a change of meaning.
var word = regexp.MustCompile(`^[\w./-]*$`)

func writable(n *yamldoc.Node) *yaml.Node {
	switch n.Kind {
	case yamldoc.Null:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case yamldoc.Plain:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	case yamldoc.Text:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text, Style: yaml.DoubleQuotedStyle}
	}
	out, children := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}, n.Items
	if n.Kind == yamldoc.Map {
		out.Kind = yaml.MappingNode
		for _, e := range n.Entries {
			children = append(children, e.Key, e.Value)
		}
	}
	for _, child := range children {
		out.Content = append(out.Content, writable(child))
		if !child.Scalar() || !word.MatchString(child.Text) {
			out.Style = 0
		}
	}
	return out
}

var identifier = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)

// scalarOf is text, with quotes only where it could be read as something else.
func scalarOf(s string) *yamldoc.Node {
	if _, isText := yamldoc.Resolve(s).(string); isText && identifier.MatchString(s) && !strings.EqualFold(s, "null") {
		return plain(s)
	}
	return literal(s)
}
