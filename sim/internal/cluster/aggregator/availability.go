package aggregator

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/user"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration/v1/helper"
	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/outbound"
)

// The times of a real server's checks. One that fails is tried again sooner, and then ever later.
const (
	checkPeriod  = 30 * time.Second
	checkTimeout = 5 * time.Second
	firstRecheck = 5 * time.Millisecond
)

var (
	apiServices = registrationv1.Resource("apiservices")
	checkingAs  = apiserver.User{Name: "system:kube-aggregator", Groups: []string{user.SystemPrivilegedGroup}}
)

// followed is the state of one APIService's checks.
type followed struct {
	service registrationv1.ServiceReference
	// round counts the checks that were scheduled. Only the latest takes place, and has a say.
	round    int
	failures int
	// endpoints is what the last check found of the Service, which need not be made again while that stands.
	endpoints string
	// looking says that a task is due to compare endpoints with the store.
	looking bool
}

// Observe takes every change to the store. It only reads, and schedules tasks.
func (a *Aggregator) Observe(change apiserver.Change) {
	gr := change.Kind.GroupResource()
	if gr != apiServices && len(a.followed) == 0 {
		return
	}
	obj := &unstructured.Unstructured{Object: change.New}
	if change.New == nil {
		obj.Object = change.Old
	}
	switch gr {
	case apiServices:
		a.follow(obj.GetName(), apiserver.Typed[registrationv1.APIService](change.Old), apiserver.Typed[registrationv1.APIService](change.New))
	case corev1.Resource("services"), corev1.Resource("pods"), discoveryv1.Resource("endpointslices"):
		for _, name := range slices.Sorted(maps.Keys(a.followed)) {
			if f := a.followed[name]; f.service.Namespace == obj.GetNamespace() && !f.looking {
				f.looking = true
				a.Kernel.After(0, func() { a.lookAgain(name, f) })
			}
		}
	}
}

func (a *Aggregator) follow(name string, old, service *registrationv1.APIService) {
	switch {
	case service == nil || service.Spec.Service == nil:
		if delete(a.followed, name); service != nil {
			a.Kernel.After(0, func() { a.setCondition(name, helper.NewLocalAvailableAPIServiceCondition()) })
		}
	case a.followed[name] == nil || !equality.Semantic.DeepEqual(old.Spec, service.Spec):
		if a.followed == nil {
			a.followed = map[string]*followed{}
		}
		a.followed[name] = &followed{service: *service.Spec.Service}
		a.checkAfter(0, name)
	case !a.writing && !equality.Semantic.DeepEqual(old.Status, service.Status):
		a.checkAfter(0, name)
	}
}

func (a *Aggregator) lookAgain(name string, f *followed) {
	f.looking = false
	if _, _, state := a.endpoints(f.service); a.followed[name] == f && state != f.endpoints {
		a.checkAfter(0, name)
	}
}

func (a *Aggregator) checkAfter(wait time.Duration, name string) {
	f := a.followed[name]
	f.round++
	round := f.round
	current := func() bool { return a.followed[name] == f && f.round == round }
	a.Kernel.After(wait, func() {
		if !current() {
			return
		}
		condition := registrationv1.APIServiceCondition{Type: registrationv1.Available, Status: registrationv1.ConditionFalse, LastTransitionTime: metav1.Now()}
		if condition.Reason, condition.Message, f.endpoints = a.endpoints(f.service); condition.Reason != "" {
			a.setCondition(name, condition)
			return
		}
		found, err := a.ask(apiserver.Typed[registrationv1.APIService](a.Server.Get(apiServices, "", name)))
		if current() {
			a.conclude(name, condition, found, err)
		}
	})
}

// conclude publishes what a server has answered, and schedules the next check.
func (a *Aggregator) conclude(name string, condition registrationv1.APIServiceCondition, found apiserver.Discovered, err error) {
	f, next := a.followed[name], checkPeriod
	if err != nil {
		condition.Reason, condition.Message = "FailedDiscoveryCheck", err.Error()
		next = min(firstRecheck<<min(f.failures, 20), checkPeriod)
		f.failures++
	} else {
		condition.Status, condition.Reason, condition.Message = registrationv1.ConditionTrue, "Passed", "all checks passed"
		f.failures = 0
	}
	// Containers that are only pretended cannot fail by themselves.
	if err != nil || found != (apiserver.Discovered{}) {
		a.checkAfter(next, name)
	}
	a.Server.SetDiscovered(name, found)
	a.setCondition(name, condition)
}

