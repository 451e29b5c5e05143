package actors

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

const clusterDomain = "cluster.local"

// APIAddress is where pods find the API server.
var APIAddress = netip.MustParseAddrPort("10.96.0.1:443")

// apiService is the Service in front of the API server.
var apiService = &corev1.Service{
	ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "kubernetes"},
	Spec: corev1.ServiceSpec{
		ClusterIP: APIAddress.Addr().String(),
		Ports:     []corev1.ServicePort{{Name: "https", Protocol: corev1.ProtocolTCP, Port: int32(APIAddress.Port())}},
	},
}

// Services plays the cluster's DNS and kube-proxy. Neither lags behind the store.
type Services struct {
	pods      *store[*corev1.Pod]
	slices    *store[*discoveryv1.EndpointSlice]
	byName    map[name]*corev1.Service
	byAddress map[string]*corev1.Service
	podsAt    index[string, name]
	// scripted says that `cluster.pods` has rules, so that any pod may answer.
	scripted bool
	runs     func(image string) bool
	// hasNamespace tells NAME.NAMESPACE from a host outside the cluster.
	hasNamespace func(string) bool
	// used holds every address that a pod which may answer has had, and users every ServiceAccount.
	used, users map[string]bool
	key         chance.Key
	// picks counts each Service's connections, so that each has its own draw.
	picks map[name]int64
}

func newServices(a *Actors, key chance.Key, runs func(image string) bool) *Services {
	s := &Services{
		pods: a.pods, byName: map[name]*corev1.Service{nameOf(apiService): apiService}, byAddress: map[string]*corev1.Service{},
		podsAt: index[string, name]{}, runs: runs, used: map[string]bool{}, users: map[string]bool{}, key: key, picks: map[name]int64{},
		hasNamespace: func(ns string) bool { return a.get(idOf(namespaceKind, name{name: ns})) != nil },
	}
	if a.endpoints != nil {
		s.slices = a.endpoints.slices
	} else {
		s.slices = newStore[discoveryv1.EndpointSlice](a.informers, sliceKind)
	}
	a.on(serviceKind, func(change apiserver.Change) {
		n := nameOf(changed(change))
		if n == nameOf(apiService) {
			return
		}
		if old := s.byName[n]; old != nil {
			delete(s.byAddress, old.Spec.ClusterIP)
			delete(s.byName, n)
		}
		if service := apiserver.Typed[corev1.Service](change.New); service != nil {
			s.byName[n], s.byAddress[service.Spec.ClusterIP] = service, service
		}
	})
	a.pods.watch(func(old, pod *corev1.Pod) {
		if old != nil {
			s.podsAt.remove(old.Status.PodIP, nameOf(old))
		}
		if pod != nil && pod.Status.PodIP != "" {
			if s.podsAt.add(pod.Status.PodIP, nameOf(pod)); s.scripted {
				s.used[pod.Status.PodIP] = true
			}
		}
		if pod != nil && hasProgram(pod, runs) {
			s.used[pod.Status.PodIP] = true
			s.users[serviceaccount.MakeUsername(pod.Namespace, pod.Spec.ServiceAccountName)] = true
		}
	})
	return s
}

func containersOf(pod *corev1.Pod) []corev1.Container {
	return slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
}

func hasProgram(pod *corev1.Pod, runs func(image string) bool) bool {
	return slices.ContainsFunc(containersOf(pod), func(c corev1.Container) bool { return runs(c.Image) })
}

func declaresPort(c corev1.Container, port int32) bool {
	return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.ContainerPort == port })
}

// IsProgram reports whether a user is the ServiceAccount of a pod that has had a program.
func (s *Services) IsProgram(user string) bool { return s.users[user] }

// Resolve looks a name up as a pod of a namespace would. The addresses are nil if the name may be
// one outside the cluster. If an ExternalName leads out of the cluster, outside is where to.
func (s *Services) Resolve(host, namespace string) (addresses []netip.Addr, outside string) {
	const longestChain = 8
	host = strings.ToLower(host)
	for range longestChain {
		service, hostname := s.search(host, namespace)
		if _, rest, _ := strings.Cut(host, "."); service == nil && s.hasNamespace(rest) {
			return []netip.Addr{}, ""
		} else if service == nil {
			return nil, outside
		}
		if service.Spec.Type != corev1.ServiceTypeExternalName {
			return s.addresses(service, hostname), ""
		}
		outside = strings.TrimSuffix(service.Spec.ExternalName, ".")
		host = outside + "."
	}
	return []netip.Addr{}, ""
}

