//nolint:staticcheck // Endpoints is deprecated, and still kept
package actors

import (
	"cmp"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	klabels "k8s.io/apimachinery/pkg/labels"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

const (
	// An Endpoints object holds at most mostAddresses, and a slice of a Service's pods sliceSize.
	mostAddresses = 1000
	sliceSize     = 100
	// largePace is the least time between two writes of an Endpoints object that is larger than a slice.
	largePace = time.Second

	endpointsManagedBy = "endpoints.kubernetes.io/managed-by"
	endpointsManager   = "endpoint-controller"
	sliceManager       = "endpointslice-controller.k8s.io"
	mirrorManager      = "endpointslicemirroring-controller.k8s.io"
)

// Supplied is Endpoints or EndpointSlices that the scenario applies itself. An empty Namespace or Service stands for all.
type Supplied struct{ Kind, Namespace, Service string }

// Leave keeps the actors from making what the scenario applies. It must come before the first Observe.
func (a *Actors) Leave(supplied Supplied) {
	if a.endpoints != nil {
		a.endpoints.supplied = append(a.endpoints.supplied, supplied)
	}
}

// endpointsController plays three of Kubernetes' controllers: those of Endpoints, of EndpointSlices, and of mirroring.
type endpointsController struct {
	*actor
	services                *store[*corev1.Service]
	slices                  *store[*discoveryv1.EndpointSlice]
	sliceQueue, legacyQueue *queue[name]
	supplied                []Supplied
	// own is the slice that this actor is writing, with no name if it is new.
	own objectID
	// stale has the pods that have changed since a Service's slices were last right. For a Service that is absent, all have.
	stale map[name]set[name]
	// deleted holds the Services whose Endpoints have yet to follow them, and paced when a large one may be written again.
	deleted set[name]
	paced   map[name]time.Time
}

func startEndpoints(a *actor) {
	e := &endpointsController{
		actor: a, services: newStore[corev1.Service](a.informers, serviceKind), slices: newStore[discoveryv1.EndpointSlice](a.informers, sliceKind),
		stale: map[name]set[name]{}, deleted: set[name]{}, paced: map[name]time.Time{},
	}
	a.endpoints, e.sliceQueue, e.legacyQueue = e, newQueue(a, e.syncSlices), newQueue(a, e.syncEndpoints)
	e.services.watch(func(old, service *corev1.Service) {
		n := nameOf(cmp.Or(service, old))
		if delete(e.deleted, n); service == nil {
			e.deleted[n] = struct{}{}
		}
		delete(e.stale, n)
		e.sliceQueue.add(n)
		e.legacyQueue.add(n)
	})
	e.followPods(selectorsOf(e.services, podSelector))
	e.slices.watch(func(old, current *discoveryv1.EndpointSlice) {
		for _, slice := range []*discoveryv1.EndpointSlice{old, current} {
			if slice == nil || e.wrote(slice, old == nil) {
				continue
			}
			if by := slice.Labels[discoveryv1.LabelManagedBy]; by == sliceManager || by == mirrorManager {
				n := name{slice.Namespace, slice.Labels[discoveryv1.LabelServiceName]}
				delete(e.stale, n)
				e.sliceQueue.add(n)
			}
		}
	})
	a.on(endpointsKind, func(change apiserver.Change) {
		// As in Kubernetes, what someone else writes into them lasts until the Service or one of its pods changes.
		if n := nameOf(changed(change)); podSelector(e.services.objects[n]) == nil {
			e.sliceQueue.add(n)
		} else if change.New == nil {
			e.legacyQueue.add(n)
		}
	})
}

// podSelector is nil for a Service that follows no pods, or is nil itself.
func podSelector(service *corev1.Service) *metav1.LabelSelector {
	if service == nil || len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName {
		return nil
	}
	return &metav1.LabelSelector{MatchLabels: service.Spec.Selector}
}

// wrote says whether a change of a slice is this actor's own.
func (e *endpointsController) wrote(slice *discoveryv1.EndpointSlice, created bool) bool {
	return e.own == idOf(sliceKind, nameOf(slice)) || created && e.own == idOf(sliceKind, name{namespace: slice.Namespace})
}

func (e *endpointsController) followPods(owners *selectors) {
	touch := func(pod *corev1.Pod) {
		if pod == nil || pod.Status.PodIP == "" {
			return
		}
		for _, n := range owners.picking(pod) {
			if stale := e.stale[n]; stale != nil {
				stale[nameOf(pod)] = struct{}{}
			}
			e.sliceQueue.add(n)
			e.legacyQueue.add(n)
		}
	}
	e.pods.watch(func(old, pod *corev1.Pod) {
		touch(old)
		touch(pod)
	})
	e.nodes.watch(func(old, node *corev1.Node) {
		if zoneLabel(old) != zoneLabel(node) {
			for _, pod := range e.pods.named(e.podsOnNode[cmp.Or(node, old).Name]) {
				touch(pod)
			}
		}
	})
}

func zoneLabel(node *corev1.Node) string {
	if node == nil {
		return ""
	}
	return node.Labels[corev1.LabelTopologyZone]
}

// makes says whether a Service's objects of a kind are this actor's to make.
func (e *endpointsController) makes(kind *catalog.Kind, service name) bool {
	return !slices.ContainsFunc(e.supplied, func(s Supplied) bool {
		return s.Kind == kind.Kind && cmp.Or(s.Namespace, service.namespace) == service.namespace && cmp.Or(s.Service, service.name) == service.name
	})
}

// syncEndpoints keeps the Endpoints of a Service that has a selector.
func (e *endpointsController) syncEndpoints(n name) error {
	service := e.services.objects[n]
	if _, gone := e.deleted[n]; gone {
		return e.dropEndpoints(n)
	}
	if podSelector(service) == nil || !e.makes(endpointsKind, n) || !e.legacyQueue.due(n, e.paced[n]) {
		return nil
	}
	subsets, size := e.subsetsOf(service)
	if delete(e.paced, n); size > sliceSize {
		e.paced[n] = time.Now().Add(largePace)
	}
	current := fetch[corev1.Endpoints](e.informers, endpointsKind, n)
	next := *cmp.Or(current, &corev1.Endpoints{ObjectMeta: metav1.ObjectMeta{Namespace: n.namespace, Name: n.name}})
	next.Subsets, next.Labels, next.Annotations = subsets, labelsFor(service), merged(next.Annotations)
	next.Labels[endpointsManagedBy] = endpointsManager
	if delete(next.Annotations, corev1.EndpointsOverCapacity); size > mostAddresses {
		next.Annotations[corev1.EndpointsOverCapacity] = "truncated"
	}
	switch {
	case current == nil:
		return e.create(endpointsKind, &next)
	case same(current, &next):
		return nil
	}
	return e.update(endpointsKind, &next, "")
}

func (e *endpointsController) dropEndpoints(n name) (err error) {
	if current := e.get(idOf(endpointsKind, n)); current != nil && e.makes(endpointsKind, n) {
		err = e.remove(endpointsKind, current)
	}
	if err == nil {
		delete(e.deleted, n)
		delete(e.paced, n)
	}
	return err
}

// labelsFor returns a new map of the labels that a Service hands down.
func labelsFor(service *corev1.Service) map[string]string {
	labels := merged(service.Labels)
	if delete(labels, corev1.IsHeadlessService); service.Spec.ClusterIP == corev1.ClusterIPNone {
		labels[corev1.IsHeadlessService] = ""
	}
	return labels
}

// subsetsOf groups a Service's pods by their ports. If there are too many, the ready ones come first, and size is one past the limit.
func (e *endpointsController) subsetsOf(service *corev1.Service) (subsets []corev1.EndpointSubset, size int) {
	pods := e.pods.selected(service.Namespace, podSelector(service))
	for _, wantReady := range []bool{true, false} {
		for _, pod := range pods {
			always := service.Spec.PublishNotReadyAddresses
			if (always || ready(pod)) != wantReady || pod.DeletionTimestamp != nil && !always {
				continue
			}
			b, has := e.backendOf(service, pod)
			if !has || len(b.ports) == 0 && len(service.Spec.Ports) > 0 {
				continue
			}
			if size++; size > mostAddresses {
				return subsets, size
			}
			subsets = b.addTo(subsets, wantReady)
		}
	}
	return subsets, size
}

// syncSlices keeps the slices of a Service's pods or, if it has no selector, of its Endpoints.
func (e *endpointsController) syncSlices(n name) error {
	service := e.services.objects[n]
	err := e.mirror(n, service)
	if podSelector(service) == nil || !e.makes(sliceKind, n) {
		return err
	}
	// What changes while the slices are written is noted for the next sync.
	stale := e.stale[n]
	e.stale[n] = set[name]{}
	want := packing{owner: service, ownerKind: serviceKind, manager: sliceManager, labels: labelsFor(service), size: sliceSize, placeholder: true}
	var pods []*corev1.Pod
	if stale == nil {
		pods = e.pods.selected(n.namespace, podSelector(service))
	} else {
		want.settled = func(endpoint discoveryv1.Endpoint) bool {
			_, is := stale[name{n.namespace, endpoint.TargetRef.Name}]
			return !is
		}
		picks := compile(podSelector(service))
		pods = filter(e.pods.named(stale), func(pod *corev1.Pod) bool { return pod != nil && picks.Matches(klabels.Set(pod.Labels)) })
	}
	for _, pod := range pods {
		if b, has := e.backendOf(service, pod); has {
			want.backends = append(want.backends, b)
		}
	}
	if err = errors.Join(err, e.pack(want)); err != nil {
		delete(e.stale, n)
	}
	return err
}

// mirror copies the Endpoints of a Service that has no selector into slices.
func (e *endpointsController) mirror(n name, service *corev1.Service) error {
	if !e.makes(sliceKind, n) {
		return nil
	}
	var given *corev1.Endpoints
	if service != nil && len(service.Spec.Selector) == 0 {
		given = fetch[corev1.Endpoints](e.informers, endpointsKind, n)
	}
	const leaderRecord = "control-plane.alpha.kubernetes.io/leader"
	if given == nil || given.Labels[discoveryv1.LabelSkipMirror] == "true" || metav1.HasAnnotation(given.ObjectMeta, leaderRecord) {
		var errs []error
		for _, slice := range e.slicesOf(n, mirrorManager) {
			errs = append(errs, e.remove(sliceKind, slice))
		}
		return errors.Join(errs...)
	}
	want := packing{owner: given, ownerKind: endpointsKind, manager: mirrorManager, labels: merged(given.Labels), annotations: merged(given.Annotations), size: mostAddresses}
	delete(want.annotations, corev1.EndpointsLastChangeTriggerTime)
	delete(want.annotations, corev1.LastAppliedConfigAnnotation)
	for _, subset := range given.Subsets {
		for i, address := range slices.Concat(subset.Addresses, subset.NotReadyAddresses) {
			if i < mostAddresses {
				want.backends = append(want.backends, mirrored(address, subset.Ports, i < len(subset.Addresses)))
			}
		}
	}
	return e.pack(want)
}
