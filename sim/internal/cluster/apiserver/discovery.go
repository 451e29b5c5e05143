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

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// Version is the release of kube-apiserver that the conformance suite holds this server to.
var Version = version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.3", Platform: "linux/amd64", Compiler: "gc"}

const aggregatedDiscovery = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

// unmodelledKinds are in most clusters. Discovery lists them so that a client
// gets as far as asking for one, and is refused by name.
var unmodelledKinds = []*catalog.Kind{
	{GroupVersionKind: schema.FromAPIVersionAndKind("v1", "ComponentStatus"), Resource: "componentstatuses", Singular: "componentstatus", ShortNames: []string{"cs"}},
	{GroupVersionKind: schema.FromAPIVersionAndKind("apiregistration.k8s.io/v1", "APIService"), Resource: "apiservices", Singular: "apiservice"},
	{GroupVersionKind: schema.FromAPIVersionAndKind("metrics.k8s.io/v1beta1", "NodeMetrics"), Resource: "nodes"},
	{GroupVersionKind: schema.FromAPIVersionAndKind("metrics.k8s.io/v1beta1", "PodMetrics"), Resource: "pods", Namespaced: true},
}

// unserved is the error for a resource that has no form.
func (c *call) unserved() error {
	gr := c.Resource.GroupResource()
	if strings.HasSuffix(gr.Group, "metrics.k8s.io") {
		return unmodelled("the aggregated API %s", gr.Group)
	}
	if slices.ContainsFunc(unmodelledKinds, func(k *catalog.Kind) bool { return k.GroupResource() == gr }) {
		return unmodelled("the resource %s", gr)
	}
	return noSuchPath(c.Resource.GroupVersion())
}

// discover serves the paths that name no resource.
func (c *call) discover() (*Response, error) {
	parts := strings.Split(strings.Trim(c.Path, "/"), "/")
	switch {
	case c.Verb != "get":
	case parts[0] == "version":
		return jsonResponse(http.StatusOK, Version), nil
	case len(parts) == 1 && (parts[0] == "healthz" || parts[0] == "livez" || parts[0] == "readyz"):
		return &Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/plain; charset=utf-8"}}, Body: []byte("ok")}, nil
	case parts[0] == "api":
		return c.describe(c.groups()[:1], true, append([]string{""}, parts[1:]...))
	case parts[0] == "apis":
		return c.describe(c.groups()[1:], false, parts[1:])
	}
	return nil, unmodelled("%s %s", strings.ToUpper(c.Verb), c.Path)
}

// describe answers with all the groups, or with the one group or version that the path names.
func (c *call) describe(groups []discoveryv2.APIGroupDiscovery, core bool, path []string) (*Response, error) {
	root := len(path) == 0 || core && len(path) == 1
	switch {
	case root && strings.Contains(c.Header.Get("Accept"), aggregatedDiscovery):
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

// groups describes all that is served: the core group first, and built-in groups before those of CRDs.
func (s *Server) groups() []discoveryv2.APIGroupDiscovery {
	resources := map[string]map[string][]discoveryv2.APIResourceDiscovery{}
	rank := map[string]int{}
	add := func(kind *catalog.Kind, described discoveryv2.APIResourceDiscovery) {
		if resources[kind.Group] == nil {
			resources[kind.Group] = map[string][]discoveryv2.APIResourceDiscovery{}
		}
		if kind.CRD != nil {
			rank[kind.Group] = 1
		}
		resources[kind.Group][kind.Version] = append(resources[kind.Group][kind.Version], described)
	}
	for _, family := range s.families() {
		for _, f := range family.served {
			add(f.Kind, f.describe())
		}
	}
	for _, kind := range unmodelledKinds {
		add(kind, describeKind(kind, "get", "list"))
	}
	var groups []discoveryv2.APIGroupDiscovery
	for _, name := range slices.SortedFunc(maps.Keys(resources), func(a, b string) int { return cmp.Or(rank[a]-rank[b], cmp.Compare(a, b)) }) {
		group := discoveryv2.APIGroupDiscovery{ObjectMeta: metav1.ObjectMeta{Name: name}}
		for _, v := range slices.SortedFunc(maps.Keys(resources[name]), func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) }) {
			group.Versions = append(group.Versions, discoveryv2.APIVersionDiscovery{Version: v, Resources: resources[name][v], Freshness: discoveryv2.DiscoveryFreshnessCurrent})
		}
		groups = append(groups, group)
	}
	return groups
}
