package builtin

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The real ranges, each less a band at its start that is kept for those who choose their own.
const (
	firstClusterIP = 10<<24 | 96<<16 | 1<<8 // in 10.96.0.0/12
	clusterIPs     = 1<<20 - 1<<8 - 1
	minNodePort    = 30000
	maxNodePort    = 32767
	chosenPorts    = 86
)

func prepareService(svc, old *corev1.Service, cluster Cluster) error {
	spec := &svc.Spec
	if old != nil {
		keepAllocations(spec, &old.Spec)
		if spec.Type != corev1.ServiceTypeLoadBalancer {
			svc.Status.LoadBalancer = corev1.LoadBalancerStatus{}
		}
	}
	if spec.ClusterIP != "" && len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	if !hasClusterIP(spec) {
		if p := spec.InternalTrafficPolicy; p != nil && (*p == corev1.ServiceInternalTrafficPolicyCluster || *p == corev1.ServiceInternalTrafficPolicyLocal) {
			spec.InternalTrafficPolicy = nil // any other is left to be refused
		}
		return nil
	}
	a := allocator{Cluster: cluster, svc: svc}
	if old == nil || !hasClusterIP(&old.Spec) {
		if err := a.clusterIP(); err != nil {
			return err
		}
	}
	if err := a.families(); err != nil {
		return err
	}
	return a.nodePorts(old)
}

// keepAllocations lets an update leave out what the server gave, and drops
// what the new type has no use for.
func keepAllocations(spec, old *corev1.ServiceSpec) {
	if hasClusterIP(old) && hasClusterIP(spec) {
		fill(&spec.ClusterIP, old.ClusterIP)
		fill(&spec.IPFamilyPolicy, old.IPFamilyPolicy)
	}
	if spec.ClusterIP != old.ClusterIP && slices.Equal(spec.ClusterIPs, old.ClusterIPs) {
		spec.ClusterIPs = nil
	}
	if hasClusterIP(old) && !hasClusterIP(spec) {
		spec.IPFamilies, spec.IPFamilyPolicy = nil, nil
		if spec.ClusterIP == old.ClusterIP {
			spec.ClusterIP, spec.ClusterIPs = "", nil
		}
	}
	for i := range spec.Ports {
		port := &spec.Ports[i]
		for _, was := range old.Ports {
			if hasNodePorts(spec) && was.Name == port.Name && !usesNodePort(spec, was.NodePort) {
				fill(&port.NodePort, was.NodePort)
			} else if !hasNodePorts(spec) && was.NodePort == port.NodePort {
				port.NodePort = 0
			}
		}
	}
	if hasHealthCheck(spec) {
		fill(&spec.HealthCheckNodePort, old.HealthCheckNodePort)
	} else if spec.HealthCheckNodePort == old.HealthCheckNodePort {
		spec.HealthCheckNodePort = 0
	}
	if old.Type == corev1.ServiceTypeLoadBalancer && spec.Type != old.Type {
		spec.AllocateLoadBalancerNodePorts, spec.LoadBalancerClass = nil, nil
	}
	if !isExternal(spec) && spec.ExternalTrafficPolicy == old.ExternalTrafficPolicy {
		spec.ExternalTrafficPolicy = ""
	}
}

func usesNodePort(spec *corev1.ServiceSpec, port int32) bool {
	return spec.HealthCheckNodePort == port || slices.ContainsFunc(spec.Ports, func(p corev1.ServicePort) bool { return p.NodePort == port })
}

// allocator gives one Service its address and ports.
type allocator struct {
	Cluster
	svc    *corev1.Service
	others []*corev1.Service
}

// taken says whether another Service holds something. It counts the times that
// each thing was asked for, so that only a repeat needs a look at the others.
func (a *allocator) taken(thing string, holds func(*corev1.ServiceSpec) bool) bool {
	if a.Next(thing) == 1 {
		return false
	}
	if a.others == nil {
		a.others = listAll[corev1.Service](a, "services")
	}
	return slices.ContainsFunc(a.others, func(other *corev1.Service) bool {
		return (other.Namespace != a.svc.Namespace || other.Name != a.svc.Name) && holds(&other.Spec)
	})
}

func (a *allocator) refuse(p *field.Path, value any, message string) error {
	return apierrors.NewInvalid(schema.GroupKind{Kind: "Service"}, a.svc.Name, field.ErrorList{field.Invalid(p, value, message)})
}

