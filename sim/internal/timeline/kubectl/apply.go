package kubectl

import (
	"maps"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// Apply creates objects, or updates those that exist. It stops at the first that is refused.
func (c *Client) Apply(manifests []scenario.Manifest) error {
	c.applies++
	return c.applyAll(manifests, c.applies, func(_ scenario.Manifest, err error) error { return err })
}

// applyAll does the apply of the given number. It asks failed about each object that does not go
// in whole, and goes on with the rest if that gives nil.
func (c *Client) applyAll(manifests []scenario.Manifest, number int, failed func(scenario.Manifest, error) error) error {
	// The objects go in together, even where a webhook takes time over one.
	defer c.cluster.Actors.Hold()()
	given := map[trace.Ref]bool{}
	for _, manifest := range manifests {
		given[cluster.RefOf(manifest.Kind, manifest.Object)] = true
	}
	// An object that must precede its owner, as in a cycle, gets its owners in a second write.
	var again []scenario.Manifest
	for _, manifest := range c.inCreationOrder(manifests) {
		first, partial := c.withoutOwnersToCome(manifest, given)
		if err := c.apply(first, number, given); err != nil {
			if err = failed(manifest, err); err != nil {
				return err
			}
		} else if partial {
			again = append(again, manifest)
		}
	}
	for _, manifest := range again {
		if err := c.applyOwners(manifest, number, given); err != nil {
			if err = failed(manifest, err); err != nil {
				return err
			}
		}
	}
	return nil
}

// apply does as kubectl apply does, but remembers what it last gave in memory
// and not in an annotation: fields that it gave before and does not give now are
// removed, and those that others have set are kept.
func (c *Client) apply(manifest scenario.Manifest, number int, given map[trace.Ref]bool) error {
	kind, object := manifest.Kind, manifest.Object
	ref := cluster.RefOf(kind, object)
	if ref.Name != "" && c.lastApplied.number(ref) > number {
		return nil // while this one was being retried, a later step has had its say
	}
	if err := c.ensureNamespace(manifest, ref.Namespace); err != nil {
		return err
	}
	c.fillUIDs(kind, object, given)
	status, body := object["status"], bodyOf(manifest)

	w := write{pos: manifest.Pos, kind: kind, ref: ref, verb: "create", body: body}
	if present := c.cluster.Get(kind.GroupResource(), ref.Namespace, ref.Name); ref.Name != "" && present != nil {
		w.verb = "patch"
		var err error
		if w.body, w.patchType, err = threeWayPatch(kind, c.lastApplied.body(ref), body, present); err != nil {
			return manifest.Pos.Errorf("%s cannot be merged with what the cluster has: %w", c.cluster.Ref(ref), err)
		}
	}
	stored, err := c.write(w)
	if err != nil {
		return err
	}
	c.lastApplied.set(ref, body, number)

	if kind.Status && status != nil && stored != nil {
		w.ref, w.verb, w.subresource, w.patchType = cluster.RefOf(kind, stored), "patch", "status", ""
		w.body = wire.Marshal(map[string]any{"status": status})
		_, err = c.write(w)
	}
	return err
}

// bodyOf encodes an object, without a status that takes a write of its own.
func bodyOf(manifest scenario.Manifest) []byte {
	object := manifest.Object
	if manifest.Kind.Status {
		object = maps.Clone(object)
		delete(object, "status")
	}
	return wire.Marshal(object)
}

// threeWayPatch merges as kubectl does: the lists of a built-in kind item by item, so that
// what the server has added to a container stays, and those of any other kind as a whole.
func threeWayPatch(kind *catalog.Kind, before, given []byte, present apiserver.Object) ([]byte, types.PatchType, error) {
	typed, err := scheme.Scheme.New(kind.GroupVersionKind)
	if err != nil || kind.CRD != nil || present["apiVersion"] != kind.GroupVersion().String() {
		// Against an empty present state, the patch has all that is given and all that is to go.
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(before, given, nil)
		return patch, types.MergePatchType, err
	}
	keys, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return nil, "", err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(before, given, wire.Marshal(present), keys, true)
	return patch, types.StrategicMergePatchType, err
}

// applyOwners gives an object the owners that it was applied without.
func (c *Client) applyOwners(manifest scenario.Manifest, number int, given map[trace.Ref]bool) error {
	kind, object := manifest.Kind, manifest.Object
	ref := cluster.RefOf(kind, object)
	if _, partial := c.withoutOwnersToCome(manifest, given); partial {
		return &NoEffect{Expected: "the owners of " + c.cluster.Ref(ref).String() + " exist", Seen: "one of them was refused"}
	}
	c.fillUIDs(kind, object, given)
	c.lastApplied.set(ref, bodyOf(manifest), number)
	patch := map[string]any{"metadata": map[string]any{"ownerReferences": member(object, "metadata")["ownerReferences"]}}
	_, err := c.write(write{pos: manifest.Pos, kind: kind, ref: ref, verb: "patch", body: wire.Marshal(patch)})
	return err
}

func (c *Client) ensureNamespace(manifest scenario.Manifest, name string) error {
	if name == "" || c.cluster.Get(corev1.Resource("namespaces"), "", name) != nil {
		return nil
	}
	kind := c.cluster.Kind(corev1.SchemeGroupVersion.WithResource("namespaces"))
	body := wire.Marshal(map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}})
	_, err := c.write(write{pos: manifest.Pos, kind: kind, ref: trace.Ref{Kind: kind.Kind, Name: name}, verb: "create", body: body, tolerate: http.StatusConflict})
	return err
}
