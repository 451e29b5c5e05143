package apiserver

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
)

// An APIService is stored, so that an install that has one works. No request is
// passed on to the server that it names.

var apiServices = registrationv1.Resource("apiservices")

// aggregated returns the versions that APIServices hand to other servers.
func aggregated(s *store) (versions []schema.GroupVersion) {
	for _, e := range s.list(apiServices, "") {
		if spec := e.object().(*registrationv1.APIService).Spec; spec.Service != nil {
			versions = append(versions, schema.GroupVersion{Group: spec.Group, Version: spec.Version})
		}
	}
	return versions
}

// checkNotAggregated refuses a request that a real server would pass on.
func checkNotAggregated(s *store, gv schema.GroupVersion) error {
	if s.collections[apiServices] == nil {
		return nil
	}
	if e := s.get(apiServices, "", gv.Version+"."+gv.Group); e != nil && e.object().(*registrationv1.APIService).Spec.Service != nil {
		return unmodelled("the aggregated API %s", gv)
	}
	return nil
}

// checkNotLocal refuses a request for an APIService that a real server makes for a version that it serves itself.
func checkNotLocal(s *store, r *Request) error {
	if r.Resource.GroupResource() != apiServices || r.Name == "" || s.get(apiServices, "", r.Name) != nil {
		return nil
	}
	version, group, _ := strings.Cut(r.Name, ".")
	gv := schema.GroupVersion{Group: group, Version: version}
	if slices.ContainsFunc(s.resourceTypes(), func(rt *resourceType) bool { return rt.version(gv) != nil }) {
		return unmodelled("the API server's own APIService %s", r.Name)
	}
	return nil
}