// search follows a pod's search path to a Service, and perhaps the host name of one of its pods.
func (s *Services) search(host, namespace string) (service *corev1.Service, hostname string) {
	candidates := []string{host + "." + namespace + ".svc." + clusterDomain, host + ".svc." + clusterDomain, host + "." + clusterDomain, host}
	if absolute, is := strings.CutSuffix(host, "."); is {
		candidates = []string{absolute}
	}
	for _, candidate := range candidates {
		rest, inside := strings.CutSuffix(candidate, ".svc."+clusterDomain)
		parts := strings.Split(rest, ".")
		if !inside || len(parts) < 2 || len(parts) > 3 {
			continue
		}
		service = s.byName[name{parts[len(parts)-1], parts[len(parts)-2]}]
		if service != nil && len(parts) == 2 {
			return service, ""
		} else if service != nil && service.Spec.ClusterIP == corev1.ClusterIPNone {
			return service, parts[0]
		}
	}
	return nil, ""
}

func (s *Services) addresses(service *corev1.Service, hostname string) []netip.Addr {
	if address, err := netip.ParseAddr(service.Spec.ClusterIP); err == nil {
		return []netip.Addr{address}
	}
	addresses := []netip.Addr{}
	for _, t := range s.targets(service, nil, false) {
		if (hostname == "" || t.hostname == hostname) && !slices.Contains(addresses, t.Addr()) {
			addresses = append(addresses, t.Addr())
		}
	}
	return addresses
}

// target is where a Service leads.
type target struct {
	netip.AddrPort
	hostname string
}

// targets returns a Service's ready endpoints, with or without those that are being deleted. With no port, they have none.
func (s *Services) targets(service *corev1.Service, port *corev1.ServicePort, terminating bool) (all []target) {
	if len(service.Spec.Selector) == 0 {
		return s.listed(service, port, terminating)
	}
	for _, pod := range s.pods.selected(service.Namespace, podSelector(service)) {
		address, err := netip.ParseAddr(pod.Status.PodIP)
		if err != nil || ended(pod) || !service.Spec.PublishNotReadyAddresses && (!ready(pod) || !terminating && pod.DeletionTimestamp != nil) {
			continue
		}
		t := target{AddrPort: netip.AddrPortFrom(address, 0)}
		if pod.Spec.Subdomain == service.Name {
			t.hostname = pod.Spec.Hostname
		}
		if port != nil {
			t.AddrPort = netip.AddrPortFrom(address, uint16(targetPort(*port, pod)))
		}
		if port == nil || t.Port() != 0 {
			all = append(all, t)
		}
	}
	return all
}

// listed is targets for a Service that has no selector, and so follows its EndpointSlices.
func (s *Services) listed(service *corev1.Service, port *corev1.ServicePort, terminating bool) (all []target) {
	for _, slice := range s.slices.named(s.slices.byLabel[label{service.Namespace, discoveryv1.LabelServiceName, service.Name}]) {
		var number int32
		for _, p := range slice.Ports {
			if port != nil && ptr.Deref(p.Name, "") == port.Name && ptr.Deref(p.Protocol, port.Protocol) == port.Protocol {
				number = ptr.Deref(p.Port, 0)
			}
		}
		for _, endpoint := range slice.Endpoints {
			is := endpoint.Conditions
			usable := ptr.Deref(is.Ready, true) || terminating && ptr.Deref(is.Serving, true) && ptr.Deref(is.Terminating, false)
			if address, err := netip.ParseAddr(endpoint.Addresses[0]); err == nil && usable && (port == nil || number != 0) {
				all = append(all, target{netip.AddrPortFrom(address, uint16(number)), ptr.Deref(endpoint.Hostname, "")})
			}
		}
	}
	return all
}

// NoProgram is the error of a connection to something that the run does not have, though a real cluster might.
type NoProgram string

func (e NoProgram) Error() string { return string(e) }

func noProgram(to string, args ...any) error {
	return NoProgram("a connection to " + fmt.Sprintf(to, args...))
}

// Route returns where a connection to an address ends, or the zero address if it is refused. The error is a NoProgram.
func (s *Services) Route(to netip.AddrPort) (netip.AddrPort, error) {
	to = netip.AddrPortFrom(to.Addr().Unmap(), to.Port())
	if service := s.byAddress[to.Addr().String()]; service != nil {
		target, err := s.pick(service, int32(to.Port()), false)
		if err == nil && !target.IsValid() { // kube-proxy's last resort
			target, err = s.pick(service, int32(to.Port()), true)
		}
		return target, err
	}
	return to, s.reachable(to)
}

// PodAt returns the pod that has an address, or nil.
func (s *Services) PodAt(address netip.Addr) *corev1.Pod {
	return cmp.Or(s.pods.named(s.podsAt[address.String()])...)
}

