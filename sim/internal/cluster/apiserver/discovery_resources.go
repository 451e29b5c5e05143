package apiserver

import (
	"maps"
	"slices"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

func describeKind(kind *catalog.Kind, verbs ...string) discoveryv2.APIResourceDiscovery {
	described := discoveryv2.APIResourceDiscovery{
		Resource: kind.Resource, SingularResource: kind.Singular, ShortNames: kind.ShortNames,
		ResponseKind: ptr.To(metav1.GroupVersionKind(kind.GroupVersionKind)), Scope: discoveryv2.ScopeCluster, Verbs: verbs,
	}
	if kind.Namespaced {
		described.Scope = discoveryv2.ScopeNamespace
	}
	if kind.CRD != nil {
		described.Categories = kind.CRD.Spec.Names.Categories
	}
	return described
}

func (f *form) describe() discoveryv2.APIResourceDiscovery {
	described := describeKind(f.Kind, "create", "delete", "deletecollection", "get", "list", "patch", "update", "watch")
	if f.CreateOnly {
		described.Verbs = described.Verbs[:1]
	} else if f.rules.NoDeleteCollection {
		described.Verbs = slices.Delete(described.Verbs, 2, 3)
	}
	for _, sub := range f.subresources() {
		body, verbs := f, slices.Sorted(maps.Keys(sub.verbs))
		if sub.body != nil {
			body = sub.body()
		}
		if len(verbs) == 0 {
			verbs = []string{"get"}
		}
		described.Subresources = append(described.Subresources, discoveryv2.APISubresourceDiscovery{
			Subresource: sub.name, ResponseKind: ptr.To(metav1.GroupVersionKind(body.GroupVersionKind)), Verbs: verbs,
		})
	}
	return described
}

func legacyGroup(group discoveryv2.APIGroupDiscovery) metav1.APIGroup {
	legacy := metav1.APIGroup{Name: group.Name}
	for _, v := range group.Versions {
		legacy.Versions = append(legacy.Versions, metav1.GroupVersionForDiscovery{GroupVersion: group.Name + "/" + v.Version, Version: v.Version})
	}
	legacy.PreferredVersion = legacy.Versions[0]
	return legacy
}

func legacyResources(group string, v discoveryv2.APIVersionDiscovery) *metav1.APIResourceList {
	list := &metav1.APIResourceList{
		TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
		GroupVersion: schema.GroupVersion{Group: group, Version: v.Version}.String(),
	}
	for _, r := range v.Resources {
		namespaced := r.Scope == discoveryv2.ScopeNamespace
		list.APIResources = append(list.APIResources, metav1.APIResource{
			Name: r.Resource, SingularName: r.SingularResource, Namespaced: namespaced, Kind: r.ResponseKind.Kind,
			Verbs: r.Verbs, ShortNames: r.ShortNames, Categories: r.Categories,
		})
		for _, sub := range r.Subresources {
			legacy := metav1.APIResource{Name: r.Resource + "/" + sub.Subresource, Namespaced: namespaced, Kind: sub.ResponseKind.Kind, Verbs: sub.Verbs}
			if sub.ResponseKind.Group != group {
				legacy.Group, legacy.Version = sub.ResponseKind.Group, sub.ResponseKind.Version
			}
			list.APIResources = append(list.APIResources, legacy)
		}
	}
	return list
}
