package actors

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// omission follows objects that a real cluster makes and no actor does. A controller
// that looked for them and never had them has not been tested. Nothing is known
// until the end, because the scenario may still make them.
type omission struct {
	// what has a place for the name of an object that they are made for.
	what string
	// read says that the controller has looked for them.
	read bool
	// owed holds the objects that they would be made for, and supplied those that got them.
	owed, supplied set[name]
}

// startOmissions goes with the kubelet: without it a cluster is bare on purpose, and nobody expects the rest of one.
func startOmissions(a *actor) {
	track := func(what string, kinds ...schema.GroupResource) *omission {
		o := &omission{what: what, owed: set[name]{}, supplied: set[name]{}}
		for _, kind := range kinds {
			a.omissionOf[kind] = o
		}
		a.omissions = append(a.omissions, o)
		return o
	}
	onCreate := func(kind *catalog.Kind, observe func(*unstructured.Unstructured)) {
		a.on(kind, func(change apiserver.Change) {
			if change.Old == nil {
				observe(changed(change))
			}
		})
	}
	legacy := track("the Endpoints of the Service %s", endpointsKind.GroupResource())
	slices := track("the EndpointSlices of the Service %s", sliceKind.GroupResource())
	events := track("the Events about pods, such as %s", eventKind.GroupResource(), schema.GroupResource{Group: "events.k8s.io", Resource: "events"})
	onCreate(serviceKind, func(service *unstructured.Unstructured) {
		if a.endpoints == nil || podSelector(apiserver.Typed[corev1.Service](service.Object)) == nil {
			return
		}
		// The actor leaves these to the scenario, which may never come to apply them.
		if !a.endpoints.makes(endpointsKind, nameOf(service)) {
			legacy.owed[nameOf(service)] = struct{}{}
		}
		if !a.endpoints.makes(sliceKind, nameOf(service)) {
			slices.owed[nameOf(service)] = struct{}{}
		}
	})
	onCreate(endpointsKind, func(e *unstructured.Unstructured) { legacy.supplied[nameOf(e)] = struct{}{} })
	onCreate(sliceKind, func(slice *unstructured.Unstructured) {
		slices.supplied[name{slice.GetNamespace(), slice.GetLabels()[discoveryv1.LabelServiceName]}] = struct{}{}
	})
	// One Event about any pod shows that the scenario plays this part.
	onCreate(podKind, func(pod *unstructured.Unstructured) {
		if len(events.owed) == 0 {
			events.owed[nameOf(pod)] = struct{}{}
		}
	})
	onCreate(eventKind, func(event *unstructured.Unstructured) {
		if kind, _, _ := unstructured.NestedString(event.Object, "involvedObject", "kind"); kind == podKind.Kind {
			events.supplied = events.owed
		}
	})
}

// NoteRequest takes each request of the controller under test.
func (a *Actors) NoteRequest(r *apiserver.Request) {
	if o := a.omissionOf[r.Resource.GroupResource()]; o != nil && (r.Verb == "get" || r.Verb == "list" || r.Verb == "watch") {
		o.read = true
	}
}

// Omitted names what the controller has looked for, a real cluster would have made, and nobody has. It is "" if there is nothing.
func (a *Actors) Omitted() string {
	for _, o := range a.omissions {
		for _, n := range o.owed.sorted() {
			if _, supplied := o.supplied[n]; o.read && !supplied {
				return fmt.Sprintf(o.what, n) + ": the controller reads that kind, and no actor makes them (apply them in a step or a reaction)"
			}
		}
	}
	return ""
}
