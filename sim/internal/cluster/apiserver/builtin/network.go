package builtin

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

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
		f.traffic(specPath.Child("ingress").Index(i), rule.Ports, "from", rule.From)
	}
	for i, rule := range spec.Egress {
		f.traffic(specPath.Child("egress").Index(i), rule.Ports, "to", rule.To)
	}
	for i, t := range spec.PolicyTypes {
		oneOf(f, specPath.Child("policyTypes").Index(i), t, networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress)
	}
}

func (f *fieldErrors) traffic(p *field.Path, ports []networkingv1.NetworkPolicyPort, direction string, peers []networkingv1.NetworkPolicyPeer) {
	for i, port := range ports {
		if port.Port != nil {
			f.portOrName(p.Child("ports").Index(i).Child("port"), *port.Port)
		}
	}
	for i, peer := range peers {
		at := p.Child(direction).Index(i)
		f.selector(at.Child("podSelector"), peer.PodSelector)
		f.selector(at.Child("namespaceSelector"), peer.NamespaceSelector)
		if peer.IPBlock != nil {
			f.add(utilvalidation.IsValidCIDRForLegacyField(at.Child("ipBlock", "cidr"), peer.IPBlock.CIDR, false, nil)...)
		}
		given := len(setMembers(peer))
		f.require(given > 0, at, "must specify a peer")
		f.forbidIf(given > 1 && peer.IPBlock != nil, at, "may not specify both ipBlock and another peer")
	}
}
