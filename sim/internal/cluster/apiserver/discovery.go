package apiserver

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// Version is the release of kube-apiserver that the conformance suite holds this server to.
var Version = version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.3", Platform: "linux/amd64", Compiler: "gc"}

const aggregatedDiscovery = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

// unmodelledKinds are in most clusters. Discovery lists them so that a client
// gets as far as asking for one, and is refused by name.
var unmodelledKinds = []*catalog.Kind{
	{GroupVersionKind: schema.FromAPIVersionAndKind("v1", "ComponentStatus"), Resource: "componentstatuses", Singular: "componentstatus", ShortNames: []string{"cs"}},
	{GroupVersionKind: schema.FromAPIVersionAndKind("metrics.k8s.io/v1beta1", "NodeMetrics"), Resource: "nodes"},
	{GroupVersionKind: schema.FromAPIVersionAndKind("metrics.k8s.io/v1beta1", "PodMetrics"), Resource: "pods", Namespaced: true},
}

// unserved is the error for a resource that is not served.
func unserved(gvr schema.GroupVersionResource) error {
	gr := gvr.GroupResource()
	if strings.HasSuffix(gr.Group, "metrics.k8s.io") {
		return unmodelled("the aggregated API %s", gr.Group)
	}
	if slices.ContainsFunc(unmodelledKinds, func(k *catalog.Kind) bool { return k.GroupResource() == gr }) {
		return unmodelled("the resource %s", gr)
	}
	return noSuchPath(gvr.GroupVersion())
}

// discover serves the paths that name no resource.
func discover(r *Request, s *store) (*Response, error) {
	parts := strings.Split(strings.Trim(r.Path, "/"), "/")
	switch {
	case r.Verb != "get":
	case r.Path == "/":
		// Cluster API probes a cluster's health here.
		return jsonResponse(http.StatusOK, &metav1.RootPaths{Paths: []string{"/api", "/apis", "/healthz", "/livez", "/readyz", "/version"}}), nil
	case parts[0] == "version":
		return jsonResponse(http.StatusOK, Version), nil
	case len(parts) == 1 && (parts[0] == "healthz" || parts[0] == "livez" || parts[0] == "readyz"):
		return &Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/plain; charset=utf-8"}}, Body: []byte("ok")}, nil
	case parts[0] == "api":
		return describeGroups(r, servedGroups(s)[:1], true, append([]string{""}, parts[1:]...))
	case parts[0] == "apis":
		if len(parts) == 3 {
			if service := s.aggregatedBy(schema.GroupVersion{Group: parts[1], Version: parts[2]}); service != nil {
				return discoverAggregated(s, service), nil
			}
		}
		return describeGroups(r, servedGroups(s)[1:], false, parts[1:])
	}
	return nil, unmodelled("%s %s", strings.ToUpper(r.Verb), r.Path)
}

// describeGroups answers with all the groups, or with the one group or version that the path names.
func describeGroups(r *Request, groups []discoveryv2.APIGroupDiscovery, core bool, path []string) (*Response, error) {
	root := len(path) == 0 || core && len(path) == 1
	switch {
	case root && strings.Contains(r.Header.Get("Accept"), aggregatedDiscovery):
		response := jsonResponse(http.StatusOK, &discoveryv2.APIGroupDiscoveryList{
			TypeMeta: metav1.TypeMeta{APIVersion: discoveryv2.SchemeGroupVersion.String(), Kind: "APIGroupDiscoveryList"}, Items: groups,
		})
		response.Header.Set("Content-Type", aggregatedDiscovery)
		return response, nil
	case root && core:
		return jsonResponse(http.StatusOK, &metav1.APIVersions{TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"}}), nil
	case root:
		list := &metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}}
		for _, group := range groups {
			list.Groups = append(list.Groups, legacyGroup(group))
		}
		return jsonResponse(http.StatusOK, list), nil
	}
	for _, group := range groups {
		if group.Name != path[0] {
			continue
		}
		if len(path) == 1 {
			one := legacyGroup(group)
			one.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroup"}
			return jsonResponse(http.StatusOK, &one), nil
		}
		for _, v := range group.Versions {
			if v.Version == path[1] {
				return jsonResponse(http.StatusOK, legacyResources(group.Name, v)), nil
			}
		}
	}
	if strings.HasSuffix(path[0], "metrics.k8s.io") {
		return nil, unmodelled("the aggregated API %s", path[0])
	}
	return nil, noSuchPath(schema.GroupVersion{Group: path[0]})
}

