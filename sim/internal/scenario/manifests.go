package scenario

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

// SomeManifests is objects, and files, kustomizations and charts of them. The loader looks into a verb of
// this shape for the kinds that it defines, and for its size.
var SomeManifests = OneOrMore(AnyMap)

// serverSet is the metadata that `kubectl get` prints and only a server may set.
var serverSet = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"}

// Manifests reads SomeManifests.
func (r *Reader) Manifests(n *Node) (all []Manifest) {
	// A later file may override an object, but twice in one file is a slip.
	type identity struct {
		file            string
		kind            schema.GroupKind
		namespace, name string
	}
	seen := map[identity]input.Pos{}
	for _, object := range r.applied(n) {
		m := r.manifest(object)
		if m.Object == nil {
			continue
		}
		all = append(all, m)
		metadata := object.Get("metadata")
		if Text(metadata.Get("name")) == "" || metadata.Get("namespace") != nil && !Known(metadata.Get("namespace")) {
			continue
		}
		namespace, _ := m.Object["metadata"].(map[string]any)["namespace"].(string)
		id := identity{m.Pos.File, m.Kind.GroupKind(), namespace, Text(metadata.Get("name"))}
		if first, twice := seen[id]; twice {
			r.Fail(object, "%s %q is applied twice in one step (the first is on line %d)", m.Kind.Kind, id.name, first.Line)
		}
		seen[id] = m.Pos
	}
	return all
}

// applied lists the objects under `apply`, with files read and Lists flattened.
func (r *Reader) applied(n *Node) []*Node {
	var objects []*Node
	for _, item := range items(n) {
		switch {
		case !Known(item):
		case isSource(item):
			l := r.load(item)
			r.keep(l.err)
			objects = append(objects, l.objects...)
		default:
			objects = append(objects, manifest.Flatten([]*Node{item})...)
		}
	}
	if r.in.Applied != nil {
		*r.in.Applied = objects
	}
	return objects
}

// manifest reads one object. It gives none after an error, or while its kind is pending.
func (r *Reader) manifest(n *Node) Manifest {
	version, kind, metadata := n.Get("apiVersion"), n.Get("kind"), n.Get("metadata")
	if slices.ContainsFunc([]*Node{n, version, kind, metadata}, func(v *Node) bool { return v != nil && !Known(v) }) ||
		!r.keep(manifest.Check(n)) {
		return Manifest{}
	}
	k, err := r.findKind(func(c *catalog.Catalog) (*catalog.Kind, error) {
		return c.ByGVK(schema.FromAPIVersionAndKind(version.Text, kind.Text))
	})
	if err != nil {
		r.Fail(kind, "%w", err)
		return Manifest{}
	}
	r.noteSupplied(k, metadata)
	object := r.object(n, k, false)
	given := func(name string) bool {
		v := metadata.Get(name)
		return v != nil && (!Known(v) || v.Scalar() && v.Text != "")
	}
	switch {
	case k.CreateOnly:
		r.Fail(kind, "a %s is a request that is not stored, so applying one would do nothing", k.Kind)
	case !given("name") && !given("generateName"):
		r.Fail(n, "the %s has no metadata.name", k.Kind)
	case given("deletionTimestamp"):
		r.Fail(metadata.Get("deletionTimestamp"), "an object cannot be applied while it is being deleted: remove deletionTimestamp, and add a delete step")
	}
	meta, ok := object["metadata"].(map[string]any)
	if r.err != nil || !ok {
		return Manifest{}
	}
	r.checkDumpedFrom(metadata, meta)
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
func (r *stepReader) checkRepeated(s step) {
	if s.verb.Key.shape != SomeManifests || s.Count < 2 || s.Every > 0 || !s.verb.fixed() {
		return
	}
	for _, m := range r.Manifests(r.fill(s.verb, nil)) {
		if m.Object["metadata"].(map[string]any)["generateName"] != nil {
			return
		}
	}
	r.keep(s.Pos.Errorf("this applies the same objects %d times at once; put ${i} in their names", s.Count))
}

// addAppliedKinds adds the kinds of the CRDs that the timeline applies, and
// notes in each step those that its cluster has from the steps above it.
func (r *stepReader) addAppliedKinds(steps []step) {
	served := r.firstKinds()
	for i, s := range steps {
		if s.verb.Key.shape != SomeManifests || s.Count == 0 {
			continue
		}
		steps[i].verb.served = maps.Clone(served)
		for vars := range s.samples {
			n := r.fill(s.verb, vars)
			if n == nil {
				return
			}
			before, cluster := r.plan.Catalog, r.Cluster(nil)
			if r.err != nil {
				return
			}
			r.served = steps[i].verb.served[cluster]
			for _, object := range r.applied(n) {
				if Text(object.Get("kind")) != "CustomResourceDefinition" {
					continue
				}
				// One at a time, since a later one may change a CRD.
				m := r.manifest(object)
				crds, err := catalog.CRDs([]manifest.Document{{Pos: m.Pos, Object: m.Object}})
				if !r.keep(err) {
					return
				}
				r.plan.Catalog = r.plan.Catalog.With(crds...)
				if len(r.plan.Clusters) == 0 {
					served[cluster] = r.plan.Catalog
				} else {
					served[cluster] = served[cluster].With(crds...)
				}
			}
			if r.plan.Catalog == before {
				break
			}
		}
	}
}
