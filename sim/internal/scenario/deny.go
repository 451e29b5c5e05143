package scenario

import (
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

var denyShape = structOf(
	key{"verbs!", oneOrMore(anAPIVerb), "The verbs to take away."},
	key{"kind", aText, "The kind on which they are denied."},
	key{"subresource", aText, "With kind: the subresource, in place of the object itself."},
	key{"apiGroups", oneOrMore(aText), "With resources: their groups, as in a Role."},
	key{"resources", oneOrMore(aText), "In place of kind: plural names such as pods or pods/status, as in a Role."},
)

// finalizers is a subresource to RBAC alone.
const finalizers = "finalizers"

func (r *reader) deny(n *node) []Deny {
	denied := r.apiVerbs(n.Get("verbs"))
	byKind, byRule := firstOf(n, "kind", "subresource"), firstOf(n, "resources", "apiGroups")
	switch {
	case byKind != nil && byRule != nil:
		r.fail(byRule, "%s and %s cannot go together: name a kind, or write a rule as in a Role", byKind.Text, byRule.Text)
	case firstOf(n, "kind", "resources") == nil:
		r.fail(n, "deny needs kind or resources")
	case byKind != nil:
		k := r.kind(n.Get("kind"))
		r.subresource(k, n.Get("subresource"), finalizers)
		return []Deny{{Kind: k, Subresource: text(n.Get("subresource")), Verbs: denied}}
	}
	groups := texts(n.Get("apiGroups"))
	kinds := slices.DeleteFunc(catalog.Builtin(), func(k *catalog.Kind) bool {
		return len(groups) > 0 && !slices.Contains(groups, "*") && !slices.Contains(groups, k.Group)
	})
	if len(kinds) == 0 {
		var all []string
		for _, k := range catalog.Builtin() {
			all = append(all, k.Group)
		}
		r.fail(n.Get("apiGroups"), "%s", input.Unknown("API group", groups[0], all))
	}
	var rules []Deny
	for _, item := range r.choices(n.Get("resources")) {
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
			r.fail(item, "%s", input.Unknown("resource", resource, all))
		} else if resource == "*" {
			r.subresource(nil, nodeOf(subresource, item), finalizers)
		}
	}
	return rules
}
