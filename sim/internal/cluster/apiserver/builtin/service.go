//nolint:staticcheck // Endpoints is deprecated, and still served
package builtin

import (
	"net"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
)

func hasClusterIP(spec *corev1.ServiceSpec) bool { return spec.Type != corev1.ServiceTypeExternalName }

func hasNodePorts(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeNodePort || spec.Type == corev1.ServiceTypeLoadBalancer
}

func isExternal(spec *corev1.ServiceSpec) bool {
	return hasNodePorts(spec) || spec.Type == corev1.ServiceTypeClusterIP && len(spec.ExternalIPs) > 0
}

func hasHealthCheck(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeLoadBalancer && spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
}

func defaultService(svc *corev1.Service) {
	spec := &svc.Spec
	fill(&spec.Type, corev1.ServiceTypeClusterIP)
	fill(&spec.SessionAffinity, corev1.ServiceAffinityNone)
	if spec.SessionAffinity == corev1.ServiceAffinityClientIP {
		fillPtr(&spec.SessionAffinityConfig, corev1.SessionAffinityConfig{})
		fillPtr(&spec.SessionAffinityConfig.ClientIP, corev1.ClientIPConfig{})
		fillPtr(&spec.SessionAffinityConfig.ClientIP.TimeoutSeconds, corev1.DefaultClientIPServiceAffinitySeconds)
	} else {
		spec.SessionAffinityConfig = nil
	}
	for i := range spec.Ports {
		port := &spec.Ports[i]
		fill(&port.Protocol, corev1.ProtocolTCP)
		if port.TargetPort.IntVal == 0 && port.TargetPort.StrVal == "" {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
	}
	if isExternal(spec) {
		fill(&spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	}
	if hasClusterIP(spec) {
		fillPtr(&spec.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		fillPtr(&spec.AllocateLoadBalancerNodePorts, true)
		for i, ingress := range svc.Status.LoadBalancer.Ingress {
			if ingress.IP != "" {
				fillPtr(&svc.Status.LoadBalancer.Ingress[i].IPMode, corev1.LoadBalancerIPModeVIP)
			}
		}
	}
}

func validateService(f *fieldErrors, svc, old *corev1.Service) {
	spec, ips := &svc.Spec, specPath.Child("clusterIPs")
	headless := spec.ClusterIP == corev1.ClusterIPNone
	if old != nil && hasClusterIP(spec) && hasClusterIP(&old.Spec) {
		f.invalidIf(spec.ClusterIP != old.Spec.ClusterIP, ips.Index(0), spec.ClusterIPs, "may not change once set")
	}
	f.require(len(spec.Ports) > 0 || headless || !hasClusterIP(spec), specPath.Child("ports"))
	f.invalidIf(headless && hasNodePorts(spec), ips.Index(0), spec.ClusterIP, "may not be set to 'None' for "+string(spec.Type)+" services")
	if !hasClusterIP(spec) {
		f.forbidIf(len(spec.ClusterIPs) > 0, ips, "may not be set for ExternalName services")
		if name := strings.TrimSuffix(spec.ExternalName, "."); f.require(name != "", specPath.Child("externalName")) {
			f.invalid(specPath.Child("externalName"), name, utilvalidation.IsDNS1123Subdomain(name)...)
		}
	} else if _, err := netip.ParseAddr(spec.ClusterIP); err != nil && !headless {
		f.add(utilvalidation.IsValidIP(ips.Index(0), spec.ClusterIP)...)
	}
	validateServicePorts(f, spec)
	validateServiceTraffic(f, spec)
	validateServiceFamilies(f, spec)
	f.labels(specPath.Child("selector"), spec.Selector)
	oneOf(f, specPath.Child("sessionAffinity"), spec.SessionAffinity, corev1.ServiceAffinityClientIP, corev1.ServiceAffinityNone)
	oneOf(f, specPath.Child("type"), spec.Type, corev1.ServiceTypeClusterIP, corev1.ServiceTypeExternalName, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort)
	if spec.Type != corev1.ServiceTypeLoadBalancer {
		f.forbidIf(len(spec.LoadBalancerSourceRanges) > 0, specPath.Child("LoadBalancerSourceRanges"), "may only be used when `type` is 'LoadBalancer'")
		f.forbidIf(spec.AllocateLoadBalancerNodePorts != nil, specPath.Child("allocateLoadBalancerNodePorts"), "may only be used when `type` is 'LoadBalancer'")
		f.forbidIf(spec.LoadBalancerClass != nil, specPath.Child("loadBalancerClass"), "may only be used when `type` is 'LoadBalancer'")
	} else if old != nil && old.Spec.Type == spec.Type {
		f.invalidIf(!same(spec.LoadBalancerClass, old.Spec.LoadBalancerClass), specPath.Child("loadBalancerClass"), spec.LoadBalancerClass, "may not change once set")
	}
	f.invalidIf(!isExternal(spec) && spec.ExternalTrafficPolicy != "", specPath.Child("externalTrafficPolicy"), spec.ExternalTrafficPolicy, "may only be set for externally-accessible services")
}

func validateServiceFamilies(f *fieldErrors, spec *corev1.ServiceSpec) {
	if !hasClusterIP(spec) {
		f.forbidIf(len(spec.IPFamilies) > 0, specPath.Child("ipFamilies"), "may not be set for ExternalName services")
		f.forbidIf(spec.IPFamilyPolicy != nil, specPath.Child("ipFamilyPolicy"), "may not be set for ExternalName services")
		return
	}
	f.invalidIf(len(spec.ClusterIPs) > 0 && spec.ClusterIPs[0] != spec.ClusterIP, specPath.Child("clusterIPs"), spec.ClusterIPs, "first value must match `clusterIP`")
	oneOfIfGiven(f, specPath.Child("ipFamilyPolicy"), spec.IPFamilyPolicy, corev1.IPFamilyPolicyPreferDualStack, corev1.IPFamilyPolicyRequireDualStack, corev1.IPFamilyPolicySingleStack)
	seen := map[corev1.IPFamily]bool{}
	for i, family := range spec.IPFamilies {
		oneOf(f, specPath.Child("ipFamilies").Index(i), family, corev1.IPv4Protocol, corev1.IPv6Protocol)
		unique(f, specPath.Child("ipFamilies").Index(i), seen, family)
	}
}

func validateServiceTraffic(f *fieldErrors, spec *corev1.ServiceSpec) {
	oneOfIfGiven(f, specPath.Child("trafficDistribution"), spec.TrafficDistribution, "PreferClose", "PreferSameZone", "PreferSameNode")
	f.given(specPath.Child("loadBalancerClass"), spec.LoadBalancerClass, content.IsLabelKey)
	f.invalidIf(spec.HealthCheckNodePort != 0 && !hasHealthCheck(spec), specPath.Child("healthCheckNodePort"), spec.HealthCheckNodePort,
		"may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'")
	for i, ip := range spec.ExternalIPs {
		validateEndpointIP(f, specPath.Child("externalIPs").Index(i), ip)
	}
	for i, cidr := range spec.LoadBalancerSourceRanges {
		f.add(utilvalidation.IsValidCIDRForLegacyField(specPath.Child("LoadBalancerSourceRanges").Index(i), strings.TrimSpace(cidr), false, nil)...)
	}
	if isExternal(spec) {
		oneOf(f, specPath.Child("externalTrafficPolicy"), spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster, corev1.ServiceExternalTrafficPolicyLocal)
	}
	if policy := spec.InternalTrafficPolicy; policy != nil {
		oneOf(f, specPath.Child("internalTrafficPolicy"), *policy, corev1.ServiceInternalTrafficPolicyCluster, corev1.ServiceInternalTrafficPolicyLocal)
	}
	if config := spec.SessionAffinityConfig; config != nil {
		seconds := *config.ClientIP.TimeoutSeconds
		f.invalidIf(seconds <= 0 || seconds > 86400, specPath.Child("sessionAffinityConfig", "clientIP", "timeoutSeconds"), seconds, "must be greater than 0 and less than 86400")
	}
}

func validateServicePorts(f *fieldErrors, spec *corev1.ServiceSpec) {
	names := map[string]bool{}
	for i, port := range spec.Ports {
		at := specPath.Child("ports").Index(i)
		if port.Name != "" || len(spec.Ports) > 1 {
			f.label(at.Child("name"), port.Name)
		}
		if port.Name != "" {
			unique(f, at.Child("name"), names, port.Name)
		}
		f.port(at.Child("port"), port.Port)
		oneOf(f, at.Child("protocol"), port.Protocol, protocols...)
		f.portOrName(at.Child("targetPort"), port.TargetPort)
		f.given(at.Child("appProtocol"), port.AppProtocol, content.IsLabelKey)
		f.forbidIf(spec.Type == corev1.ServiceTypeClusterIP && port.NodePort != 0, at.Child("nodePort"), "may not be used when `type` is 'ClusterIP'")
		if slices.ContainsFunc(spec.Ports[:i], func(p corev1.ServicePort) bool { return p.Port == port.Port && p.Protocol == port.Protocol }) {
			f.add(field.Duplicate(at, corev1.ServicePort{Protocol: port.Protocol, Port: port.Port}))
		}
	}
}

func defaultEndpoints(e *corev1.Endpoints) {
	for _, subset := range e.Subsets {
		for i := range subset.Ports {
			fill(&subset.Ports[i].Protocol, corev1.ProtocolTCP)
		}
	}
}

func validateEndpoints(f *fieldErrors, e, _ *corev1.Endpoints) {
	addresses := func(p *field.Path, all []corev1.EndpointAddress) {
		for i, address := range all {
			validateEndpointIP(f, p.Index(i).Child("ip"), address.IP)
			f.optional(p.Index(i).Child("hostname"), &address.Hostname, utilvalidation.IsDNS1123Label)
			f.given(p.Index(i).Child("nodeName"), address.NodeName, utilvalidation.IsDNS1123Subdomain)
		}
	}
	for i, subset := range e.Subsets {
		p := field.NewPath("subsets").Index(i)
		f.require(len(subset.Addresses)+len(subset.NotReadyAddresses) > 0, p, "must specify `addresses` or `notReadyAddresses`")
		addresses(p.Child("addresses"), subset.Addresses)
		addresses(p.Child("notReadyAddresses"), subset.NotReadyAddresses)
		for j, port := range subset.Ports {
			at := p.Child("ports").Index(j)
			if port.Name != "" || len(subset.Ports) > 1 {
				f.label(at.Child("name"), port.Name)
			}
			f.port(at.Child("port"), port.Port)
			oneOf(f, at.Child("protocol"), port.Protocol, protocols...)
			f.given(at.Child("appProtocol"), port.AppProtocol, content.IsLabelKey)
		}
	}
}

// validateEndpointIP checks an address that traffic may be sent to. It returns nil for one that is none.
func validateEndpointIP(f *fieldErrors, p *field.Path, text string) net.IP {
	ip := netutils.ParseIPSloppy(text)
	f.add(utilvalidation.IsValidIPForLegacyField(p, text, false, nil)...)
	f.invalidIf(ip.IsUnspecified(), p, text, "may not be unspecified ("+text+")")
	f.invalidIf(ip.IsLoopback(), p, text, "may not be in the loopback range (127.0.0.0/8, ::1/128)")
	f.invalidIf(ip.IsLinkLocalUnicast(), p, text, "may not be in the link-local range (169.254.0.0/16, fe80::/10)")
	f.invalidIf(ip.IsLinkLocalMulticast(), p, text, "may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)")
	return ip
}

func defaultEndpointSlice(slice *discoveryv1.EndpointSlice) {
	for i := range slice.Ports {
		fillPtr(&slice.Ports[i].Name, "")
		fillPtr(&slice.Ports[i].Protocol, corev1.ProtocolTCP)
	}
}

func endpointSliceChanged(slice, old *discoveryv1.EndpointSlice) bool {
	return contentChanged(slice, old) || !same(slice.Labels, old.Labels)
}

func validateEndpointSlice(f *fieldErrors, slice, old *discoveryv1.EndpointSlice) {
	p := field.NewPath("addressType")
	if f.require(slice.AddressType != "", p) {
		oneOf(f, p, slice.AddressType, discoveryv1.AddressTypeFQDN, discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6)
	}
	if old != nil {
		f.immutable(p, slice.AddressType, old.AddressType)
	}
	if p := field.NewPath("endpoints"); f.atMost(p, len(slice.Endpoints), 1000) {
		for i, endpoint := range slice.Endpoints {
			validateEndpoint(f, p.Index(i), endpoint, slice.AddressType)
		}
	}
	f.atMost(field.NewPath("ports"), len(slice.Ports), 20000)
	names := map[string]bool{}
	for i, port := range slice.Ports {
		at := field.NewPath("ports").Index(i)
		f.optional(at.Child("name"), port.Name, utilvalidation.IsDNS1123Label)
		unique(f, at.Child("name"), names, *port.Name)
		oneOf(f, at.Child("protocol"), *port.Protocol, protocols...)
		f.given(at.Child("appProtocol"), port.AppProtocol, content.IsLabelKey)
	}
}

func validateEndpoint(f *fieldErrors, p *field.Path, endpoint discoveryv1.Endpoint, family discoveryv1.AddressType) {
	f.require(len(endpoint.Addresses) > 0, p.Child("addresses"), "must contain at least 1 address")
	f.atMost(p.Child("addresses"), len(endpoint.Addresses), 100)
	for i, address := range endpoint.Addresses {
		switch at := p.Child("addresses").Index(i); family {
		case discoveryv1.AddressTypeFQDN:
			f.add(utilvalidation.IsFullyQualifiedDomainName(at, address)...)
		case discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6:
			ip := validateEndpointIP(f, at, address)
			f.invalidIf(ip != nil && netutils.IsIPv4(ip) != (family == discoveryv1.AddressTypeIPv4), p.Child("addresses"), address, "must be an "+string(family)+" address")
		}
	}
	f.given(p.Child("nodeName"), endpoint.NodeName, utilvalidation.IsDNS1123Subdomain)
	f.given(p.Child("hostname"), endpoint.Hostname, utilvalidation.IsDNS1123Label)
	if hints := endpoint.Hints; hints != nil {
		zones, nodes := map[string]bool{}, map[string]bool{}
		f.atMost(p.Child("hints", "forZones"), len(hints.ForZones), 8)
		for i, zone := range hints.ForZones {
			at := p.Child("hints", "forZones").Index(i).Child("name")
			unique(f, at, zones, zone.Name)
			f.given(at, &zone.Name, content.IsLabelValue)
		}
		f.atMost(p.Child("hints", "forNodes"), len(hints.ForNodes), 8)
		for i, node := range hints.ForNodes {
			at := p.Child("hints", "forNodes").Index(i).Child("name")
			unique(f, at, nodes, node.Name)
			f.given(at, &node.Name, utilvalidation.IsDNS1123Subdomain)
		}
	}
}
