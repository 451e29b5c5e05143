package apiserver

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration/v1/helper"
)

var apiServices = registrationv1.Resource("apiservices")

// Proxy passes a user's request on to the server that an APIService names. It may block, and
// other requests may be served meanwhile.
type Proxy func(ctx context.Context, to *registrationv1.APIService, from User, r *Request) *Response

// Discovered is what the server behind an APIService last answered when it was asked for its
// resources. With neither field set, nothing stands behind the APIService that could be asked.
type Discovered struct {
	Resources *metav1.APIResourceList
	// Failure is why the server could not be asked, such as a certificate that is not trusted.
	Failure error
}

// SetDiscovered tells the server what to say in discovery of an APIService. Discovery is
// answered at once, so it cannot wait for the other server.
func (s *Server) SetDiscovered(name string, found Discovered) {
	s.serving.Lock()
	defer s.serving.Unlock()
	s.store.discovered[name] = found
}

// aggregatedBy returns the APIService that hands a version to another server, or nil.
func (s *store) aggregatedBy(gv schema.GroupVersion) *registrationv1.APIService {
	if s.collections[apiServices] == nil {
		return nil
	}
	if e := s.get(apiServices, "", gv.Version+"."+gv.Group); e != nil && e.object().(*registrationv1.APIService).Spec.Service != nil {
		return e.object().(*registrationv1.APIService)
	}
	return nil
}

func available(service *registrationv1.APIService) bool {
	return helper.IsAPIServiceConditionTrue(service, registrationv1.Available)
}

// Unavailable is the answer in the name of an aggregated API that has no server at present.
func Unavailable() *Response {
	return &Response{
		Status: http.StatusServiceUnavailable, Header: http.Header{"Content-Type": {"text/plain; charset=utf-8"}}, Body: []byte("service unavailable\n"),
		Err: apierrors.NewGenericServerResponse(http.StatusServiceUnavailable, "", schema.GroupResource{}, "", "", 0, false),
	}
}

// Unreachable is the answer when the connection to an aggregated API's server fails.
func Unreachable(err error) *Response {
	return failure(apierrors.NewServiceUnavailable("error trying to reach service: " + err.Error()))
}

// Unserved is the answer when a real cluster would have a server behind an APIService, and the run has none.
func Unserved(service *registrationv1.APIService) *Response {
	to := service.Spec.Service
	return failure(unmodelled("the aggregated API %s/%s, which nothing serves; run its server as a program, or list %s.%s.svc among the `hosts` of a service",
		service.Spec.Group, service.Spec.Version, to.Name, to.Namespace))
}

// forward serves a request that has been authorized, and whose admission is the other server's business.
func forward(p *pipeline, to *registrationv1.APIService) *Response {
	s := p.server
	switch {
	case !available(to):
		return Unavailable()
	case s.options.Proxy == nil:
		return Unserved(to)
	}
	s.serving.Unlock()
	defer s.serving.Lock()
	return s.options.Proxy(p.ctx, to, p.user, p.Request)
}

// discoverAggregated answers for the one version that an APIService registers.
func discoverAggregated(s *store, service *registrationv1.APIService) *Response {
	switch found := s.discovered[service.Name]; {
	case !available(service):
		return Unavailable()
	case found.Failure != nil:
		return Unreachable(found.Failure)
	case found.Resources == nil:
		return Unserved(service)
	default:
		return jsonResponse(http.StatusOK, found.Resources)
	}
}

// describeAggregated returns an APIService's version for the discovery of all groups. unknown is
// what to list while nothing can be asked, so that a client gets as far as being refused by name.
func describeAggregated(s *store, service *registrationv1.APIService, unknown []discoveryv2.APIResourceDiscovery) discoveryv2.APIVersionDiscovery {
	described := discoveryv2.APIVersionDiscovery{Version: service.Spec.Version, Freshness: discoveryv2.DiscoveryFreshnessCurrent}
	switch found := s.discovered[service.Name]; {
	case !available(service) || found.Failure != nil:
		described.Freshness = discoveryv2.DiscoveryFreshnessStale
	case found.Resources == nil:
		described.Resources = unknown
	default:
		described.Resources = nested(service.Spec, found.Resources.APIResources)
	}
	return described
}

// nested puts each subresource of a version's own list under its resource.
func nested(spec registrationv1.APIServiceSpec, flat []metav1.APIResource) (resources []discoveryv2.APIResourceDiscovery) {
	for _, r := range flat {
		name, sub, _ := strings.Cut(r.Name, "/")
		i := slices.IndexFunc(resources, func(known discoveryv2.APIResourceDiscovery) bool { return known.Resource == name })
		if i < 0 {
			i, resources = len(resources), append(resources, discoveryv2.APIResourceDiscovery{Resource: name, Scope: discoveryv2.ScopeCluster, ResponseKind: &metav1.GroupVersionKind{}})
		}
		to, kind := &resources[i], &metav1.GroupVersionKind{Group: cmp.Or(r.Group, spec.Group), Version: cmp.Or(r.Version, spec.Version), Kind: r.Kind}
		if r.Namespaced {
			to.Scope = discoveryv2.ScopeNamespace
		}
		if sub != "" {
			to.Subresources = append(to.Subresources, discoveryv2.APISubresourceDiscovery{Subresource: sub, ResponseKind: kind, Verbs: r.Verbs})
		} else {
			to.ResponseKind, to.SingularResource, to.Verbs, to.ShortNames, to.Categories = kind, r.SingularName, r.Verbs, r.ShortNames, r.Categories
		}
	}
	return resources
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
