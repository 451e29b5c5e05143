package trace

import (
	"reflect"
	"slices"
	"strings"
)

// Edit is one field that a write changed. An absent value is nil.
type Edit struct {
	// Path is such as status.conditions[Ready].reason.
	Path     string
	From, To any
}

// serverFields change with any write.
var serverFields = []string{"metadata.resourceVersion", "metadata.generation", "metadata.managedFields"}

// Edits returns the fields in which two states of an object differ, in the order of their paths.
func Edits(before, after map[string]any) []Edit { return appendEdits(nil, "", before, after) }

func appendEdits(edits []Edit, path string, from, to any) []Edit {
	before, okBefore := Members(from)
	after, okAfter := Members(to)
	if !okBefore || !okAfter {
		return append(edits, Edit{path, from, to})
	}
	var changed []string
	for key, was := range before {
		if !reflect.DeepEqual(was, after[key]) {
			changed = append(changed, key)
		}
	}
	for key, is := range after {
		if _, had := before[key]; !had && is != nil {
			changed = append(changed, key)
		}
	}
	if len(changed) == 0 && path != "" {
		// Only the order of a list differs, or one side is empty and the other absent.
		return append(edits, Edit{path, from, to})
	}
	slices.Sort(changed)
	for _, key := range changed {
		if inner := Path(path, key); !slices.Contains(serverFields, inner) {
			edits = appendEdits(edits, inner, before[key], after[key])
		}
	}
	return edits
}

// Path joins the keys that Members gives.
func Path(keys ...string) (path string) {
	for _, key := range keys {
		if path != "" && !strings.HasPrefix(key, "[") {
			path += "."
		}
		path += key
	}
	return path
}

// Members returns the parts of a map, or of a list whose items have names as
// containers and conditions do. The key of such an item is its name in brackets.
func Members(value any) (map[string]any, bool) {
	switch v := value.(type) {
	case nil:
		return nil, true
	case map[string]any:
		return v, true
	case []any:
		named := make(map[string]any, len(v))
		for _, item := range v {
			if key := ItemKey(item); key != "" {
				named[key] = item
			}
		}
		return named, len(named) == len(v)
	default:
		return nil, false
	}
}

// ItemKey returns the name or the type of a list's item in brackets, or nothing if it has neither.
func ItemKey(item any) string {
	fields, _ := item.(map[string]any)
	for _, key := range []string{"name", "type"} {
		if name, ok := fields[key].(string); ok {
			return "[" + name + "]"
		}
	}
	return ""
}

// Touches reports whether the edit is of that field, of a part of it, or of something that holds it.
func (e Edit) Touches(path string) bool {
	return within(e.Path, path) || within(path, e.Path) && !e.onlyEmpty()
}

// onlyEmpty reports whether the edit adds or removes an empty map or list.
func (e Edit) onlyEmpty() bool {
	from, okFrom := Members(e.From)
	to, okTo := Members(e.To)
	return okFrom && okTo && len(from)+len(to) == 0 && (e.From != nil || e.To != nil)
}

func within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// IsSecret reports whether the object's values must be hidden.
func (r Ref) IsSecret() bool { return r.Group == "" && r.Kind == "Secret" }

// Edits returns what a creation or an update changed, as people should see it. Of an
// event that was read from a trace, it knows only the new values.
func (e *Event) Edits() []Edit {
	change := e.Change
	if change.New == nil {
		return Edits(nil, change.Diff)
	}
	var edits []Edit
	for _, edit := range Edits(change.Old, change.New) {
		edit.From, edit.To = e.Object.Shown(edit.Path, edit.From), e.Object.Shown(edit.Path, edit.To)
		edits = appendItems(edits, edit)
	}
	return edits
}

// Shown returns the value of one of the object's fields, or Hidden if it is a Secret's.
func (r Ref) Shown(path string, value any) any {
	if value != nil && r.IsSecret() && slices.ContainsFunc([]string{"data", "stringData", "metadata.annotations." + lastApplied}, Edit{Path: path}.Touches) {
		return Hidden
	}
	return value
}
