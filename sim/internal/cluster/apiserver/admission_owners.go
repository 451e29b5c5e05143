package apiserver

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

// checkOwners is the OwnerReferencesPermissionEnforcement plugin. To change an
// object's owners is to be able to delete it, and to block an owner's deletion
// is to hold a finalizer on it.
func (c *call) checkOwners(obj, old object) error {
	var before []metav1.OwnerReference
	if old != nil {
		before = old.GetOwnerReferences()
	}
	owners := obj.GetOwnerReferences()
	if c.user.privileged() && c.options.Deny == nil || len(owners)+len(before) == 0 || reflect.DeepEqual(owners, before) {
		return nil
	}
	if old != nil {
		if ok, reason := c.allows(c.user, &Request{Verb: "delete", Resource: c.Resource, Subresource: c.Subresource, Namespace: c.Namespace, Name: c.Name}); !ok {
			return errors.New("cannot set an ownerRef on a resource you can't delete: " + reason + ", <nil>")
		}
	}
	blocks := func(owner metav1.OwnerReference) bool { return ptr.Deref(owner.BlockOwnerDeletion, false) }
	for _, owner := range owners {
		if !blocks(owner) || slices.ContainsFunc(before, func(had metav1.OwnerReference) bool { return had.UID == owner.UID && blocks(had) }) {
			continue
		}
		gvk := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
		f := c.formOfKind(gvk)
		if f == nil && c.user.privileged() {
			continue
		} else if f == nil {
			return fmt.Errorf("cannot set blockOwnerDeletion in this case because cannot find RESTMapping for APIVersion %s Kind %s: no matches for kind %[2]q in version %[1]q", owner.APIVersion, owner.Kind)
		}
		asked := &Request{Verb: "update", Resource: f.resource(), Subresource: "finalizers", Name: owner.Name}
		if f.Namespaced {
			asked.Namespace = c.Namespace
		}
		if ok, reason := c.allows(c.user, asked); !ok {
			return errors.New("cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on: " + reason + ", <nil>")
		}
	}
	return nil
}

func (s *Server) formOfKind(gvk schema.GroupVersionKind) *form {
	for _, f := range s.families() {
		if served := f.version(gvk.GroupVersion()); served != nil && served.Kind.Kind == gvk.Kind {
			return served
		}
	}
	return nil
}
