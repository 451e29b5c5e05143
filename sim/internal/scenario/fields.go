package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// fieldReader turns nodes into an object's values, as kubectl would, and holds
// them against the kind's fields.
type fieldReader struct {
	*Reader
	path []string
	// patch says that a null removes its field. It is not so inside a list, which a merge patch replaces whole.
	patch bool
}

// Patch reads AMergePatch for an object of kind k. A nil k takes anything.
func (r *Reader) Patch(n *Node, k *catalog.Kind) map[string]any { return r.object(n, k, true) }

// object reads a whole object, or a patch for one.
func (r *Reader) object(n *Node, k *catalog.Kind, patch bool) map[string]any {
	f, name := &catalog.Field{}, ""
	if k != nil {
		f, name = k.Fields(), k.Kind
	}
	object, _ := (&fieldReader{r, append(make([]string, 0, 8), name), patch}).value(n, f).(map[string]any)
	return object
}

func (r *fieldReader) value(n *Node, f *catalog.Field) any {
	switch {
	case n.Kind == yamldoc.Null, n.Kind == yamldoc.Pending:
		return nil
	case n.Kind == yamldoc.Map && (f.Shape == catalog.Struct || f.Shape == catalog.Map):
		return r.members(n, f)
	case n.Kind == yamldoc.List && f.Shape == catalog.List:
		list, inside := make([]any, 0, len(n.Items)), fieldReader{r.Reader, r.path, false}
		for _, item := range n.Items {
			if !leftOut(item) {
				list = append(list, inside.value(item, f.Elem))
			}
		}
		return list
	case n.Computed && n.Scalar() && f.Shape == catalog.String:
		// Quotes cannot make text of a ${...}, so the field does.
		return n.Text
	case f.Shape == catalog.Open && Pending(n):
		return nil
	}
	v, err := pruned(n, r.patch).JSON()
	if r.keep(err) && !holds(f.Shape, v) {
		r.wrongType(n, f.Shape, v)
	}
	return v
}

func (r *fieldReader) members(n *Node, f *catalog.Field) map[string]any {
	object := make(map[string]any, len(n.Entries))
	for _, e := range n.Entries {
		if !Known(e.Key) {
			continue
		}
		name, member := e.Key.JSONKey(), f.Elem
		if f.Shape == catalog.Struct {
			if member = f.Fields[name]; member == nil {
				r.unknownField(e.Key, f)
				continue
			}
		}
		if leftOut(e.Value) && !r.patch {
			continue
		}
		if _, twice := object[name]; twice {
			r.Fail(e.Key, "duplicate key: kubectl reads two keys here as %q; put them in quotes", name)
		}
		r.path = append(r.path, name)
		object[name] = r.value(e.Value, member)
		r.path = r.path[:len(r.path)-1]
	}
	return object
}

func (r *fieldReader) unknownField(key *Node, f *catalog.Field) {
	switch {
	case r.err != nil:
	case f.Fields[key.Text] != nil:
		r.Fail(key, "%s: kubectl reads the key %s as %s; put it in quotes", strings.Join(r.path, "."), key.Text, key.JSONKey())
	default:
		r.Fail(key, "%s: %s%s", strings.Join(r.path, "."), input.Unknown("field", key.Text, slices.Collect(maps.Keys(f.Fields))), commaHint(key.Text))
	}
}

func holds(s catalog.Shape, v any) bool {
	switch v.(type) {
	case string:
		return s == catalog.Open || s == catalog.String || s == catalog.Scalar
	case int64:
		return s == catalog.Open || s == catalog.Integer || s == catalog.Number || s == catalog.Scalar
	case float64:
		return s == catalog.Open || s == catalog.Number || s == catalog.Scalar
	case bool:
		return s == catalog.Open || s == catalog.Boolean
	}
	return s == catalog.Open
}

var shapeWords = map[catalog.Shape]string{
	catalog.Struct: "a map", catalog.Map: "a map", catalog.List: "a list", catalog.String: "text",
	catalog.Integer: "a whole number", catalog.Number: "a number", catalog.Boolean: "true or false",
	catalog.Scalar: "text or a number",
}

func (r *fieldReader) wrongType(n *Node, s catalog.Shape, v any) {
	problem := mismatch(shapeWords[s], n)
	if s == catalog.String && n.Kind == yamldoc.Plain {
		what := "the number"
		if _, isBool := v.(bool); isBool {
			what = "the boolean"
		}
		problem = fmt.Errorf("expected text, but kubectl reads %s as %s %v; put it in quotes", n.Text, what, v)
	}
	r.Fail(n, "%s: %w", strings.Join(r.path, "."), problem)
}
