package scenario

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

var (
	objectKeys = []key{
		{"kind!", aText, "A kind, such as Pod or Cluster.cluster.x-k8s.io."},
		{"namespace", aText, "Only objects in this namespace."},
		{"name", aText, "Only the object of this name."},
		{"selector", either(aText, anyMap), "Only objects with these labels: a selector as kubectl takes it, or a map."},
	}
	whereKey = key{"where", aCEL, "Only objects for which this holds, with self bound."}

	matchShape = structOf(
		key{"matchLabels", mapOf(aText), ""},
		key{"matchExpressions", listOf(structOf(
			key{"key!", aText, ""},
			key{"operator!", oneOf("operator", "In", "NotIn", "Exists", "DoesNotExist"), ""},
			key{"values", listOf(aText), ""},
		)), ""},
	)
)

// objects reads objectKeys and `where`.
func (r *reader) objects(n *node) Objects {
	o := Objects{
		Kind:      r.kind(n.Get("kind")),
		Namespace: r.filter(n, "namespace"),
		Name:      r.filter(n, "name"),
		Selector:  r.selector(n.Get("selector")),
		Where:     source(n.Get("where")),
	}
	r.checkScope(o.Kind, n)
	requirements, _ := o.Selector.Requirements()
	for _, requirement := range requirements {
		r.mention(n.Get("selector"), Name{Of: LabelKey, Text: requirement.Key()})
	}
	return o
}

// followed reads the objects whose changes a measure or a reaction follows.
func (r *reader) followed(n *node) Objects {
	o := r.objects(n)
	switch {
	case o.Kind == nil:
	case o.Kind.CreateOnly:
		r.fail(n.Get("kind"), "a %s is answered and never stored; count its requests with `calls`", o.Kind.Kind)
	default:
		o.Kind = o.Kind.Stored()
	}
	return o
}

// target reads the objects that a verb acts on.
func (r *reader) target(n *node) Objects {
	o := r.objects(n)
	if n.Get("name") != nil && n.Get("selector") != nil {
		r.fail(n.Get("selector"), "give name or selector, not both")
	}
	if o.Kind != nil && o.Kind.Namespaced && o.Name != "" && o.Namespace == "" {
		o.Namespace = metav1.NamespaceDefault
	}
	return o
}

// filter reads a key that narrows a choice. Empty text would widen it to everything.
func (r *reader) filter(n *node, name string) string {
	v := n.Get(name)
	if known(v) && v.Text == "" {
		r.fail(v, "%s is empty; leave the key out to match all", name)
	}
	return text(v)
}

// kind gives nil for an absent or pending name.
func (r *reader) kind(n *node) *catalog.Kind {
	if !known(n) {
		return nil
	}
	k, err := r.plan.Catalog.ByName(n.Text)
	if err != nil {
		r.fail(n, "%w", err)
	}
	return k
}

func (r *reader) checkScope(k *catalog.Kind, n *node) {
	namespace := n.Get("namespace")
	if k != nil && !k.Namespaced && namespace != nil {
		r.fail(namespace, "a %s has no namespace", k.Kind)
	}
	r.mention(namespace, Name{Of: NamespaceName, Text: text(namespace)})
}

func (r *reader) selector(n *node) labels.Selector {
	if !known(n) {
		return labels.Everything()
	}
	var selector labels.Selector
	var err error
	switch {
	case n.Kind == yamldoc.Null, n.Scalar() && n.Text == "":
		r.fail(n, "selector is empty; leave the key out to match all")
	case n.Scalar():
		selector, err = labels.Parse(n.Text)
	case firstOf(n, matchShape.names()...) == nil:
		if r.keep(mapOf(aText).check(n, "selector", final)) {
			selector, err = labels.ValidatedSelectorFromSet(textMap(n))
		}
	case r.keep(matchShape.check(n, "selector", final)) && !pending(n):
		match := &metav1.LabelSelector{MatchLabels: textMap(n.Get("matchLabels"))}
		for _, e := range items(n.Get("matchExpressions")) {
			match.MatchExpressions = append(match.MatchExpressions, metav1.LabelSelectorRequirement{
				Key: text(e.Get("key")), Operator: metav1.LabelSelectorOperator(text(e.Get("operator"))), Values: texts(e.Get("values")),
			})
		}
		selector, err = metav1.LabelSelectorAsSelector(match)
	}
	if err != nil {
		r.fail(n, "selector: %w", err)
	}
	if r.err != nil || selector == nil {
		return labels.Everything()
	}
	return selector
}

// pending reports whether anything in n waits for `i` or `self`.
func pending(n *node) bool {
	return n.Kind == yamldoc.Pending || slices.ContainsFunc(n.Items, pending) ||
		slices.ContainsFunc(n.Entries, func(e yamldoc.Entry) bool { return pending(e.Key) || pending(e.Value) })
}
