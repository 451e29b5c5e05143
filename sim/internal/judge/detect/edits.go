package detect

import (
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// editsOf returns the fields that an update changed, in the order of their paths.
func editsOf(change *trace.Change) []trace.Edit {
	if change.Old == nil || change.New == nil {
		return nil
	}
	return trace.Edits(change.Old, change.New)
}

// onlyTimes reports whether an update did nothing but replace one time with another.
func onlyTimes(edits []trace.Edit) bool {
	return len(edits) > 0 && !slices.ContainsFunc(edits, func(e trace.Edit) bool { return !isTime(e.From) || !isTime(e.To) })
}

func isTime(value any) bool {
	text, _ := value.(string)
	_, err := time.Parse(time.RFC3339, text)
	return err == nil
}

// paths names the first few fields.
func paths(edits []trace.Edit) string {
	const most = 3
	var names []string
	for _, e := range edits[:min(len(edits), most)] {
		names = append(names, e.Path)
	}
	if len(edits) > most {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}
