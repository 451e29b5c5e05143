package scenario

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

var applyVerb = verb{
	key{"apply", oneOrMore(anyMap), "Creates or updates objects: one, a list, or {file: path} beside the scenario."},
	(*reader).readApply,
}

var fileShape = structOf(key{"file!", aText, ""})

// serverSet is the metadata that `kubectl get` prints and only a server may set.
var serverSet = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"}

func (r *reader) readApply(n *node) Action {
	if n.Kind == yamldoc.Null {
		r.fail(n, "apply has no objects")
	}
	// A later file may override an object, but twice in one file is a slip.
	type identity struct {
		file            string
		kind            schema.GroupKind
		namespace, name string
	}
	apply := &Apply{}
	seen := map[identity]input.Pos{}
	for _, object := range r.applied(n) {
		m := r.manifest(object)
		if m.Object == nil {
			continue
		}
		apply.Manifests = append(apply.Manifests, m)
		metadata := object.Get("metadata")
		if text(metadata.Get("name")) == "" || metadata.Get("namespace") != nil && !known(metadata.Get("namespace")) {
			continue
		}
		namespace, _ := m.Object["metadata"].(map[string]any)["namespace"].(string)
		id := identity{m.Pos.File, m.Kind.GroupKind(), namespace, text(metadata.Get("name"))}
		if first, twice := seen[id]; twice {
			r.fail(object, "%s %q is applied twice in one step (the first is on line %d)", m.Kind.Kind, id.name, first.Line)
		}
		seen[id] = m.Pos
	}
	return apply
}

// applied lists the objects under `apply`, with files read and Lists flattened.
func (r *reader) applied(n *node) []*node {
	var objects []*node
	for _, item := range items(n) {
		switch {
		case !known(item):
		case namesFile(item):
			if path := item.Get("file"); r.keep(fileShape.check(item, "apply, without an object,", final)) && known(path) {
				fromFile, err := r.files.load(path)
				r.keep(err)
				objects = append(objects, fromFile...)
			}
		default:
			objects = append(objects, manifest.Flatten([]*node{item})...)
		}
	}
	return objects
}

// namesFile tells {file: path} from an object.
func namesFile(item *node) bool {
	return item.Kind == yamldoc.Map && firstOf(item, "apiVersion", "kind", "metadata") == nil
}

// manifest reads one object. It gives none after an error, or while its kind is pending.
func (r *reader) manifest(n *node) Manifest {
	version, kind, metadata := n.Get("apiVersion"), n.Get("kind"), n.Get("metadata")
	if slices.ContainsFunc([]*node{n, version, kind, metadata}, func(v *node) bool { return v != nil && !known(v) }) ||
		!r.keep(manifest.Check(n)) {
		return Manifest{}
	}
	k, err := r.plan.Catalog.ByGVK(schema.FromAPIVersionAndKind(version.Text, kind.Text))
	if err != nil {
		r.fail(kind, "%w", err)
		return Manifest{}
	}
	object := r.object(n, k)
	given := func(name string) bool {
		v := metadata.Get(name)
		return v != nil && (!known(v) || v.Scalar() && v.Text != "")
	}
	switch {
	case k.CreateOnly:
		r.fail(kind, "a %s is a request that is not stored, so applying one would do nothing", k.Kind)
	case !given("name") && !given("generateName"):
		r.fail(n, "the %s has no metadata.name", k.Kind)
	case given("deletionTimestamp"):
		r.fail(metadata.Get("deletionTimestamp"), "an object cannot be applied while it is being deleted: remove deletionTimestamp, and add a delete step")
	}
	meta, ok := object["metadata"].(map[string]any)
	if r.err != nil || !ok {
		return Manifest{}
	}
	for _, name := range serverSet {
		delete(meta, name)
	}
	if !k.Namespaced {
		delete(meta, "namespace")
	} else if !given("namespace") {
		meta["namespace"] = metav1.NamespaceDefault
	}
	return Manifest{Pos: n.Pos, Kind: k, Object: object}
}

// checkRepeated refuses a repeat that would make one object, where many were meant.
func (r *reader) checkRepeated(s step, apply *Apply) {
	if s.Count < 2 || s.Every > 0 || s.deed.body.fixed == nil {
		return
	}
	for _, m := range apply.Manifests {
		if m.Object["metadata"].(map[string]any)["generateName"] != nil {
			return
		}
	}
	r.keep(s.Pos.Errorf("this applies the same objects %d times at once; put ${i} in their names", s.Count))
}

// addAppliedKinds adds the kinds of the CRDs that the timeline applies.
func (r *reader) addAppliedKinds(steps []step) {
	var docs []manifest.Document
	for _, s := range steps {
		if s.deed.name != applyVerb.name || s.Count == 0 {
			continue
		}
		for vars := range s.samples {
			n, err := s.deed.body.fill(vars)
			if !r.keep(err) || !r.keep(s.deed.shape.check(n, s.deed.name, final)) {
				return
			}
			before := len(docs)
			for _, object := range r.applied(n) {
				if text(object.Get("kind")) == "CustomResourceDefinition" {
					m := r.manifest(object)
					docs = append(docs, manifest.Document{Pos: m.Pos, Object: m.Object})
				}
			}
			if len(docs) == before {
				break
			}
		}
	}
	// One at a time, since a later step may change a CRD.
	for _, doc := range docs {
		crds, err := catalog.CRDs([]manifest.Document{doc})
		if !r.keep(err) {
			return
		}
		r.plan.Catalog = r.plan.Catalog.With(crds...)
	}
}
