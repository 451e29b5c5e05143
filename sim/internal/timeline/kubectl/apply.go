package kubectl

import (
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// Apply creates objects, or updates those that exist.
func (c *Client) Apply(manifests []scenario.Manifest) error {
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
		if partial {
			again = append(again, manifest)
		}
		if err := c.apply(first, given); err != nil {
			return err
		}
	}
	for _, manifest := range again {
		if err := c.applyOwners(manifest, given); err != nil {
			return err
		}
	}
	return nil
}

// apply does as kubectl apply does, but remembers what it last gave in memory
// and not in an annotation: fields that it gave before and does not give now are
// removed, and those that others have set are kept.
func (c *Client) apply(manifest scenario.Manifest, given map[trace.Ref]bool) error {
	kind, object := manifest.Kind, manifest.Object
	ref := cluster.RefOf(kind, object)
	if err := c.ensureNamespace(manifest, ref.Namespace); err != nil {
		return err
	}
	c.fillUIDs(kind, object, given)
	status := object["status"]
	if kind.Status {
		delete(object, "status")
	}
	body := wire.Marshal(object)

	w := write{pos: manifest.Pos, kind: kind, ref: ref, verb: "create", body: body}
	if ref.Name != "" && c.cluster.Get(kind.GroupResource(), ref.Namespace, ref.Name) != nil {
		// Against an empty present state, the patch has all that is given and all that is to go.
		w.verb = "patch"
		var err error
		if w.body, err = jsonmergepatch.CreateThreeWayJSONMergePatch(c.lastApplied[ref], body, nil); err != nil {
			return manifest.Pos.Errorf("%w", err)
		}
	}
	stored, err := c.write(w)
	if err != nil {
		return err
	}
	c.lastApplied[ref] = body

	if kind.Status && status != nil && stored != nil {
		w.ref, w.verb, w.subresource = cluster.RefOf(kind, stored), "patch", "status"
		w.body = wire.Marshal(map[string]any{"status": status})
		_, err = c.write(w)
	}
	return err
}

// applyOwners gives an object the owners that it was applied without.
func (c *Client) applyOwners(manifest scenario.Manifest, given map[trace.Ref]bool) error {
	kind, object := manifest.Kind, manifest.Object
	ref := cluster.RefOf(kind, object)
	c.fillUIDs(kind, object, given)
	if kind.Status {
		delete(object, "status")
	}
	c.lastApplied[ref] = wire.Marshal(object)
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
