package trace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

const (
	// longestValue bounds a field's value in a line, in characters.
	longestValue = 100
	// The description of an event names up to editsInALine fields, and a further one
	// only if it fits into longestEdits bytes.
	editsInALine = 4
	longestEdits = 160
)

// appendItems looks into two lists of one length whose items have no names, so that a
// long list is not cut off before the item that differs.
func appendItems(edits []Edit, edit Edit) []Edit {
	from, _ := edit.From.([]any)
	to, _ := edit.To.([]any)
	if len(from) == 0 || len(from) != len(to) {
		return append(edits, edit)
	}
	for i := range from {
		if !reflect.DeepEqual(from[i], to[i]) {
			for _, inner := range appendEdits(nil, fmt.Sprintf("%s[%d]", edit.Path, i), from[i], to[i]) {
				edits = appendItems(edits, inner)
			}
		}
	}
	return edits
}

// String gives `path: old -> new`, or `path: new` for a field that had no value.
// Of two long values it shows the place where they part.
func (e Edit) String() string {
	if e.From == nil && e.To == nil {
		return e.Path + ": removed"
	} else if e.From == nil {
		return e.Path + ": " + Value(e.To)
	}
	const lead = 20
	from, to := []rune(encode(e.From)), []rune(encode(e.To))
	same := 0
	for same < min(len(from), len(to)) && from[same] == to[same] {
		same++
	}
	if max(len(from), len(to)) > longestValue && same > 2*lead {
		from, to = append([]rune("..."), from[same-lead:]...), append([]rune("..."), to[same-lead:]...)
	}
	return e.Path + ": " + clipTo(string(from), longestValue) + " -> " + clipTo(string(to), longestValue)
}

// Value words the value of a field as JSON, cut to a length that can be read. Nil is "absent".
func Value(value any) string { return clipTo(encode(value), longestValue) }

func encode(value any) string {
	if value == nil {
		return "absent"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSpace(text.String())
}

// Telling puts edits in the order in which to show them: those of the given fields,
// then those of conditions, and last what only dates or identifies an object. It
// drops the name of a list's item, which is in the paths of the item's other fields.
func Telling(edits []Edit, first ...string) []Edit {
	rank := func(e Edit) int {
		parent, field := "", e.Path
		if dot := strings.LastIndexByte(e.Path, '.'); dot >= 0 {
			parent, field = e.Path[:dot], e.Path[dot+1:]
		}
		switch inItem := strings.HasSuffix(parent, "]"); {
		case strings.HasSuffix(field, "Time") || field == "observedGeneration" || field == "uid":
			return 5
		case inItem && field == "status":
			return 1
		case inItem && field == "reason":
			return 2
		case within(e.Path, "metadata.ownerReferences") || within(e.Path, "metadata.annotations"):
			return 4
		}
		return 3
	}
	wanted := func(e Edit) int {
		if slices.ContainsFunc(first, e.Touches) {
			return 0
		}
		return 1
	}
	told := slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool {
		item, _, ok := strings.Cut(e.Path+"\n", "].type\n")
		if !ok {
			item, _, ok = strings.Cut(e.Path+"\n", "].name\n")
		}
		name, added := e.To.(string)
		if !added {
			name, _ = e.From.(string)
		}
		return ok && (e.From == nil || e.To == nil) && strings.HasSuffix(item, "["+name) &&
			slices.ContainsFunc(edits, func(other Edit) bool { return other.Path != e.Path && within(other.Path, item+"]") })
	})
	slices.SortStableFunc(told, func(a, b Edit) int { return cmp.Or(wanted(a)-wanted(b), rank(a)-rank(b)) })
	return told
}

// editWords names the first few edits on one line.
func editWords(edits []Edit) string {
	var words []string
	length := 0
	for _, e := range edits[:min(len(edits), editsInALine)] {
		text := e.String()
		if length += len(text); length > longestEdits && len(words) > 0 {
			break
		}
		words = append(words, text)
	}
	if more := len(edits) - len(words); more > 0 {
		words = append(words, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(words, ", ")
}
