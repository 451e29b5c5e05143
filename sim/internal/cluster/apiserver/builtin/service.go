package builtin

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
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
	f.servicePorts(spec)
	f.serviceTraffic(spec)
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

func (f *fieldErrors) serviceTraffic(spec *corev1.ServiceSpec) {
	for i, ip := range spec.ExternalIPs {
		f.endpointIP(specPath.Child("externalIPs").Index(i), ip)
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

func (f *fieldErrors) servicePorts(spec *corev1.ServiceSpec) {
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
		f.forbidIf(spec.Type == corev1.ServiceTypeClusterIP && port.NodePort != 0, at.Child("nodePort"), "may not be used when `type` is 'ClusterIP'")
		if slices.ContainsFunc(spec.Ports[:i], func(p corev1.ServicePort) bool { return p.Port == port.Port && p.Protocol == port.Protocol }) {
			f.add(field.Duplicate(at, corev1.ServicePort{Protocol: port.Protocol, Port: port.Port}))
		}
	}
}
