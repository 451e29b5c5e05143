package actors

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

func controlledBy(kind *catalog.Kind, owner metav1.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, kind.GroupVersionKind)}
}

func ownersWithout(obj metav1.Object, owner types.UID) []metav1.OwnerReference {
	return filter(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID != owner })
}

// controllerOf returns the name of obj's controller, if that is of the kind.
func controllerOf(obj metav1.Object, kind *catalog.Kind) (name, bool) {
	ref := metav1.GetControllerOfNoCopy(obj)
	if ref == nil || ref.Kind != kind.Kind || ref.APIVersion != kind.GroupVersion().String() {
		return name{}, false
	}
	return name{obj.GetNamespace(), ref.Name}, true
}

// followOwners syncs an owner when it changes, when one of its children does,
// and when there is an orphan that its selector picks.
func followOwners[O, C object](q *queue[name], owners *store[O], children *store[C], selectorOf func(O) *metav1.LabelSelector) {
	follow(q, owners)
	adopters := selectorsOf(owners, selectorOf)
	children.watch(func(old, current C) {
		var none C
		for _, child := range []C{old, current} {
			if child == none {
				continue
			}
			if owner, ok := controllerOf(child, owners.kind); ok {
				q.add(owner)
			} else if metav1.GetControllerOfNoCopy(child) == nil {
				q.add(adopters.picking(child)...)
			}
		}
	})
}

// claim returns an owner's children, after it has adopted the orphans that its
// selector picks, and released the children that it picks no more.
func claim[C object](a *actor, kind *catalog.Kind, owner metav1.Object, selector *metav1.LabelSelector, children *store[C]) ([]C, error) {
	if owner.GetDeletionTimestamp() != nil {
		return children.controlledBy(owner), nil
	}
	picks := compile(selector)
	for _, child := range children.controlledBy(owner) {
		if !picks.Matches(labels.Set(child.GetLabels())) {
			if err := a.setMetadata(children.kind, child, "ownerReferences", ownersWithout(child, owner.GetUID())); err != nil {
				return nil, err
			}
		}
	}
	for _, child := range children.selected(owner.GetNamespace(), selector) {
		if metav1.GetControllerOfNoCopy(child) == nil && child.GetDeletionTimestamp() == nil {
			owners := slices.Concat(ownersWithout(child, owner.GetUID()), controlledBy(kind, owner))
			if err := a.setMetadata(children.kind, child, "ownerReferences", owners); err != nil {
				return nil, err
			}
		}
	}
	return children.controlledBy(owner), nil
}
