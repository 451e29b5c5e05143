package engine

import (
	"errors"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// install stores the system's roles and webhook configurations.
func (r *run) install() error {
	for _, document := range r.Files.Objects {
		object := (&unstructured.Unstructured{Object: document.Object}).DeepCopy()
		kind, err := r.Files.Catalog.ByGVK(object.GroupVersionKind())
		if err != nil {
			return document.Pos.Errorf("%w", err)
		}
		err = r.apply(scenario.Manifest{Pos: document.Pos, Kind: kind, Object: object.Object}, nil)
		if errors.As(err, new(*noEffect)) {
			return document.Pos.Errorf("%w", err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) doApply(verb *scenario.Apply) error {
	if len(verb.Manifests) == 1 {
		r.announce("apply %s", refOf(verb.Manifests[0].Kind, verb.Manifests[0].Object))
	} else {
		r.announce("apply %d objects", len(verb.Manifests))
	}
	// The objects go in together, even where a webhook takes time over one.
	defer r.actors.Hold()()
	given := map[trace.Ref]bool{}
	for _, manifest := range verb.Manifests {
		given[refOf(manifest.Kind, manifest.Object)] = true
	}
	// An object that must precede its owner, as in a cycle, gets its owners in a second write.
	var again []scenario.Manifest
	for _, manifest := range r.inCreationOrder(verb.Manifests) {
		first, partial := r.withoutOwnersToCome(manifest, given)
		if partial {
			again = append(again, manifest)
		}
		if err := r.apply(first, given); err != nil {
			return err
		}
	}
	for _, manifest := range again {
		if err := r.applyOwners(manifest, given); err != nil {
			return err
		}
	}
	return nil
}

// apply does as kubectl apply does, but remembers what it last gave in memory
// and not in an annotation: fields that it gave before and does not give now are
// removed, and those that others have set are kept.
func (r *run) apply(manifest scenario.Manifest, given map[trace.Ref]bool) error {
	kind, object := manifest.Kind, manifest.Object
	ref := refOf(kind, object)
	if err := r.ensureNamespace(manifest, ref.Namespace); err != nil {
		return err
	}
	r.fillUIDs(kind, object, given)
	status := object["status"]
	if kind.Status {
		delete(object, "status")
	}
	body := wire.Marshal(object)

	w := write{pos: manifest.Pos, kind: kind, ref: ref, verb: "create", body: body}
	if ref.Name != "" && r.cluster.Get(kind.GroupResource(), ref.Namespace, ref.Name) != nil {
		// Against an empty present state, the patch has all that is given and all that is to go.
		w.verb = "patch"
		var err error
		if w.body, err = jsonmergepatch.CreateThreeWayJSONMergePatch(r.timeline.lastApplied[ref], body, nil); err != nil {
			return manifest.Pos.Errorf("%w", err)
		}
	}
	stored, err := r.write(w)
	if err != nil {
		return err
	}
	if r.timeline.lastApplied == nil {
		r.timeline.lastApplied = map[trace.Ref][]byte{}
	}
	r.timeline.lastApplied[ref] = body

	if kind.Status && status != nil && stored != nil {
		w.ref, w.verb, w.subresource = refOf(kind, stored), "patch", "status"
		w.body = wire.Marshal(map[string]any{"status": status})
		_, err = r.write(w)
	}
	return err
}

// applyOwners gives an object the owners that it was applied without.
func (r *run) applyOwners(manifest scenario.Manifest, given map[trace.Ref]bool) error {
	kind, object := manifest.Kind, manifest.Object
	ref := refOf(kind, object)
	r.fillUIDs(kind, object, given)
	if kind.Status {
		delete(object, "status")
	}
	r.timeline.lastApplied[ref] = wire.Marshal(object)
	patch := map[string]any{"metadata": map[string]any{"ownerReferences": member(object, "metadata")["ownerReferences"]}}
	_, err := r.write(write{pos: manifest.Pos, kind: kind, ref: ref, verb: "patch", body: wire.Marshal(patch)})
	return err
}

func (r *run) ensureNamespace(manifest scenario.Manifest, name string) error {
	if name == "" || r.cluster.Get(corev1.Resource("namespaces"), "", name) != nil {
		return nil
	}
	kind := r.cluster.Kind(corev1.SchemeGroupVersion.WithResource("namespaces"))
	body := wire.Marshal(map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}})
	_, err := r.write(write{pos: manifest.Pos, kind: kind, ref: trace.Ref{Kind: kind.Kind, Name: name}, verb: "create", body: body, tolerate: http.StatusConflict})
	return err
}
