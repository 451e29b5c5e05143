package engine

import (
	"errors"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
		err = r.apply(scenario.Manifest{Pos: document.Pos, Kind: kind, Object: object.Object})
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
	for _, manifest := range verb.Manifests {
		if err := r.apply(manifest); err != nil {
			return err
		}
	}
	return nil
}

// apply does as kubectl apply does, but remembers what it last gave in memory
// and not in an annotation: fields that it gave before and does not give now are
// removed, and those that others have set are kept.
func (r *run) apply(manifest scenario.Manifest) error {
	kind, object := manifest.Kind, manifest.Object
	ref := refOf(kind, object)
	if err := r.ensureNamespace(manifest, ref.Namespace); err != nil {
		return err
	}
	r.fillOwnerUIDs(object, ref.Namespace)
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

func (r *run) ensureNamespace(manifest scenario.Manifest, name string) error {
	if name == "" || r.cluster.Get(corev1.Resource("namespaces"), "", name) != nil {
		return nil
	}
	kind := r.cluster.Kind(corev1.SchemeGroupVersion.WithResource("namespaces"))
	body := wire.Marshal(map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}})
	_, err := r.write(write{pos: manifest.Pos, kind: kind, ref: trace.Ref{Kind: kind.Kind, Name: name}, verb: "create", body: body, tolerate: http.StatusConflict})
	return err
}

// fillOwnerUIDs points owner references at the stored owners, whose UIDs no file can know.
func (r *run) fillOwnerUIDs(object map[string]any, namespace string) {
	metadata, _ := object["metadata"].(map[string]any)
	owners, _ := metadata["ownerReferences"].([]any)
	for _, item := range owners {
		owner, _ := item.(map[string]any)
		apiVersion, _ := owner["apiVersion"].(string)
		kindName, _ := owner["kind"].(string)
		name, _ := owner["name"].(string)
		kind, err := r.Plan.Catalog.ByGVK(schema.FromAPIVersionAndKind(apiVersion, kindName))
		if err != nil {
			continue
		}
		in := namespace
		if !kind.Namespaced {
			in = ""
		}
		if stored := r.cluster.Get(kind.GroupResource(), in, name); stored != nil {
			owner["uid"] = string((&unstructured.Unstructured{Object: stored}).GetUID())
		}
	}
}
