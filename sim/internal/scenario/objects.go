package scenario

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

var (
	// SomeObjects has the keys that choose objects.
	SomeObjects = StructOf([]Key{
		{"kind!", AText, "The kind of the objects, such as `Pod` or `Cluster.cluster.x-k8s.io`."},
		{"namespace", AText, "Selects objects in this namespace."},
		{"name", AText, "Selects the object with this name."},
		{"selector", either(AText, AnyMap), "Selects objects by their labels. It takes a selector string as kubectl does, a map of labels, or `{matchLabels, matchExpressions}`."},
		clusterKey,
	}...)
	// SomeTargets has the version in which a verb speaks of them too.
	SomeTargets = SomeObjects.With(Key{"apiVersion", AText, "The API version of the request. The default is the kind's storage version."})
	// SomeObjectsWhere has a condition too.
	SomeObjectsWhere = SomeObjects.With(Key{"where", ACEL, "Selects objects for which this condition holds. `self` is the object."})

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
func (r *Reader) objects(n *Node, kind *catalog.Kind) Objects {
	o := Objects{
		Cluster:   r.Cluster(n),
		Kind:      kind,
		Namespace: r.filter(n, "namespace"),
		Name:      r.filter(n, "name"),
		Selector:  r.selector(n.Get("selector")),
		Where:     Source(n.Get("where")),
	}
	r.checkScope(o.Kind, o.Cluster, n)
	requirements, _ := o.Selector.Requirements()
	for _, requirement := range requirements {
		r.mention(n.Get("selector"), Name{Of: LabelKey, Cluster: o.Cluster, Text: requirement.Key()})
	}
	return o
}

// Followed reads the objects whose changes a measure or a reaction follows.
func (r *Reader) Followed(n *Node) Objects {
	o := r.objects(n, r.kind(n.Get("kind")))
	switch {
	case o.Kind == nil:
	case o.Kind.CreateOnly:
		r.Fail(n.Get("kind"), "a %s is answered and never stored; count its requests with `calls`", o.Kind.Kind)
	default:
		o.Kind = o.Kind.Stored()
	}
	return o
}

// Target reads SomeTargets. Fields is what the verb sends to each, or nil.
func (r *Reader) Target(n, fields *Node) Objects {
	o := r.objects(n, r.targetKind(n, fields))
	if n.Get("name") != nil && n.Get("selector") != nil {
		r.Fail(n.Get("selector"), "give name or selector, not both")
	}
	if o.Kind != nil && o.Kind.Namespaced && o.Name != "" && o.Namespace == "" {
		o.Namespace = metav1.NamespaceDefault
	}
	return o
}

// targetKind gives the version that the verb names. Without one it gives the version that measures
// read, unless that is not served, or lacks fields which the preferred version has.
func (r *Reader) targetKind(n, fields *Node) *catalog.Kind {
	name, version := n.Get("kind"), n.Get("apiVersion")
	if version != nil {
		return r.kindIn(version, name)
	}
	preferred := r.kind(name)
	if preferred == nil || preferred.CRD == nil {
		return preferred
	}
	stored, err := r.plan.Catalog.ByGVK(preferred.Stored().GroupVersionKind)
	fits := func(k *catalog.Kind) bool {
		trial := *r
		trial.Patch(fields, k)
		return trial.err == nil
	}
	if err != nil || fields != nil && stored != preferred && !fits(stored) && fits(preferred) {
		return preferred
	}
	return stored
}

// kindIn gives nil while the version or the name is pending.
func (r *Reader) kindIn(version, name *Node) *catalog.Kind {
	if !Known(version) || !Known(name) {
		return nil
	}
	bare, _, qualified := strings.Cut(name.Text, ".")
	k, err := r.findKind(func(c *catalog.Catalog) (*catalog.Kind, error) {
		return c.ByGVK(schema.FromAPIVersionAndKind(version.Text, bare))
	})
	if err != nil {
		r.Fail(version, "%w", err)
	} else if qualified {
		if named := r.kind(name); named != nil && named.Group != k.Group {
			r.Fail(version, "apiVersion %q is not of the group of %s", version.Text, name.Text)
		}
	}
	return k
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

func (r *Reader) checkScope(k *catalog.Kind, cluster string, n *Node) {
	namespace := n.Get("namespace")
	if k != nil && !k.Namespaced && namespace != nil {
		r.Fail(namespace, "a %s has no namespace", k.Kind)
	}
	r.mention(namespace, Name{Of: NamespaceName, Cluster: cluster, Text: Text(namespace)})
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