// servedGroups describes all that is served: the core group first, and built-in groups before the others.
func servedGroups(s *store) []discoveryv2.APIGroupDiscovery {
	versions := map[string]map[string]discoveryv2.APIVersionDiscovery{}
	rank := map[string]int{}
	set := func(group string, added bool, described discoveryv2.APIVersionDiscovery) {
		if versions[group] == nil {
			versions[group] = map[string]discoveryv2.APIVersionDiscovery{}
		}
		if versions[group][described.Version] = described; added {
			rank[group] = 1
		}
	}
	add := func(kind *catalog.Kind, described discoveryv2.APIResourceDiscovery) {
		set(kind.Group, kind.CRD != nil, discoveryv2.APIVersionDiscovery{
			Version: kind.Version, Resources: append(versions[kind.Group][kind.Version].Resources, described), Freshness: discoveryv2.DiscoveryFreshnessCurrent,
		})
	}
	for _, rt := range s.resourceTypes() {
		for _, kv := range rt.served {
			add(kv.Kind, kv.describe())
		}
	}
	for _, kind := range unmodelledKinds {
		add(kind, describeKind(kind, "get", "list"))
	}
	for _, e := range s.list(apiServices, "") {
		if service := e.object().(*registrationv1.APIService); service.Spec.Service != nil {
			group := service.Spec.Group
			set(group, versions[group] == nil, describeAggregated(s, service, versions[group][service.Spec.Version].Resources))
		}
	}
	var groups []discoveryv2.APIGroupDiscovery
	for _, name := range slices.SortedFunc(maps.Keys(versions), func(a, b string) int { return cmp.Or(rank[a]-rank[b], cmp.Compare(a, b)) }) {
		group := discoveryv2.APIGroupDiscovery{ObjectMeta: metav1.ObjectMeta{Name: name}}
		for _, v := range slices.SortedFunc(maps.Keys(versions[name]), func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) }) {
			group.Versions = append(group.Versions, versions[name][v])
		}
		groups = append(groups, group)
	}
	return groups
}

func describeKind(kind *catalog.Kind, verbs ...string) discoveryv2.APIResourceDiscovery {
	described := discoveryv2.APIResourceDiscovery{
		Resource: kind.Resource, SingularResource: kind.Singular, ShortNames: kind.ShortNames,
		ResponseKind: new(metav1.GroupVersionKind(kind.GroupVersionKind)), Scope: discoveryv2.ScopeCluster, Verbs: verbs,
	}
	if kind.Namespaced {
		described.Scope = discoveryv2.ScopeNamespace
	}
	if kind.CRD != nil {
		described.Categories = kind.CRD.Spec.Names.Categories
	}
	return described
}

func (kv *kindVersion) describe() discoveryv2.APIResourceDiscovery {
	described := describeKind(kv.Kind, "create", "delete", "deletecollection", "get", "list", "patch", "update", "watch")
	if kv.CreateOnly {
		described.Verbs = described.Verbs[:1]
	} else if kv.rules.NoDeleteCollection {
		described.Verbs = slices.Delete(described.Verbs, 2, 3)
	}
	for _, sub := range kv.subresources() {
		body, verbs := kv, slices.Sorted(maps.Keys(sub.verbs))
		if sub.body != nil {
			body = sub.body()
		}
		if len(verbs) == 0 {
			verbs = []string{"get"}
		}
		described.Subresources = append(described.Subresources, discoveryv2.APISubresourceDiscovery{
			Subresource: sub.name, ResponseKind: new(metav1.GroupVersionKind(body.GroupVersionKind)), Verbs: verbs,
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
