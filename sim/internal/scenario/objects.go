package scenario

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

var (
	// SomeObjects has the keys that choose objects.
	SomeObjects = StructOf([]Key{
		{"kind!", AText, "A kind, such as Pod or Cluster.cluster.x-k8s.io."},
		{"namespace", AText, "Only objects in this namespace."},
		{"name", AText, "Only the object of this name."},
		{"selector", either(AText, AnyMap), "Only objects with these labels: a selector as kubectl takes it, or a map."},
	}...)
	// SomeObjectsWhere has a condition too.
	SomeObjectsWhere = SomeObjects.With(Key{"where", ACEL, "Only objects for which this holds, with self bound."})

	matchShape = StructOf(
		Key{"matchLabels", MapOf(AText), ""},
		Key{"matchExpressions", listOf(StructOf(
			Key{"key!", AText, ""},
			Key{"operator!", OneOf("operator", "In", "NotIn", "Exists", "DoesNotExist"), ""},
			Key{"values", listOf(AText), ""},
		)), ""},
	)
)

// objects reads SomeObjectsWhere.
func (r *Reader) objects(n *Node) Objects {
	o := Objects{
		Kind:      r.kind(n.Get("kind")),
		Namespace: r.filter(n, "namespace"),
		Name:      r.filter(n, "name"),
		Selector:  r.selector(n.Get("selector")),
		Where:     Source(n.Get("where")),
	}
	r.checkScope(o.Kind, n)
	requirements, _ := o.Selector.Requirements()
	for _, requirement := range requirements {
		r.mention(n.Get("selector"), Name{Of: LabelKey, Text: requirement.Key()})
	}
	return o
}

// Followed reads the objects whose changes a measure or a reaction follows.
func (r *Reader) Followed(n *Node) Objects {
	o := r.objects(n)
	switch {
	case o.Kind == nil:
	case o.Kind.CreateOnly:
		r.Fail(n.Get("kind"), "a %s is answered and never stored; count its requests with `calls`", o.Kind.Kind)
	default:
		o.Kind = o.Kind.Stored()
	}
	return o
}

// Target reads the objects that a verb acts on.
func (r *Reader) Target(n *Node) Objects {
	o := r.objects(n)
	if n.Get("name") != nil && n.Get("selector") != nil {
		r.Fail(n.Get("selector"), "give name or selector, not both")
	}
	if o.Kind != nil && o.Kind.Namespaced && o.Name != "" && o.Namespace == "" {
		o.Namespace = metav1.NamespaceDefault
	}
	return o
}

// filter reads a key that narrows a choice. Empty text would widen it to everything.
func (r *Reader) filter(n *Node, name string) string {
	v := n.Get(name)
	if Known(v) && v.Text == "" {
		r.Fail(v, "%s is empty; leave the key out to match all", name)
	}
	return Text(v)
}

// kind gives nil for an absent or pending name.
func (r *Reader) kind(n *Node) *catalog.Kind {
	if !Known(n) {
		return nil
	}
	k, err := r.findKind(func(c *catalog.Catalog) (*catalog.Kind, error) { return c.ByName(n.Text) })
	if err != nil {
		r.Fail(n, "%w", err)
	}
	return k
}

func (r *Reader) checkScope(k *catalog.Kind, n *Node) {
	namespace := n.Get("namespace")
	if k != nil && !k.Namespaced && namespace != nil {
		r.Fail(namespace, "a %s has no namespace", k.Kind)
	}
	r.mention(namespace, Name{Of: NamespaceName, Text: Text(namespace)})
}

func (r *Reader) selector(n *Node) labels.Selector {
	if !Known(n) {
		return labels.Everything()
	}
	var selector labels.Selector
	var err error
	switch {
	case n.Kind == yamldoc.Null, n.Scalar() && n.Text == "":
		r.Fail(n, "selector is empty; leave the key out to match all")
	case n.Scalar():
		selector, err = labels.Parse(n.Text)
	case FirstOf(n, matchShape.names()...) == nil:
		if r.keep(MapOf(AText).check(n, "selector", final)) {
			selector, err = labels.ValidatedSelectorFromSet(TextMap(n))
		}
	case r.keep(matchShape.check(n, "selector", final)) && !Pending(n):
		match := &metav1.LabelSelector{MatchLabels: TextMap(n.Get("matchLabels"))}
		for _, e := range items(n.Get("matchExpressions")) {
			match.MatchExpressions = append(match.MatchExpressions, metav1.LabelSelectorRequirement{
				Key: Text(e.Get("key")), Operator: metav1.LabelSelectorOperator(Text(e.Get("operator"))), Values: texts(e.Get("values")),
			})
		}
		selector, err = metav1.LabelSelectorAsSelector(match)
	}
	if err != nil {
		r.Fail(n, "selector: %w", err)
	}
	if r.err != nil || selector == nil {
		return labels.Everything()
	}
	return selector
}

// Pending reports whether anything in n waits for `i` or `self`.
func Pending(n *Node) bool {
	return n.Kind == yamldoc.Pending || slices.ContainsFunc(n.Items, Pending) ||
		slices.ContainsFunc(n.Entries, func(e yamldoc.Entry) bool { return Pending(e.Key) || Pending(e.Value) })
}
