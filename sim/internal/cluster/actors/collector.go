package actors

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// collector deletes objects whose owners are gone, and carries out the
// foreground and orphan policies.
type collector struct {
	*actor
	queue      *queue[objectID]
	dependents dependents
	// blockers counts the references that a foreground deletion waits for.
	blockers map[types.UID]int
	// gone holds deleted owners that still have dependents: their CRD may be gone too.
	gone map[types.UID]bool
	// unresolved holds objects with an owner of a kind that is not served yet.
	unresolved set[objectID]
}

// ownerState is what a reference leads to.
type ownerState int

const (
	ownerPresent ownerState = iota
	ownerAbsent
	// ownerWaiting is being deleted in the foreground.
	ownerWaiting
	// ownerUnknown cannot be looked up, so its dependent is never collected.
	ownerUnknown
)

func startCollector(a *actor) {
	c := &collector{
		actor: a, dependents: dependents{map[types.UID]objectID{}, index[types.UID, objectID]{}},
		blockers: map[types.UID]int{}, gone: map[types.UID]bool{}, unresolved: set[objectID]{},
	}
	c.queue = newQueue(a, c.sync)
	a.everything = append(a.everything, c.observe)
	a.on(definitionKind, func(apiserver.Change) {
		c.queue.add(c.unresolved.sorted()...)
		clear(c.unresolved)
	})
}

func (c *collector) observe(change apiserver.Change) {
	if change.Kind.CRD == nil && change.Kind.Kind == eventKind.Kind {
		return
	}
	old, obj := &unstructured.Unstructured{Object: change.Old}, &unstructured.Unstructured{Object: change.New}
	if !wire.Equal(rawOwners(old), rawOwners(obj)) {
		c.relink(idOf(change.Kind, nameOf(changed(change))), old, obj)
	}
	switch {
	case change.New == nil && c.dependents.exist(old.GetUID()):
		c.gone[old.GetUID()] = true
		c.queue.add(c.dependents.of(old.GetUID())...)
	case deletingWith(obj, metav1.FinalizerDeleteDependents) && !deletingWith(old, metav1.FinalizerDeleteDependents):
		c.queue.add(c.dependents.of(obj.GetUID())...)
		c.queue.add(idOf(change.Kind, nameOf(obj)))
	case deletingWith(obj, metav1.FinalizerOrphanDependents):
		c.queue.add(idOf(change.Kind, nameOf(obj)))
	}
}

func rawOwners(obj *unstructured.Unstructured) any {
	metadata, _ := obj.Object["metadata"].(map[string]any)
	return metadata["ownerReferences"]
}

func deletingWith(obj *unstructured.Unstructured, finalizer string) bool {
	metadata, _ := obj.Object["metadata"].(map[string]any)
	return metadata["deletionTimestamp"] != nil && slices.Contains(obj.GetFinalizers(), finalizer)
}

// relink follows a change of owners. An object whose owners are all there causes no work.
func (c *collector) relink(id objectID, old, obj *unstructured.Unstructured) {
	for _, ref := range old.GetOwnerReferences() {
		c.dependents.remove(ref.UID, id)
		c.countBlocker(ref, -1)
		if state, owner := c.resolve(id, ref); state == ownerWaiting {
			c.queue.add(owner)
		}
	}
	for _, ref := range obj.GetOwnerReferences() {
		c.dependents.add(ref.UID, id)
		c.countBlocker(ref, 1)
		if state, _ := c.resolve(id, ref); state != ownerPresent {
			c.queue.add(id)
		}
	}
	for _, ref := range old.GetOwnerReferences() {
		if !c.dependents.exist(ref.UID) {
			delete(c.gone, ref.UID)
		}
	}
}

func (c *collector) countBlocker(ref metav1.OwnerReference, by int) {
	if ref.BlockOwnerDeletion != nil && *ref.BlockOwnerDeletion {
		if c.blockers[ref.UID] += by; c.blockers[ref.UID] <= 0 {
			delete(c.blockers, ref.UID)
		}
	}
}

// resolve looks for an owner only in its dependent's namespace, so one in
// another counts as absent.
func (c *collector) resolve(dependent objectID, ref metav1.OwnerReference) (ownerState, objectID) {
	kind := c.kindOf(ref.APIVersion, ref.Kind)
	switch {
	case kind == nil && c.gone[ref.UID]:
		return ownerAbsent, objectID{}
	case kind == nil, !servedAs(kind, ref.APIVersion), kind.Namespaced && dependent.name.namespace == "":
		return ownerUnknown, objectID{}
	}
	id := idOf(kind, name{name: ref.Name})
	if kind.Namespaced {
		id.name.namespace = dependent.name.namespace
	}
	switch owner := c.get(id); {
	case owner == nil || owner.GetUID() != ref.UID:
		return ownerAbsent, id
	case deletingWith(owner, metav1.FinalizerDeleteDependents):
		return ownerWaiting, id
	}
	return ownerPresent, id
}