// endpoints gives the reason and message of a Service that leads nowhere, and a text that changes whenever where it leads does.
func (a *Aggregator) endpoints(ref registrationv1.ServiceReference) (reason, message, state string) {
	named := fmt.Sprintf("service/%s in %q", ref.Name, ref.Namespace)
	service := apiserver.Typed[corev1.Service](a.Server.Get(corev1.Resource("services"), ref.Namespace, ref.Name))
	if service == nil {
		return "ServiceNotFound", named + " is not present", "absent"
	}
	ready, listed := a.readyEndpoints(service)
	port := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == *ref.Port })
	switch {
	case service.Spec.Type != corev1.ServiceTypeClusterIP:
		if listed && len(ready) == 0 { // a real server finds that out only by trying
			reason, message = "FailedDiscoveryCheck", fmt.Sprintf("no endpoints available for service %q", ref.Name)
		}
	case port < 0:
		reason, message = "ServicePortError", fmt.Sprintf("%s is not listening on port %d", named, *ref.Port)
	case len(ready) > 0 || !listed && a.model(ref) != nil:
	case !listed:
		reason, message = "EndpointsNotFound", "cannot find endpointslices for "+named
	default:
		reason, message = "MissingEndpoints", fmt.Sprintf("endpointslices for %s have no addresses with port name %q", named, service.Spec.Ports[port].Name)
	}
	return reason, message, fmt.Sprint(service.ResourceVersion, listed, ready)
}

// readyEndpoints names a Service's ready pods or, if it has no selector, the ready addresses of its EndpointSlices.
// listed is false if it has neither a selector nor a slice.
func (a *Aggregator) readyEndpoints(service *corev1.Service) (ready []string, listed bool) {
	labelled := func(obj apiserver.Object, wanted labels.Set) bool {
		return labels.SelectorFromValidatedSet(wanted).Matches(labels.Set((&unstructured.Unstructured{Object: obj}).GetLabels()))
	}
	if len(service.Spec.Selector) > 0 {
		for _, stored := range a.Server.List(corev1.Resource("pods"), service.Namespace) {
			if !labelled(stored, service.Spec.Selector) {
				continue
			}
			if pod := apiserver.Typed[corev1.Pod](stored); serving(pod) || service.Spec.PublishNotReadyAddresses && pod.Status.PodIP != "" {
				ready = append(ready, pod.Name)
			}
		}
		return ready, true
	}
	for _, stored := range a.Server.List(discoveryv1.Resource("endpointslices"), service.Namespace) {
		if !labelled(stored, labels.Set{discoveryv1.LabelServiceName: service.Name}) {
			continue
		}
		listed = true
		for _, endpoint := range apiserver.Typed[discoveryv1.EndpointSlice](stored).Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) {
				ready = append(ready, endpoint.Addresses...)
			}
		}
	}
	return ready, listed
}

func serving(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// ask gets a server's resources. The error says why the APIService is not available. A real server's
// check verifies no certificate, so one that is not trusted leaves it available, and of no use.
func (a *Aggregator) ask(service *registrationv1.APIService) (found apiserver.Discovered, _ error) {
	request := &apiserver.Request{Verb: "get", Path: "/apis/" + service.Spec.Group + "/" + service.Spec.Version, Header: http.Header{"Accept": {runtime.ContentTypeJSON}}}
	get := func() (*apiserver.Response, error) {
		ctx, cancel := context.WithTimeout(context.Background(), checkTimeout)
		defer cancel()
		return a.send(ctx, a.peer(&a.checker, true), service, checkingAs, request)
	}
	response, err := get()
	if errors.Is(err, errUnserved) {
		return found, nil
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) || errors.Is(err, outbound.ErrBadRoots) {
		found.Failure, service.Spec.InsecureSkipTLSVerify, service.Spec.CABundle = err, true, nil
		response, err = get()
	}
	address := "https://" + hostOf(*service.Spec.Service) + request.Path
	if err == nil && (response.Status < http.StatusOK || response.Status >= http.StatusMultipleChoices) {
		err = fmt.Errorf("bad status from %s: %d", address, response.Status)
	}
	if err != nil {
		return found, fmt.Errorf("failing or missing response from %s: %w", address, err)
	}
	if found.Failure == nil {
		found.Resources = &metav1.APIResourceList{}
		found.Failure = json.Unmarshal(response.Body, found.Resources)
	}
	return found, nil
}

func (a *Aggregator) setCondition(name string, condition registrationv1.APIServiceCondition) {
	stored := apiserver.Typed[registrationv1.APIService](a.Server.Get(apiServices, "", name))
	if stored == nil {
		return
	}
	next := stored.DeepCopy()
	if helper.SetAPIServiceCondition(next, condition); equality.Semantic.DeepEqual(next.Status, stored.Status) {
		return
	}
	body, _ := json.Marshal(next) // an API type always encodes
	a.writing = true
	err := a.Write(&apiserver.Request{
		User: apiserver.Admin, Verb: "update", Resource: registrationv1.SchemeGroupVersion.WithResource(apiServices.Resource), Name: name, Subresource: "status",
		Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}, "User-Agent": {Actor}}, Body: body,
	})
	if a.writing = false; err != nil && a.followed[name] != nil {
		a.checkAfter(checkPeriod, name)
	}
}
