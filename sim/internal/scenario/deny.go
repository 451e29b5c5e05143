package scenario

import (
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

var denyShape = StructOf(
	Key{"verbs!", OneOrMore(anAPIVerb), "The verbs to deny."},
	Key{"kind", AText, "The kind on which the verbs are denied."},
	Key{"subresource", AText, "Denies the verbs on this subresource of `kind`, instead of on the object itself."},
	Key{"apiGroups", OneOrMore(AText), "The API groups of `resources`, as in a Role."},
	Key{"resources", OneOrMore(AText), "Resource names as in a Role, such as `pods` or `pods/status`. Give either this or `kind`."},
)

// finalizers is a subresource to RBAC alone.
const finalizers = "finalizers"

func (r sectionReader) deny(n *Node) []Deny {
	denied := r.apiVerbs(n.Get("verbs"))
	byKind, byRule := FirstOf(n, "kind", "subresource"), FirstOf(n, "resources", "apiGroups")
	switch {
	case byKind != nil && byRule != nil:
		r.Fail(byRule, "%s and %s cannot go together: name a kind, or write a rule as in a Role", byKind.Text, byRule.Text)
	case FirstOf(n, "kind", "resources") == nil:
		r.Fail(n, "deny needs kind or resources")
	case byKind != nil:
		k := r.kind(n.Get("kind"))
		r.subresource(k, n.Get("subresource"), finalizers)
		return []Deny{{Kind: k, Subresource: Text(n.Get("subresource")), Verbs: denied}}
	}
	kinds := r.kindsIn(n.Get("apiGroups"))
	var rules []Deny
	for _, item := range r.Choices(n.Get("resources")) {
		resource, subresource, _ := strings.Cut(item.Text, "/")
		before := len(rules)
		var all []string
		for _, k := range kinds {
			all = append(all, k.Resource)
			if k.Resource == resource {
				r.subresource(k, nodeOf(subresource, item), finalizers)
			} else if resource != "*" {
				continue
			}
			rules = append(rules, Deny{Kind: k, Subresource: subresource, Verbs: denied})
			if item.Text == "*" {
				for _, each := range append(subresources(k), finalizers) {
					rules = append(rules, Deny{Kind: k, Subresource: each, Verbs: denied})
				}
			}
		}
		if len(rules) == before {
			r.Fail(item, "%s", input.Unknown("resource", resource, all))
		} else if resource == "*" {
			r.subresource(nil, nodeOf(subresource, item), finalizers)
		}
	}
	return rules
}

// kindsIn gives the kinds of some API groups, or of all if none is named.
func (r sectionReader) kindsIn(groups *Node) []*catalog.Kind {
	kinds, named := r.plan.Catalog.Kinds(), texts(groups)
	all := []string{"*"}
	for _, k := range kinds {
		all = append(all, k.Group)
	}
	r.chosen(groups, "API group", all)
	if len(named) == 0 || slices.Contains(named, "*") {
		return kinds
	}
	return slices.DeleteFunc(kinds, func(k *catalog.Kind) bool { return !slices.Contains(named, k.Group) })
}
