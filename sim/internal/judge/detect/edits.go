package detect

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// edit is one field that an update changed. An absent value is nil.
type edit struct {
	path     string
	from, to any
}

// serverFields change with any write.
var serverFields = []string{"metadata.resourceVersion", "metadata.generation", "metadata.managedFields"}

// editsOf returns the fields that an update changed, in the order of their paths.
func editsOf(change *trace.Change) []edit {
	if change.Old == nil || change.New == nil {
		return nil
	}
	return appendEdits(nil, "", change.Old, change.New)
}

func appendEdits(edits []edit, path string, from, to any) []edit {
	before, okBefore := members(from)
	after, okAfter := members(to)
	if !okBefore || !okAfter {
		return append(edits, edit{path, from, to})
	}
	var changed []string
	for _, side := range []map[string]any{before, after} {
		for key := range maps.Keys(side) {
			if !reflect.DeepEqual(before[key], after[key]) {
				changed = append(changed, key)
			}
		}
	}
	if len(changed) == 0 && path != "" {
		// Only the order of a list differs.
		return append(edits, edit{path, from, to})
	}
	slices.Sort(changed)
	for _, key := range slices.Compact(changed) {
		inner := path + key
		if path != "" && !strings.HasPrefix(key, "[") {
			inner = path + "." + key
		}
		if !slices.Contains(serverFields, inner) {
			edits = appendEdits(edits, inner, before[key], after[key])
		}
	}
	return edits
}

// members returns the parts of a map, or of a list whose items have names as
// containers and conditions do.
func members(value any) (map[string]any, bool) {
	switch v := value.(type) {
	case nil:
		return nil, true
	case map[string]any:
		return v, true
	case []any:
		named := make(map[string]any, len(v))
		for _, item := range v {
			fields, _ := item.(map[string]any)
			for _, key := range []string{"name", "type"} {
				if name, ok := fields[key].(string); ok {
					named["["+name+"]"] = item
					break
				}
			}
		}
		return named, len(named) == len(v)
	default:
		return nil, false
	}
}

// onlyTimes reports whether an update did nothing but replace one time with another.
func onlyTimes(edits []edit) bool {
	return len(edits) > 0 && !slices.ContainsFunc(edits, func(e edit) bool { return !isTime(e.from) || !isTime(e.to) })
}

func isTime(value any) bool {
	text, _ := value.(string)
	_, err := time.Parse(time.RFC3339, text)
	return err == nil
}

// paths names the first few fields.
func paths(edits []edit) string {
	const most = 3
	var names []string
	for _, e := range edits[:min(len(edits), most)] {
		names = append(names, e.path)
	}
	if len(edits) > most {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}
