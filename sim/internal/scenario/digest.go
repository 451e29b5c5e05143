package scenario

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// digest sums up what the variant means. The steps count as they were written,
// which with the params says all that they do.
func (r sectionReader) digest(settled, root *Node) string {
	h := sha256.New()
	canonical(h, Without(settled, "description", "show", "seed"))
	canonical(h, root.Get("timeline"))
	canonical(h, root.Get("reactions"))
	for _, name := range slices.Sorted(maps.Keys(r.params.written)) {
		_, _ = fmt.Fprintf(h, "%s=", name)
		canonical(h, r.params.written[name])
	}
	for _, name := range slices.Sorted(maps.Keys(r.files.loaded)) {
		if l := r.files.loaded[name]; l.err == nil {
			canonical(h, &Node{Kind: yamldoc.List, Items: l.objects})
		}
	}
	_, _ = fmt.Fprintf(h, "%q", slices.Sorted(slices.Values(r.plan.Fails)))
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// canonical writes n without its layout, its quotes and the order of its keys.
func canonical(w io.Writer, n *Node) {
	switch {
	case n == nil, n.Kind == yamldoc.Null:
		_, _ = io.WriteString(w, "~")
	case n.Kind == yamldoc.List:
		_, _ = fmt.Fprintf(w, "[%d", len(n.Items))
		for _, item := range n.Items {
			canonical(w, item)
		}
	case n.Kind == yamldoc.Map:
		_, _ = fmt.Fprintf(w, "{%d", len(n.Entries))
		byKey := func(a, b yamldoc.Entry) int { return strings.Compare(a.Key.Text, b.Key.Text) }
		for _, e := range slices.SortedFunc(slices.Values(n.Entries), byKey) {
			_, _ = fmt.Fprintf(w, "%q", e.Key.Text)
			canonical(w, e.Value)
		}
	default:
		_, isText := yamldoc.Resolve(n.Text).(string)
		_, _ = fmt.Fprintf(w, "%t%q", isText || n.Kind == yamldoc.Text, n.Text)
	}
}