// servedAs says whether a kind can be asked for at an API version.
func servedAs(kind *catalog.Kind, apiVersion string) bool {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind.Kind)
	switch {
	case gvk.Version == kind.Version:
		return true
	case kind.CRD != nil:
		return apihelpers.HasServedCRDVersion(kind.CRD, gvk.Version)
	}
	return slices.ContainsFunc(catalog.Builtin(), func(k *catalog.Kind) bool { return k.GroupVersionKind == gvk })
}

// load returns an object and its kind, or nil for both.
func (c *collector) load(id objectID) (*unstructured.Unstructured, *catalog.Kind) {
	if obj := c.get(id); obj != nil {
		if kind := c.kindOf(obj.GetAPIVersion(), obj.GetKind()); kind != nil {
			return obj, kind
		}
	}
	return nil, nil
}

func (c *collector) sync(id objectID) error {
	obj, kind := c.load(id)
	switch {
	case obj == nil:
	case obj.GetDeletionTimestamp() == nil:
		return c.collect(id, kind, obj)
	case deletingWith(obj, metav1.FinalizerOrphanDependents):
		return c.orphanDependents(kind, obj)
	case deletingWith(obj, metav1.FinalizerDeleteDependents) && c.blockers[obj.GetUID()] == 0:
		return c.dropFinalizer(kind, obj, metav1.FinalizerDeleteDependents)
	}
	return nil
}

func (c *collector) orphanDependents(kind *catalog.Kind, owner *unstructured.Unstructured) error {
	id, dependents := idOf(kind, nameOf(owner)), c.dependents.of(owner.GetUID())
	err := c.queue.batch(id, len(dependents), func(i int) error {
		if obj, itsKind := c.load(dependents[i]); obj != nil {
			return c.setMetadata(itsKind, obj, "ownerReferences", ownersWithout(obj, owner.GetUID()))
		}
		return nil
	})
	if err != nil || c.queue.batches[id] > 0 {
		return err
	}
	return c.dropFinalizer(kind, owner, metav1.FinalizerOrphanDependents)
}

// collect deletes an object that has no owner left, and otherwise forgets those that are going.
func (c *collector) collect(id objectID, kind *catalog.Kind, obj *unstructured.Unstructured) error {
	owners := obj.GetOwnerReferences()
	var staying []metav1.OwnerReference
	awaited := false
	for _, ref := range owners {
		switch state, _ := c.resolve(id, ref); state {
		case ownerUnknown:
			c.unresolved[id] = struct{}{}
			return nil
		case ownerPresent:
			staying = append(staying, ref)
		case ownerWaiting:
			awaited = true
		}
	}
	switch {
	case len(staying) == len(owners):
		return nil
	case len(staying) > 0:
		return c.setMetadata(kind, obj, "ownerReferences", staying)
	case !awaited || !c.dependents.exist(obj.GetUID()):
		return c.removeWith(kind, obj, metav1.DeleteOptions{PropagationPolicy: new(ownPolicy(obj))})
	}
	// Objects that own each other would wait for each other for ever.
	if slices.ContainsFunc(c.dependents.of(obj.GetUID()), func(d objectID) bool { return deletingWith(c.get(d), metav1.FinalizerDeleteDependents) }) {
		for i := range owners {
			owners[i].BlockOwnerDeletion = new(false)
		}
		if err := c.setMetadata(kind, obj, "ownerReferences", owners); err != nil {
			return err
		}
	}
	return c.removeWith(kind, obj, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)})
}

// ownPolicy is the policy that an object's finalizers ask for.
func ownPolicy(obj metav1.Object) metav1.DeletionPropagation {
	switch {
	case slices.Contains(obj.GetFinalizers(), metav1.FinalizerOrphanDependents):
		return metav1.DeletePropagationOrphan
	case slices.Contains(obj.GetFinalizers(), metav1.FinalizerDeleteDependents):
		return metav1.DeletePropagationForeground
	}
	return metav1.DeletePropagationBackground
}

// dependents holds what each owner owns. Many owners have a single dependent,
// for which a set would take ten times the room.
type dependents struct {
	first map[types.UID]objectID
	rest  index[types.UID, objectID]
}

func (d dependents) add(owner types.UID, id objectID) {
	switch first, has := d.first[owner]; {
	case !d.exist(owner):
		d.first[owner] = id
	case !has || first != id:
		d.rest.add(owner, id)
	}
}

func (d dependents) remove(owner types.UID, id objectID) {
	if d.first[owner] == id {
		delete(d.first, owner)
	}
	d.rest.remove(owner, id)
}

func (d dependents) exist(owner types.UID) bool {
	_, has := d.first[owner]
	return has || len(d.rest[owner]) > 0
}

// of returns an owner's dependents, in order.
func (d dependents) of(owner types.UID) []objectID {
	all := d.rest[owner].sorted()
	if first, has := d.first[owner]; has {
		at, _ := slices.BinarySearchFunc(all, first, objectID.compare)
		all = slices.Insert(all, at, first)
	}
	return all
}
