package kubectl

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// jobUIDLabels are the labels in which a Job and its pods hold the Job's UID.
var jobUIDLabels = []string{batchv1.ControllerUidLabel, "controller-uid"}

// member returns the map at a path, not a copy, or nil.
func member(object map[string]any, path ...string) map[string]any {
	for _, name := range path {
		object, _ = object[name].(map[string]any)
	}
	return object
}

func uidOf(object apiserver.Object) string {
	return string((&unstructured.Unstructured{Object: object}).GetUID())
}

func ownerReferences(object map[string]any) []map[string]any {
	items, _ := member(object, "metadata")["ownerReferences"].([]any)
	var owners []map[string]any
	for _, item := range items {
		if owner, ok := item.(map[string]any); ok {
			owners = append(owners, owner)
		}
	}
	return owners
}

// locateOwner reads an owner reference of an object in namespace. The kind is nil if it is unknown.
func (c *Client) locateOwner(owner map[string]any, namespace string) (*catalog.Kind, trace.Ref) {
	kind, err := c.catalog.ByGVK(ownerKind(owner))
	name, _ := owner["name"].(string)
	if err != nil || name == "" {
		return nil, trace.Ref{}
	}
	if !kind.Namespaced {
		namespace = ""
	}
	return kind, trace.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

// withoutOwnersToCome returns a copy of a manifest that names none of the owners
// which its step has yet to create, and false if it names none as it is.
func (c *Client) withoutOwnersToCome(manifest scenario.Manifest, given map[trace.Ref]bool) (scenario.Manifest, bool) {
	namespace := cluster.RefOf(manifest.Kind, manifest.Object).Namespace
	toCome := func(owner map[string]any) bool {
		kind, at := c.locateOwner(owner, namespace)
		return given[at] && c.cluster.Get(kind.GroupResource(), at.Namespace, at.Name) == nil
	}
	if !slices.ContainsFunc(ownerReferences(manifest.Object), toCome) {
		return manifest, false
	}
	manifest.Object = (&unstructured.Unstructured{Object: manifest.Object}).DeepCopy().Object
	delete(member(manifest.Object, "metadata"), "ownerReferences")
	return manifest, true
}

// fillUIDs replaces the UIDs by which an object knows others, which no file can
// know and which a dump has from another cluster. given holds the objects of its step.
func (c *Client) fillUIDs(kind *catalog.Kind, object map[string]any, given map[trace.Ref]bool) {
	for _, owner := range ownerReferences(object) {
		itsKind, at := c.locateOwner(owner, cluster.RefOf(kind, object).Namespace)
		if itsKind == nil {
			continue
		}
		if stored := c.cluster.Get(itsKind.GroupResource(), at.Namespace, at.Name); stored != nil {
			if owner["uid"] = uidOf(stored); itsKind.GroupKind().String() == "Job.batch" {
				joinJob(object, stored)
			}
		}
	}
	switch kind.GroupKind().String() {
	case "Job.batch":
		dropGeneratedSelector(object)
	case "PersistentVolume":
		if claim, bound := boundClaim(object); bound && given[claim] {
			member(object, "spec", "claimRef")["uid"] = uidOf(c.cluster.Get(corev1.Resource("persistentvolumeclaims"), claim.Namespace, claim.Name))
		}
	}
}

// dropGeneratedSelector leaves a dumped Job's selector for the server to generate again.
func dropGeneratedSelector(job map[string]any) {
	spec := member(job, "spec")
	selected := member(spec, "selector", "matchLabels")
	if spec["manualSelector"] == true || !slices.ContainsFunc(jobUIDLabels, func(label string) bool { return selected[label] != nil }) {
		return
	}
	delete(spec, "selector")
	for _, label := range jobUIDLabels {
		delete(member(job, "metadata", "labels"), label)
		delete(member(spec, "template", "metadata", "labels"), label)
	}
}

// joinJob makes a dumped pod one of a stored Job's. The actor counts pods
// without the tracking finalizer, and so would never remove it.
func joinJob(pod map[string]any, job apiserver.Object) {
	metadata := member(pod, "metadata")
	for _, label := range jobUIDLabels {
		if uid := member(job, "spec", "template", "metadata", "labels")[label]; uid != nil && member(metadata, "labels")[label] != nil {
			member(metadata, "labels")[label] = uid
		}
	}
	if finalizers, ok := metadata["finalizers"].([]any); ok {
		metadata["finalizers"] = slices.DeleteFunc(finalizers, func(name any) bool { return name == batchv1.JobTrackingFinalizer })
	}
}
