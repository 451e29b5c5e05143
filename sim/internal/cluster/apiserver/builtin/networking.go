package builtin

import (
	"bytes"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
)

func prepareIngress(ingress, old *networkingv1.Ingress, cluster Cluster) error {
	if old != nil || metav1.HasAnnotation(ingress.ObjectMeta, "kubernetes.io/ingress.class") {
		return nil
	}
	if class := newestDefault(listAll[networkingv1.IngressClass](cluster, "ingressclasses.networking.k8s.io"), networkingv1.AnnotationIsDefaultIngressClass); class != "" {
		fillPtr(&ingress.Spec.IngressClassName, class)
	}
	return nil
}

func validateIngress(f *fieldErrors, ingress, _ *networkingv1.Ingress) {
	spec := &ingress.Spec
	f.invalidIf(len(spec.Rules) == 0 && spec.DefaultBackend == nil, specPath, spec.Rules, "either `defaultBackend` or `rules` must be specified")
	if spec.DefaultBackend != nil {
		validateBackend(f, specPath.Child("defaultBackend"), *spec.DefaultBackend)
	}
	for i, rule := range spec.Rules {
		at := specPath.Child("rules").Index(i)
		if rule.Host != "" {
			_, notIP := netip.ParseAddr(rule.Host)
			f.invalidIf(notIP == nil, at.Child("host"), rule.Host, "must be a DNS name, not an IP address")
			validateHost(f, at.Child("host"), rule.Host)
		}
		if rule.HTTP != nil {
			f.require(len(rule.HTTP.Paths) > 0, at.Child("http", "paths"))
			for j, path := range rule.HTTP.Paths {
				validateIngressPath(f, at.Child("http", "paths").Index(j), path)
			}
		}
	}
	for i, tls := range spec.TLS {
		f.optional(specPath.Child("tls").Index(i).Child("secretName"), &tls.SecretName, utilvalidation.IsDNS1123Subdomain)
		for j, host := range tls.Hosts {
			validateHost(f, specPath.Child("tls").Index(i).Child("hosts").Index(j), host)
		}
	}
	if class := spec.IngressClassName; class != nil {
		f.invalid(specPath.Child("ingressClassName"), *class, utilvalidation.IsDNS1123Subdomain(*class)...)
	}
}

func validateHost(f *fieldErrors, p *field.Path, host string) {
	if strings.Contains(host, "*") {
		f.invalid(p, host, utilvalidation.IsWildcardDNS1123Subdomain(host)...)
	} else {
		f.invalid(p, host, utilvalidation.IsDNS1123Subdomain(host)...)
	}
}

func validateIngressPath(f *fieldErrors, p *field.Path, path networkingv1.HTTPIngressPath) {
	if !f.require(path.PathType != nil, p.Child("pathType"), "pathType must be specified") {
		return
	}
	oneOf(f, p.Child("pathType"), *path.PathType, networkingv1.PathTypeExact, networkingv1.PathTypeImplementationSpecific, networkingv1.PathTypePrefix)
	optional := *path.PathType == networkingv1.PathTypeImplementationSpecific && path.Path == ""
	f.invalidIf(!optional && !strings.HasPrefix(path.Path, "/"), p.Child("path"), path.Path, "must be an absolute path")
	for _, sequence := range []string{"//", "/./", "/../", "%2f", "%2F"} {
		f.invalidIf(*path.PathType != networkingv1.PathTypeImplementationSpecific && strings.Contains(path.Path, sequence), p.Child("path"), path.Path, "must not contain '"+sequence+"'")
	}
	validateBackend(f, p.Child("backend"), path.Backend)
}

func validateBackend(f *fieldErrors, p *field.Path, backend networkingv1.IngressBackend) {
	svc := backend.Service
	switch {
	case svc != nil && backend.Resource != nil:
		f.invalid(p, "", "cannot set both resource and service backends")
	case svc == nil && backend.Resource == nil:
		f.invalid(p, "", "resource or service backend is required")
	case svc != nil:
		if f.require(svc.Name != "", p.Child("service", "name")) {
			f.invalid(p.Child("service", "name"), svc.Name, utilvalidation.IsDNS1035Label(svc.Name)...)
		}
		f.invalidIf(svc.Port.Name != "" && svc.Port.Number != 0, p, "", "cannot set both port name & port number")
		f.require(svc.Port.Name != "" || svc.Port.Number != 0, p, "port name or number is required")
		f.optional(p.Child("service", "port", "name"), &svc.Port.Name, utilvalidation.IsValidPortName)
		if svc.Port.Number != 0 {
			f.port(p.Child("service", "port", "number"), svc.Port.Number)
		}
	default:
		validateTypedReference(f, p.Child("resource"), *backend.Resource)
	}
}

func validateTypedReference(f *fieldErrors, p *field.Path, ref corev1.TypedLocalObjectReference) {
	f.given(p.Child("apiGroup"), ref.APIGroup, utilvalidation.IsDNS1123Subdomain)
	f.segment(p.Child("kind"), ref.Kind)
	f.segment(p.Child("name"), ref.Name)
}

