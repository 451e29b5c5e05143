package yamldoc

import (
	"encoding/base64"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// builder turns the library's nodes into ours.
type builder struct {
	file    string
	bangs   map[place]bool
	anchors map[*yaml.Node]anchor
	// values counts all that is built, and aliased the part that aliases stand for.
	values, aliased int
	deepest         int
}

// anchor is a finished node that aliases may name, with what each use adds.
type anchor struct {
	node           *Node
	values, height int
}

func tooDeep(pos input.Pos) error {
	return pos.Errorf("maps and lists are nested deeper than the limit of %d", MaxDepth)
}

func (b *builder) node(from *yaml.Node, depth int) (*Node, error) {
	pos := input.Pos{File: b.file, Line: from.Line}
	if depth > MaxDepth {
		return nil, tooDeep(pos)
	}
	if from.Kind == yaml.AliasNode {
		return b.alias(pos, from, depth)
	}
	if from.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(from.Tag, "!!") ||
		from.Kind == yaml.ScalarNode && b.bangs[place{from.Line, from.Column}] {
		return nil, pos.Errorf("a value that starts with ! is a YAML tag, and has no meaning here; put the value in quotes")
	}
	values, deepest := b.values, b.deepest
	b.values, b.deepest = values+1+len(from.Value)/BytesPerValue, depth

	n := &Node{Pos: pos}
	var err error
	switch from.Kind {
	case yaml.SequenceNode:
		err = b.list(n, from, depth)
	case yaml.MappingNode:
		err = b.mapping(n, from, depth)
	default:
		err = scalar(n, from)
	}
	if from.Anchor != "" {
		b.anchors[from] = anchor{n, b.values - values, b.deepest - depth}
	}
	b.deepest = max(b.deepest, deepest)
	from.Content = nil // lets the collector take a large file's first tree as the second grows
	return n, err
}

func (b *builder) alias(pos input.Pos, from *yaml.Node, depth int) (*Node, error) {
	a, finished := b.anchors[from.Alias]
	b.values, b.aliased, b.deepest = b.values+a.values, b.aliased+a.values, max(b.deepest, depth+a.height)
	switch {
	case !finished:
		return nil, pos.Errorf("the alias *%s stands inside its own anchor", from.Value)
	case b.aliased > MaxAliased:
		return nil, pos.Errorf("aliases expand to more than the limit of %d values", MaxAliased)
	case b.deepest > MaxDepth:
		return nil, tooDeep(pos)
	}
	return a.node, nil
}

func scalar(n *Node, from *yaml.Node) error {
	n.Kind, n.Text = Plain, from.Value
	tagged := from.Style&yaml.TaggedStyle != 0
	switch {
	case from.Tag == "!!null":
		n.Kind = Null
	case from.Tag == "!!binary":
		data, err := base64.StdEncoding.DecodeString(from.Value)
		if err != nil {
			return n.Pos.Errorf("this !!binary value is not base64")
		}
		n.Kind, n.Text = Text, string(data)
	case from.Tag == "!!str" && tagged, from.Style != 0 && !tagged:
		n.Kind = Text
	}
	return nil
}

func (b *builder) list(n *Node, from *yaml.Node, depth int) error {
	n.Kind, n.Items = List, make([]*Node, len(from.Content))
	for i, item := range from.Content {
		var err error
		if n.Items[i], err = b.node(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) mapping(n *Node, from *yaml.Node, depth int) error {
	n.Kind, n.Entries = Map, make([]Entry, 0, len(from.Content)/2)
	seen := map[string]int{}
	var merged []*Node
	for i := 0; i < len(from.Content); i += 2 {
		key, err := b.node(from.Content[i], depth+1)
		if err != nil {
			return err
		}
		value, err := b.node(from.Content[i+1], depth+1)
		if err != nil {
			return err
		}
		switch line, twice := seen[key.Text]; {
		case from.Content[i].Tag == "!!merge" && value.Kind == List:
			merged = append(merged, value.Items...)
		case from.Content[i].Tag == "!!merge":
			merged = append(merged, value)
		case !key.Scalar():
			return key.Pos.Errorf("a key must be text, not %s", key.Describe())
		case twice:
			return key.Pos.Errorf("duplicate key %q (the first is on line %d)", key.Text, line)
		default:
			seen[key.Text] = key.Pos.Line
			n.Entries = append(n.Entries, Entry{key, value})
		}
	}
	for _, m := range merged {
		if m.Kind != Map {
			return n.Pos.Errorf("<< merges maps, not %s", m.Describe())
		}
		for _, e := range m.Entries {
			if _, given := seen[e.Key.Text]; !given {
				seen[e.Key.Text] = e.Key.Pos.Line
				n.Entries = append(n.Entries, e)
			}
		}
	}
	return nil
}
