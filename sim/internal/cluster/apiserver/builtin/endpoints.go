//nolint:staticcheck // Endpoints is deprecated, and still served
package builtin

import (
	"net"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
)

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
			f.endpointIP(p.Index(i).Child("ip"), address.IP)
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

// endpointIP checks an address that traffic may be sent to. It returns nil for one that is none.
func (f *fieldErrors) endpointIP(p *field.Path, text string) net.IP {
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
			f.endpoint(p.Index(i), endpoint, slice.AddressType)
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

func (f *fieldErrors) endpoint(p *field.Path, endpoint discoveryv1.Endpoint, family discoveryv1.AddressType) {
	f.require(len(endpoint.Addresses) > 0, p.Child("addresses"), "must contain at least 1 address")
	f.atMost(p.Child("addresses"), len(endpoint.Addresses), 100)
	for i, address := range endpoint.Addresses {
		switch at := p.Child("addresses").Index(i); family {
		case discoveryv1.AddressTypeFQDN:
			f.add(utilvalidation.IsFullyQualifiedDomainName(at, address)...)
		case discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6:
			ip := f.endpointIP(at, address)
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
