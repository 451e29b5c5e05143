package scenario

import (
	"cmp"
	"slices"
	"strings"
)

var deleteVerb = verb{
	key{"delete", structOf(slices.Concat(objectKeys, []key{
		{
			"propagation", oneOf("propagation", "Background", "Foreground", "Orphan", "background", "foreground", "orphan"),
			"What becomes of dependents. The default is Background.",
		},
		optionalKey,
	})...), "Deletes objects."},
	(*reader).readDelete,
}

func (r *reader) readDelete(n *node) Action {
	// The API spells these with a capital, and kubectl's --cascade without.
	propagation := cmp.Or(text(n.Get("propagation")), "Background")
	return &Delete{Target: r.target(n), Propagation: strings.ToUpper(propagation[:1]) + propagation[1:]}
}
