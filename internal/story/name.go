package story

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// Name is an object as someone has typed it, or as a failure prints it: Pod/shop/web,
// pods/web, shop/web, web, or "Pod shop/web in cluster edge".
type Name struct {
	parts   []string
	cluster string
}

// ParseName takes any text. One that names nothing matches nothing.
func ParseName(text string) Name {
	text, cluster, _ := strings.Cut(strings.TrimSpace(text), " in cluster ")
	return Name{strings.Split(strings.Replace(text, " ", "/", 1), "/"), cluster}
}

// Matches reports whether the name may mean the object.
func (n Name) Matches(ref trace.Ref) bool {
	if n.parts[len(n.parts)-1] != ref.Name || n.cluster != "" && n.cluster != ref.Cluster {
		return false
	}
	switch len(n.parts) {
	case 1:
		return true
	case 2:
		return isKind(n.parts[0], ref) || n.parts[0] == ref.Namespace
	default:
		return len(n.parts) == 3 && isKind(n.parts[0], ref) && n.parts[1] == ref.Namespace
	}
}

// isKind takes a kind or its plural in any case, with or without its group.
func isKind(text string, ref trace.Ref) bool {
	kind, group, qualified := strings.Cut(text, ".")
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: ref.Kind})
	return (strings.EqualFold(kind, ref.Kind) || strings.EqualFold(kind, plural.Resource)) && (!qualified || group == ref.Group)
}

// Among returns the objects that the name matches. Without a cluster, it means the main one if that has any.
func (n Name) Among(known []Known) (refs []trace.Ref) {
	for _, k := range known {
		if n.Matches(k.Ref) {
			refs = append(refs, k.Ref)
		}
	}
	if main := slices.DeleteFunc(slices.Clone(refs), func(ref trace.Ref) bool { return ref.Cluster != "" }); len(main) > 0 {
		return main
	}
	return refs
}