// Has reports whether an address is a Service's, or is or was that of a pod which may answer.
func (s *Services) Has(address netip.Addr) bool {
	return s.byAddress[address.String()] != nil || s.PodAt(address) != nil || s.used[address.String()]
}

// Proxied chooses the endpoint for a request through services/proxy, whose port is a name or a number.
func (s *Services) Proxied(namespace, serviceName, port string) (netip.AddrPort, error) {
	service := cmp.Or(s.byName[name{namespace, serviceName}], &corev1.Service{})
	for _, p := range service.Spec.Ports {
		if p.Name == port || strconv.Itoa(int(p.Port)) == port {
			if all := s.targets(service, &p, false); len(all) > 0 {
				return s.draw(nameOf(service), all), nil
			}
			return netip.AddrPort{}, fmt.Errorf("no endpoints available for service %q", serviceName)
		}
	}
	if _, err := strconv.Atoi(port); err == nil {
		return netip.AddrPort{}, fmt.Errorf("no service port %s found for service %q", port, serviceName)
	}
	return netip.AddrPort{}, fmt.Errorf("no endpoints available for service %q", serviceName)
}

func (s *Services) draw(service name, all []target) netip.AddrPort {
	s.picks[service]++
	return all[int(service.seed(s.key).Int(s.picks[service]).Float()*float64(len(all)))].AddrPort
}

// reachable refuses an address behind which the run has nothing that could answer.
func (s *Services) reachable(to netip.AddrPort) error {
	switch owner := s.PodAt(to.Addr()); {
	case owner != nil:
		return s.served(owner, int32(to.Port()))
	case s.used[to.Addr().String()] || to == APIAddress:
		return nil
	}
	return noProgram("%s, which is the address of no Service and no pod; call it by a host name that a service model or canned replies answer to", to)
}

// Endpoint chooses one of a Service's pods, with the errors of an API server that looks for a webhook.
func (s *Services) Endpoint(namespace, serviceName string, port int32) (netip.AddrPort, error) {
	service := s.byName[name{namespace, serviceName}]
	switch {
	case service == nil:
		return netip.AddrPort{}, fmt.Errorf("service %q not found", serviceName)
	case servicePort(service, port) == nil && service.Spec.Type != corev1.ServiceTypeExternalName:
		return netip.AddrPort{}, fmt.Errorf("no service port %d found for service %q", port, serviceName)
	}
	target, err := s.pick(service, port, false)
	if err == nil && !target.IsValid() {
		err = fmt.Errorf("no endpoints available for service %q", serviceName)
	}
	return target, err
}

func servicePort(service *corev1.Service, port int32) *corev1.ServicePort {
	for i, p := range service.Spec.Ports {
		if p.Port == port && p.Protocol == corev1.ProtocolTCP {
			return &service.Spec.Ports[i]
		}
	}
	return nil
}

// pick gives the zero address if no pod is behind a port.
func (s *Services) pick(service *corev1.Service, port int32, terminating bool) (netip.AddrPort, error) {
	n, p := nameOf(service), servicePort(service, port)
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return netip.AddrPort{}, noProgram("the Service %s, which is an ExternalName; give it a selector for the pods of a program", n)
	} else if p == nil {
		return netip.AddrPort{}, nil
	}
	all := s.targets(service, p, terminating)
	if len(all) == 0 {
		return netip.AddrPort{}, nil
	}
	if service.Spec.SessionAffinity == corev1.ServiceAffinityClientIP && len(all) > 1 {
		return netip.AddrPort{}, noProgram("the Service %s, which has sessionAffinity and several pods; take the affinity out", n)
	}
	to := s.draw(n, all)
	return to, s.reachable(to)
}

// served refuses a port of a pod behind which there is only a pretended container.
func (s *Services) served(pod *corev1.Pod, port int32) error {
	programs := hasProgram(pod, s.runs)
	for _, c := range slices.Backward(containersOf(pod)) {
		if !s.runs(c.Image) && (!programs || declaresPort(c, port)) {
			return noProgram("port %d of the pod %s, whose container %s runs no program; add one with `image: %s` to `programs`, or give it `http` replies on that port under `cluster.pods`", port, nameOf(pod), c.Name, c.Image)
		}
	}
	return nil
}

// portNumber is 0 for a name that none of the containers has.
func portNumber(port intstr.IntOrString, containers ...corev1.Container) int32 {
	for _, c := range containers {
		for _, p := range c.Ports {
			if port.Type == intstr.String && p.Name == port.StrVal && p.Protocol == corev1.ProtocolTCP {
				return p.ContainerPort
			}
		}
	}
	return port.IntVal
}