func (a *allocator) clusterIP() error {
	spec := &a.svc.Spec
	taken := func(ip string) bool {
		return a.taken("cluster IP "+ip, func(other *corev1.ServiceSpec) bool { return other.ClusterIP == ip })
	}
	switch {
	case spec.ClusterIP == "" && len(spec.ClusterIPs) > 0:
		return a.refuse(specPath.Child("clusterIPs"), spec.ClusterIPs, "must be empty when `clusterIP` is not specified")
	case spec.ClusterIP != "" && spec.ClusterIP != corev1.ClusterIPNone && taken(spec.ClusterIP):
		return a.refuse(specPath.Child("clusterIPs"), spec.ClusterIPs, fmt.Sprintf("failed to allocate IP %s: provided IP is already allocated", spec.ClusterIP))
	}
	for spec.ClusterIP == "" {
		n := firstClusterIP + (a.Next("cluster IPs")-1)%clusterIPs
		if ip := netip.AddrFrom4([4]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)}).String(); !taken(ip) {
			spec.ClusterIP, spec.ClusterIPs = ip, []string{ip}
		}
	}
	return nil
}

// families answers as a cluster that has only IPv4.
func (a *allocator) families() error {
	spec := &a.svc.Spec
	if spec.ClusterIP == corev1.ClusterIPNone && len(spec.Selector) == 0 {
		// Such a Service has no address and picks no pods, so any family will do.
		fillPtr(&spec.IPFamilyPolicy, corev1.IPFamilyPolicyRequireDualStack)
		if len(spec.IPFamilies) == 0 && *spec.IPFamilyPolicy != corev1.IPFamilyPolicySingleStack {
			spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol, corev1.IPv6Protocol}
		}
	} else if i := slices.Index(spec.IPFamilies, corev1.IPv6Protocol); i >= 0 {
		return a.refuse(specPath.Child("ipFamilies").Index(i), corev1.IPv6Protocol, "not configured on this cluster")
	} else if policy := spec.IPFamilyPolicy; policy != nil && *policy == corev1.IPFamilyPolicyRequireDualStack {
		return a.refuse(specPath.Child("ipFamilyPolicy"), *policy, "this cluster is not configured for dual-stack services")
	}
	fillPtr(&spec.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack)
	if len(spec.IPFamilies) == 0 {
		spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol}
	}
	return nil
}

func (a *allocator) nodePorts(old *corev1.Service) error {
	spec := &a.svc.Spec
	if !hasNodePorts(spec) {
		return nil
	}
	for i := range spec.Ports {
		port := &spec.Ports[i]
		// One number serves a port's TCP and UDP.
		if twin := slices.IndexFunc(spec.Ports[:i], func(p corev1.ServicePort) bool { return p.Port == port.Port }); twin >= 0 && old == nil {
			fill(&port.NodePort, spec.Ports[twin].NodePort)
		}
		if port.NodePort != 0 || spec.Type == corev1.ServiceTypeNodePort || *spec.AllocateLoadBalancerNodePorts {
			if err := a.nodePort(specPath.Child("ports").Index(i).Child("nodePort"), &port.NodePort, old); err != nil {
				return err
			}
		}
	}
	if hasHealthCheck(spec) {
		return a.nodePort(specPath.Child("healthCheckNodePort"), &spec.HealthCheckNodePort, old)
	}
	return nil
}

func (a *allocator) nodePort(p *field.Path, port *int32, old *corev1.Service) error {
	taken := func(n int32) bool {
		return a.taken(fmt.Sprint("node port ", n), func(other *corev1.ServiceSpec) bool { return usesNodePort(other, n) })
	}
	switch {
	case *port == 0:
		const ports = maxNodePort - minNodePort + 1
		for range ports {
			if n := minNodePort + int32((a.Next("node ports")-1+chosenPorts)%ports); !usesNodePort(&a.svc.Spec, n) && !taken(n) {
				*port = n
				return nil
			}
		}
		return apierrors.NewInternalError(errors.New("failed to allocate a nodePort: range is full"))
	case old != nil && usesNodePort(&old.Spec, *port):
	case *port < minNodePort || *port > maxNodePort:
		return a.refuse(p, *port, fmt.Sprintf("provided port is not in the valid range. The range of valid ports is %d-%d", minNodePort, maxNodePort))
	case taken(*port):
		return a.refuse(p, *port, "provided port is already allocated")
	}
	return nil
}
