package scenario

import (
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// AMergePatch is a map in which a null has a meaning of its own, even one that a ${...} gives.
var AMergePatch = MapOf(anything)

// pruned returns the value of a field of which nothing is known, without what is left out. In a merge
// patch, a null in a map stays: it removes the field.
func pruned(n *Node, patch bool) *Node {
	if !patch || n.Kind != yamldoc.Map {
		return withoutLeftOut(n, anything)
	}
	out := Without(n)
	for i, e := range out.Entries {
		out.Entries[i].Value = pruned(e.Value, true)
	}
	return out
}

// leftOut reports whether a value is a ${...} that gave null.
func leftOut(n *Node) bool { return n != nil && n.Kind == yamldoc.Null && n.Computed }

// withoutLeftOut returns n without the keys and items whose values are left out. It shares all that has none.
func withoutLeftOut(n *Node, s *Shape) *Node {
	// An object's nulls are left to Reader.object, which checks the names of their fields.
	if len(n.Items)+len(n.Entries) == 0 || s == nil || s == AMergePatch || s == SomeManifests && n.Kind == yamldoc.Map && !isSource(n) {
		return n
	}
	objects := s == SomeManifests
	s = s.fit(n)
	out := n
	change := func() {
		if out == n {
			out = new(*n)
			out.Items, out.Entries = slices.Clone(n.Items), slices.Clone(n.Entries)
		}
	}
	for i, item := range n.Items {
		inner := s.member("")
		if objects {
			inner = SomeManifests
		}
		if kept := withoutLeftOut(item, inner); kept != item || leftOut(item) {
			change()
			out.Items[i] = kept
		}
	}
	for i, e := range n.Entries {
		if kept := withoutLeftOut(e.Value, s.member(e.Key.Text)); kept != e.Value || leftOut(kept) {
			change()
			out.Entries[i].Value = kept
		}
	}
	if out != n {
		out.Items = slices.DeleteFunc(out.Items, leftOut)
		// An unknown key stays, to be refused whatever its value is.
		out.Entries = slices.DeleteFunc(out.Entries, func(e yamldoc.Entry) bool { return leftOut(e.Value) && s.member(e.Key.Text) != nil })
	}
	return out
}

// mergeParams is merge, except that a null is a param's value, and does not remove the param.
func mergeParams(base, over *Node) (*Node, error) {
	var nulls []string
	for _, e := range entries(over) {
		if e.Value.Kind == yamldoc.Null {
			nulls = append(nulls, e.Key.Text)
		}
	}
	if nulls == nil {
		return merge(base, over)
	}
	merged, err := merge(base, Without(over, nulls...))
	if err != nil {
		return nil, err
	}
	for _, name := range nulls {
		if i := slices.Index(keysOf(merged), name); i >= 0 {
			merged.Entries[i].Value = over.Get(name)
		} else {
			merged.Entries = append(merged.Entries, yamldoc.Entry{Key: FirstOf(over, name), Value: over.Get(name)})
		}
	}
	return merged, nil
}
