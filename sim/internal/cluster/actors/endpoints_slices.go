//nolint:staticcheck // Endpoints is deprecated, and still kept
package actors

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// backend is one endpoint, with what it must share with the others of its slice.
type backend struct {
	discoveryv1.Endpoint
	family discoveryv1.AddressType
	ports  []discoveryv1.EndpointPort
}

// backendOf reports false for a pod that has no address, or has ended.
func (e *endpointsController) backendOf(service *corev1.Service, pod *corev1.Pod) (backend, bool) {
	if address, err := netip.ParseAddr(pod.Status.PodIP); err != nil || !address.Is4() || ended(pod) {
		return backend{}, false
	}
	serving, terminating := ready(pod), pod.DeletionTimestamp != nil
	b := backend{family: discoveryv1.AddressTypeIPv4, Endpoint: discoveryv1.Endpoint{
		Addresses:  []string{pod.Status.PodIP},
		Conditions: discoveryv1.EndpointConditions{Ready: new(service.Spec.PublishNotReadyAddresses || serving && !terminating), Serving: &serving, Terminating: &terminating},
		TargetRef:  &corev1.ObjectReference{Kind: podKind.Kind, Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		NodeName:   unlessEmpty(pod.Spec.NodeName), Zone: unlessEmpty(zoneLabel(e.nodeOf(pod))),
	}}
	if pod.Spec.Subdomain == service.Name {
		b.Hostname = unlessEmpty(pod.Spec.Hostname)
	}
	b.hint(ptr.Deref(service.Spec.TrafficDistribution, ""))
	for _, p := range service.Spec.Ports {
		if number := targetPort(p, pod); number != 0 {
			b.ports = append(b.ports, discoveryv1.EndpointPort{Name: &p.Name, Protocol: &p.Protocol, Port: &number, AppProtocol: p.AppProtocol})
		}
	}
	return b, true
}

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (b *backend) hint(distribution string) {
	if distribution == "" || !*b.Conditions.Ready {
		return
	}
	var hints discoveryv1.EndpointHints
	if b.Zone != nil {
		hints.ForZones, b.Hints = []discoveryv1.ForZone{{Name: *b.Zone}}, &hints
	}
	if b.NodeName != nil && distribution == corev1.ServiceTrafficDistributionPreferSameNode {
		hints.ForNodes, b.Hints = []discoveryv1.ForNode{{Name: *b.NodeName}}, &hints
	}
}

// targetPort is 0 for a name that no container and no sidecar has.
func targetPort(port corev1.ServicePort, pod *corev1.Pod) int32 {
	if port.TargetPort.Type == intstr.Int {
		return port.TargetPort.IntVal
	}
	for _, c := range slices.Concat(pod.Spec.Containers, filter(pod.Spec.InitContainers, isSidecar)) {
		for _, p := range c.Ports {
			if p.Name == port.TargetPort.StrVal && p.Protocol == port.Protocol {
				return p.ContainerPort
			}
		}
	}
	return 0
}

// isSidecar is for init containers.
func isSidecar(c corev1.Container) bool {
	return c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// addTo puts the backend into the subset that has its ports.
func (b backend) addTo(subsets []corev1.EndpointSubset, isReady bool) []corev1.EndpointSubset {
	var ports []corev1.EndpointPort
	for _, p := range b.ports {
		ports = append(ports, corev1.EndpointPort{Name: *p.Name, Port: *p.Port, Protocol: *p.Protocol, AppProtocol: p.AppProtocol})
	}
	i := slices.IndexFunc(subsets, func(s corev1.EndpointSubset) bool { return slices.Equal(s.Ports, ports) })
	if i < 0 {
		i, subsets = len(subsets), append(subsets, corev1.EndpointSubset{Ports: ports})
	}
	into := &subsets[i].NotReadyAddresses
	if isReady {
		into = &subsets[i].Addresses
	}
	*into = append(*into, corev1.EndpointAddress{IP: b.Addresses[0], Hostname: ptr.Deref(b.Hostname, ""), NodeName: b.NodeName, TargetRef: b.TargetRef})
	return subsets
}

func mirrored(address corev1.EndpointAddress, ports []corev1.EndpointPort, isReady bool) backend {
	b := backend{family: discoveryv1.AddressTypeIPv4, Endpoint: discoveryv1.Endpoint{
		Addresses: []string{address.IP}, Conditions: discoveryv1.EndpointConditions{Ready: &isReady},
		TargetRef: address.TargetRef, NodeName: address.NodeName, Hostname: unlessEmpty(address.Hostname),
	}}
	if parsed, err := netip.ParseAddr(address.IP); err == nil && parsed.Is6() {
		b.family = discoveryv1.AddressTypeIPv6
	}
	for _, p := range ports {
		b.ports = append(b.ports, discoveryv1.EndpointPort{Name: &p.Name, Protocol: &p.Protocol, Port: &p.Port, AppProtocol: p.AppProtocol})
	}
	return b
}

// packing is what one manager's slices of one Service are to hold.
type packing struct {
	owner               metav1.Object
	ownerKind           *catalog.Kind
	manager             string
	labels, annotations map[string]string
	size                int
	// placeholder asks for an empty slice where there would be none.
	placeholder bool
	backends    []backend
	// settled, if set, picks the endpoints that stay as they are, beside backends.
	settled func(discoveryv1.Endpoint) bool
}

// draft is a slice as it is to be. It shares what has not changed with the stored one, which is nil if it is new.
type draft struct {
	discoveryv1.EndpointSlice
	stored  *discoveryv1.EndpointSlice
	changed bool
}

func (d *draft) fits(b backend) bool { return d.AddressType == b.family && same(d.Ports, b.ports) }

func (e *endpointsController) slicesOf(service name, manager string) []*discoveryv1.EndpointSlice {
	return filter(e.slices.named(e.slices.byLabel[label{service.namespace, discoveryv1.LabelServiceName, service.name}]),
		func(s *discoveryv1.EndpointSlice) bool { return s.Labels[discoveryv1.LabelManagedBy] == manager })
}

// pack writes as few slices as it can. An endpoint never moves between two that both fit it.
func (e *endpointsController) pack(want packing) error {
	n := nameOf(want.owner)
	want.labels[discoveryv1.LabelServiceName], want.labels[discoveryv1.LabelManagedBy] = n.name, want.manager
	homeless := map[string][]int{}
	for i, b := range want.backends {
		homeless[b.Addresses[0]] = append(homeless[b.Addresses[0]], i)
	}
	var (
		drafts []*draft
		errs   []error
	)
	for _, stored := range e.slicesOf(n, want.manager) {
		if stored.DeletionTimestamp != nil {
			continue
		} else if metav1.IsControlledBy(stored, want.owner) {
			drafts = append(drafts, want.revise(stored, homeless))
		} else {
			errs = append(errs, e.remove(sliceKind, stored))
		}
	}
	for i, b := range want.backends {
		if slices.Contains(homeless[b.Addresses[0]], i) {
			d := want.roomFor(b, &drafts)
			d.Endpoints, d.changed = append(d.Endpoints, b.Endpoint), true
		}
	}
	var placeholder *draft
	if want.placeholder && !slices.ContainsFunc(drafts, func(d *draft) bool { return len(d.Endpoints) > 0 }) {
		placeholder = want.roomFor(backend{family: discoveryv1.AddressTypeIPv4}, &drafts)
	}
	for _, d := range drafts {
		errs = append(errs, e.write(d, len(d.Endpoints) > 0 || d == placeholder, want.owner))
	}
	return errors.Join(errs...)
}

// revise keeps the endpoints of a slice that still belong there, and takes their backends out of homeless.
func (want *packing) revise(stored *discoveryv1.EndpointSlice, homeless map[string][]int) *draft {
	d := &draft{EndpointSlice: *stored, stored: stored}
	if d.Labels = want.labels; want.annotations != nil {
		d.Annotations = want.annotations
	}
	d.changed = want.settled == nil && !same(d.ObjectMeta, stored.ObjectMeta)
	d.Endpoints = make([]discoveryv1.Endpoint, 0, len(stored.Endpoints))
	for _, endpoint := range stored.Endpoints {
		if want.settled != nil && want.settled(endpoint) {
			d.Endpoints = append(d.Endpoints, endpoint)
			continue
		}
		address := endpoint.Addresses[0]
		at := slices.IndexFunc(homeless[address], func(i int) bool { return d.fits(want.backends[i]) })
		if at < 0 {
			d.changed = true
			continue
		}
		next := want.backends[homeless[address][at]].Endpoint
		homeless[address] = slices.Delete(homeless[address], at, at+1)
		d.Endpoints, d.changed = append(d.Endpoints, next), d.changed || !same(next, endpoint)
	}
	return d
}

// roomFor returns a slice that a backend can join: one like it, or else an empty one, or else a new one.
func (want *packing) roomFor(b backend, drafts *[]*draft) *draft {
	var empty *draft
	for _, d := range *drafts {
		if len(d.Endpoints) < want.size && d.fits(b) {
			return d
		} else if len(d.Endpoints) == 0 && d.AddressType == b.family {
			empty = cmp.Or(empty, d)
		}
	}
	if empty == nil {
		empty = &draft{EndpointSlice: discoveryv1.EndpointSlice{AddressType: b.family, ObjectMeta: metav1.ObjectMeta{
			Namespace: want.owner.GetNamespace(), GenerateName: want.owner.GetName() + "-",
			Labels: want.labels, Annotations: want.annotations, OwnerReferences: controlledBy(want.ownerKind, want.owner),
		}}}
		*drafts = append(*drafts, empty)
	}
	empty.Ports, empty.changed = b.ports, true
	return empty
}

func (e *endpointsController) write(d *draft, needed bool, owner metav1.Object) error {
	e.own = idOf(sliceKind, nameOf(d))
	defer func() { e.own = objectID{} }()
	switch {
	case !needed:
		return e.remove(sliceKind, d.stored)
	case d.stored == nil && owner.GetDeletionTimestamp() == nil:
		return e.create(sliceKind, &d.EndpointSlice)
	case d.stored != nil && d.changed:
		return e.update(sliceKind, &d.EndpointSlice, "")
	}
	return nil
}
