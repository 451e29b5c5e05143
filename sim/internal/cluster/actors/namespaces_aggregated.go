package actors

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// discoverAggregated returns the namespaced resources of aggregated APIs that can be emptied. While one of
// those APIs cannot be discovered, it notes that in left: nobody can tell then whether a namespace is empty.
func (s *namespaceController) discoverAggregated(left *remains) map[schema.GroupVersionResource]metav1.Verbs {
	var versions []schema.GroupVersion
	for _, service := range s.cluster.List(apiServiceKind.GroupResource(), "") {
		if _, remote, _ := unstructured.NestedFieldNoCopy(service, "spec", "service"); remote {
			version, group, _ := strings.Cut((&unstructured.Unstructured{Object: service}).GetName(), ".")
			versions = append(versions, schema.GroupVersion{Group: group, Version: version})
		}
	}
	if len(versions) == 0 {
		return nil
	}
	var groups discoveryv2.APIGroupDiscoveryList
	response := s.cluster.Serve(s.name, &apiserver.Request{User: apiserver.Admin, Verb: "get", Path: "/apis", Header: http.Header{"Accept": {discovery.AcceptV2}}})
	if left.undiscovered = cmp.Or(response.Err, json.Unmarshal(response.Body, &groups)); left.undiscovered != nil {
		return nil
	}
	_, lists, failed := discovery.SplitGroupsAndResources(groups)
	if len(failed) > 0 {
		left.undiscovered = fmt.Errorf("Discovery failed for some groups, %d failing: %w", len(failed), &discovery.ErrGroupDiscoveryFailed{Groups: failed}) //nolint:staticcheck // the real controller's words
	}
	found := map[schema.GroupVersionResource]metav1.Verbs{}
	for _, gv := range versions {
		for _, r := range ptr.Deref(lists[gv], metav1.APIResourceList{}).APIResources {
			if r.Namespaced && !strings.Contains(r.Name, "/") && slices.Contains(r.Verbs, "delete") && slices.Contains(r.Verbs, "list") {
				found[gv.WithResource(r.Name)] = r.Verbs
			}
		}
	}
	return found
}

// sweepAggregated deletes what other API servers hold in a namespace.
func (s *namespaceController) sweepAggregated(resources map[schema.GroupVersionResource]metav1.Verbs, namespace string, left *remains) {
	for _, gvr := range slices.SortedFunc(maps.Keys(resources), func(a, b schema.GroupVersionResource) int { return cmp.Compare(a.String(), b.String()) }) {
		items, err := s.empty(gvr, namespace, slices.Contains(resources[gvr], "deletecollection"))
		if err != nil {
			left.failures = append(left.failures, err)
		}
		for _, item := range items {
			left.add(gvr.GroupResource(), &item)
			left.unwatched = true
		}
	}
}

// empty deletes the objects of one resource, and returns those that are still there.
func (s *namespaceController) empty(gvr schema.GroupVersionResource, namespace string, atOnce bool) ([]metav1.PartialObjectMetadata, error) {
	var list metav1.PartialObjectMetadataList
	send := func(verb, name string) error {
		response := s.cluster.Serve(s.name, &apiserver.Request{
			User: apiserver.Admin, Verb: verb, Resource: gvr, Namespace: namespace, Name: name,
			Header: http.Header{"Accept": {runtime.ContentTypeJSON}, "User-Agent": {s.userAgent()}},
		})
		if response.Err == nil && verb == "list" {
			list.Items = nil
			return json.Unmarshal(response.Body, &list)
		} else if apierrors.IsMethodNotSupported(response.Err) {
			return nil
		}
		return unlessGone(response.Err)
	}
	var err error
	if atOnce {
		err = send("deletecollection", "")
	} else {
		err = send("list", "")
		for _, item := range list.Items {
			err = cmp.Or(err, send("delete", item.Name))
		}
	}
	if err == nil {
		err = send("list", "")
	}
	return list.Items, err
}
