package kubectl

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// The kinds that an object's admission looks up. A reference with no name stands for all of its kind.
var (
	namespaceRef     = trace.Ref{Kind: "Namespace"}
	definitionRef    = trace.Ref{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	accountRef       = trace.Ref{Kind: "ServiceAccount"}
	priorityClassRef = trace.Ref{Group: "scheduling.k8s.io", Kind: "PriorityClass"}
	runtimeClassRef  = trace.Ref{Group: "node.k8s.io", Kind: "RuntimeClass"}
	storageClassRef  = trace.Ref{Group: "storage.k8s.io", Kind: "StorageClass"}
	ingressClassRef  = trace.Ref{Group: "networking.k8s.io", Kind: "IngressClass"}

	admissionInputs = []trace.Ref{namespaceRef, definitionRef, accountRef, priorityClassRef, runtimeClassRef, storageClassRef, ingressClassRef}
)

func kindRef(ref trace.Ref) trace.Ref { return trace.Ref{Group: ref.Group, Kind: ref.Kind} }

func namedRef(kind trace.Ref, namespace, name string) trace.Ref {
	kind.Namespace, kind.Name = namespace, name
	return kind
}

// inCreationOrder keeps the order of the manifests, except that each comes after those that it needs.
func (c *Client) inCreationOrder(manifests []scenario.Manifest) []scenario.Manifest {
	if len(manifests) == 1 {
		return manifests
	}
	unplaced := map[trace.Ref][]int{}
	for i, manifest := range manifests {
		ref := cluster.RefOf(manifest.Kind, manifest.Object)
		unplaced[kindRef(ref)] = append(unplaced[kindRef(ref)], i)
		if ref.Name != "" {
			unplaced[ref] = append(unplaced[ref], i)
		}
	}
	ordered, seen := make([]scenario.Manifest, 0, len(manifests)), make([]bool, len(manifests))
	var place func(i int)
	place = func(i int) {
		if seen[i] {
			return
		}
		seen[i] = true
		for _, ref := range c.needs(manifests[i]) {
			needed := unplaced[ref]
			delete(unplaced, ref)
			for _, j := range needed {
				place(j)
			}
		}
		ordered = append(ordered, manifests[i])
	}
	for i := range manifests {
		place(i)
	}
	return ordered
}

// needs lists what admission looks up for an object, and the objects whose UIDs it holds.
func (c *Client) needs(manifest scenario.Manifest) []trace.Ref {
	ref := cluster.RefOf(manifest.Kind, manifest.Object)
	var needs []trace.Ref
	if ref.Namespace != "" {
		needs = append(needs, namedRef(namespaceRef, "", ref.Namespace))
	}
	if manifest.Kind.CRD != nil {
		needs = append(needs, namedRef(definitionRef, "", manifest.Kind.GroupResource().String()))
	}
	switch manifest.Kind.GroupKind().String() {
	case "Pod":
		needs = append(needs, accountRef, priorityClassRef, runtimeClassRef)
	case "PersistentVolumeClaim":
		needs = append(needs, storageClassRef)
	case "Ingress.networking.k8s.io":
		needs = append(needs, ingressClassRef)
	case "PersistentVolume":
		if claim, bound := boundClaim(manifest.Object); bound {
			needs = append(needs, claim)
		}
	}
	// What admission looks up does not wait for its owners, which may need it in turn.
	if !slices.Contains(admissionInputs, kindRef(ref)) {
		for _, owner := range ownerReferences(manifest.Object) {
			if kind, at := c.locateOwner(owner, ref.Namespace); kind != nil {
				needs = append(needs, at)
			}
		}
	}
	return needs
}

// boundClaim names the claim that a PersistentVolume is bound to, and not merely kept for.
func boundClaim(volume map[string]any) (trace.Ref, bool) {
	text := func(member string) string {
		value, _, _ := unstructured.NestedString(volume, "spec", "claimRef", member)
		return value
	}
	return trace.Ref{Kind: "PersistentVolumeClaim", Namespace: text("namespace"), Name: text("name")}, text("uid") != ""
}

func ownerKind(owner map[string]any) schema.GroupVersionKind {
	apiVersion, _ := owner["apiVersion"].(string)
	kind, _ := owner["kind"].(string)
	return schema.FromAPIVersionAndKind(apiVersion, kind)
}
