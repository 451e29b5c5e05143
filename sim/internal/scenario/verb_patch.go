package scenario

import "slices"

var patchVerb = verb{
	key{"patch", structOf(slices.Concat(objectKeys, []key{
		{"merge!", anyMap, "A JSON merge patch: maps merge, lists are replaced, null removes."},
		{"subresource", oneOf("subresource", "status"), "Patches the status."},
		optionalKey,
	})...), "Changes objects."},
	(*reader).readPatch,
}

func (r *reader) readPatch(n *node) Action {
	p := &Patch{Target: r.target(n), Subresource: text(n.Get("subresource"))}
	merge, subresource, k := n.Get("merge"), n.Get("subresource"), p.Target.Kind
	p.Merge = r.object(merge, k)
	if known(merge) && len(merge.Entries) == 0 {
		r.fail(merge, "merge is empty, so the patch would change nothing")
	}
	if k == nil || subresource != nil && !known(subresource) {
		return p
	}
	// The server drops what belongs to the other side without a word.
	switch status, spec := firstOf(merge, "status"), without(merge, "status", "metadata", "apiVersion", "kind"); {
	case subresource == nil && k.Status && status != nil:
		r.fail(status, "the status of a %s changes only with subresource: status", k.Kind)
	case subresource != nil && !k.Status:
		r.fail(subresource, "a %s has no status subresource", k.Kind)
	case subresource != nil && len(spec.Entries) > 0 && known(spec.Entries[0].Key):
		r.fail(spec.Entries[0].Key, "a patch to the status cannot change %s; use a second step", spec.Entries[0].Key.Text)
	}
	return p
}