func defaultIngressClass(class *networkingv1.IngressClass) {
	if class.Spec.Parameters != nil {
		fillPtr(&class.Spec.Parameters.Scope, networkingv1.IngressClassParametersReferenceScopeCluster)
	}
}

func validateIngressClass(f *fieldErrors, class, old *networkingv1.IngressClass) {
	f.add(utilvalidation.IsDomainPrefixedPath(specPath.Child("controller"), class.Spec.Controller)...)
	f.short(specPath.Child("controller"), class.Spec.Controller, 250)
	if ref, p := class.Spec.Parameters, specPath.Child("parameters"); ref != nil {
		validateTypedReference(f, p, corev1.TypedLocalObjectReference{APIGroup: ref.APIGroup, Kind: ref.Kind, Name: ref.Name})
		oneOf(f, p.Child("scope"), *ref.Scope, "Cluster", "Namespace")
		f.require(*ref.Scope != "Namespace" || ref.Namespace != nil, p.Child("namespace"), "`parameters.scope` is set to 'Namespace'")
		f.forbidIf(*ref.Scope == "Cluster" && ref.Namespace != nil, p.Child("namespace"), "`parameters.scope` is set to 'Cluster'")
		f.given(p.Child("namespace"), ref.Namespace, utilvalidation.IsDNS1123Label)
	}
	if old != nil {
		f.immutable(specPath.Child("controller"), class.Spec.Controller, old.Spec.Controller)
	}
}

func defaultNetworkPolicy(policy *networkingv1.NetworkPolicy) {
	spec := &policy.Spec
	if len(spec.PolicyTypes) == 0 {
		spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
		if len(spec.Egress) > 0 {
			spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		}
	}
	overTCP := func(ports []networkingv1.NetworkPolicyPort) {
		for i := range ports {
			fillPtr(&ports[i].Protocol, corev1.ProtocolTCP)
		}
	}
	for _, rule := range spec.Ingress {
		overTCP(rule.Ports)
	}
	for _, rule := range spec.Egress {
		overTCP(rule.Ports)
	}
}

func validateNetworkPolicy(f *fieldErrors, policy, _ *networkingv1.NetworkPolicy) {
	spec := &policy.Spec
	f.selector(specPath.Child("podSelector"), &spec.PodSelector)
	for i, rule := range spec.Ingress {
		validateTraffic(f, specPath.Child("ingress").Index(i), rule.Ports, "from", rule.From)
	}
	for i, rule := range spec.Egress {
		validateTraffic(f, specPath.Child("egress").Index(i), rule.Ports, "to", rule.To)
	}
	f.invalidIf(len(spec.PolicyTypes) > 2, specPath.Child("policyTypes"), spec.PolicyTypes, "may not specify more than two policyTypes")
	for i, t := range spec.PolicyTypes {
		oneOf(f, specPath.Child("policyTypes").Index(i), t, networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress)
	}
}

func validateTraffic(f *fieldErrors, p *field.Path, ports []networkingv1.NetworkPolicyPort, direction string, peers []networkingv1.NetworkPolicyPeer) {
	for i, port := range ports {
		at := p.Child("ports").Index(i)
		oneOfIfGiven(f, at.Child("protocol"), port.Protocol, protocols...)
		if port.Port != nil {
			f.portOrName(at.Child("port"), *port.Port)
		}
		if port.Port != nil && port.Port.Type == intstr.Int {
			between(f, at.Child("endPort"), port.EndPort, port.Port.IntVal, 65535)
		} else {
			f.invalidIf(port.EndPort != nil, at.Child("endPort"), port.EndPort, "may not be specified unless `port` is a number")
		}
	}
	for i, peer := range peers {
		at := p.Child(direction).Index(i)
		f.selector(at.Child("podSelector"), peer.PodSelector)
		f.selector(at.Child("namespaceSelector"), peer.NamespaceSelector)
		if peer.IPBlock != nil {
			f.add(utilvalidation.IsValidCIDRForLegacyField(at.Child("ipBlock", "cidr"), peer.IPBlock.CIDR, false, nil)...)
			_, block, _ := netutils.ParseCIDRSloppy(peer.IPBlock.CIDR) // nil if that has been reported
			for j, cidr := range peer.IPBlock.Except {
				_, hole, err := netutils.ParseCIDRSloppy(cidr)
				f.invalidIf(err != nil || block != nil && (!block.Contains(hole.IP) || bytes.Compare(hole.Mask, block.Mask) <= 0), at.Child("ipBlock", "except").Index(j), cidr, "must be a strict subset of `cidr`")
			}
		}
		given := len(setMembers(peer))
		f.require(given > 0, at, "must specify a peer")
		f.forbidIf(given > 1 && peer.IPBlock != nil, at, "may not specify both ipBlock and another peer")
	}
}
