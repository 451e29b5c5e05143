package yamldoc

import (
	"errors"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// Parse returns the documents of a file, without the empty ones.
func Parse(file string, data []byte) ([]*Node, error) {
	if len(data) > MaxBytes {
		return nil, input.Pos{File: file}.Errorf("the file is larger than the limit of %d MiB", MaxBytes>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, input.Pos{File: file}.Errorf("%w", err)
	}
	parsed, err := parser.ParseBytes([]byte(strings.ReplaceAll(string(data), "\r\n", "\n")), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return nil, input.Pos{File: file, Line: syntax.GetToken().Position.Line}.Errorf("%s", syntax.GetMessage())
	} else if err != nil {
		return nil, input.Pos{File: file}.Errorf("%w", err)
	}
	var docs []*Node
	for _, doc := range parsed.Docs {
		if doc.Body == nil {
			continue
		}
		b := builder{file: file, anchors: map[string]*Node{}}
		n, err := b.node(doc.Body)
		if err != nil {
			return nil, err
		}
		if n.Kind != Null {
			docs = append(docs, n)
		}
	}
	return docs, nil
}

type builder struct {
	file    string
	anchors map[string]*Node
}

func (b *builder) node(from ast.Node) (*Node, error) {
	n := &Node{Pos: input.Pos{File: b.file, Line: from.GetToken().Position.Line}}
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		v, err := b.node(from.Value)
		b.anchors[from.Name.GetToken().Value] = v
		return v, err
	case *ast.AliasNode:
		if v := b.anchors[from.Value.GetToken().Value]; v != nil {
			return v, nil
		}
		return nil, n.Pos.Errorf("unknown anchor %q", from.Value.GetToken().Value)
	case *ast.LiteralNode:
		n.Kind, n.Text = Text, from.Value.Value
	case *ast.SequenceNode:
		n.Kind = List
		for _, item := range from.Values {
			v, err := b.node(item)
			if err != nil {
				return nil, err
			}
			n.Items = append(n.Items, v)
		}
	case *ast.MappingNode:
		n.Kind = Map
		var merged []Entry
		for _, e := range from.Values {
			k, err := b.node(e.Key)
			if err != nil {
				return nil, err
			}
			v, err := b.node(e.Value)
			if err != nil {
				return nil, err
			}
			if e.Key.IsMergeKey() {
				merged = append(merged, v.Entries...)
				for _, item := range v.Items {
					merged = append(merged, item.Entries...)
				}
				continue
			}
			n.Entries = append(n.Entries, Entry{k, v})
		}
		for _, e := range merged {
			if n.Get(e.Key.Text) == nil {
				n.Entries = append(n.Entries, e)
			}
		}
	case ast.ScalarNode:
		t := from.GetToken()
		n.Kind, n.Text = Plain, t.Value
		if t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType {
			n.Kind = Text
		}
	default:
		return nil, n.Pos.Errorf("this YAML (%s) is not supported", from.Type().YAMLName())
	}
	return n, nil
}
