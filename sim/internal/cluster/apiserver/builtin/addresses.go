package builtin

import (
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	netutils "k8s.io/utils/net"
)

// addressName takes an IP address in its canonical form.
func addressName(name string, _ bool) (wrong []string) {
	for _, err := range utilvalidation.IsValidIP(specPath, name) {
		wrong = append(wrong, err.Detail)
	}
	return wrong
}

func validateIPAddress(f *fieldErrors, address, old *networkingv1.IPAddress) {
	p, ref := specPath.Child("parentRef"), address.Spec.ParentRef
	if old != nil {
		f.immutable(p, ref, old.Spec.ParentRef)
	}
	if f.require(ref != nil, p) {
		f.optional(p.Child("group"), &ref.Group, utilvalidation.IsDNS1123Subdomain)
		f.segment(p.Child("resource"), ref.Resource)
		f.segment(p.Child("name"), ref.Name)
		f.optional(p.Child("namespace"), &ref.Namespace, content.IsPathSegmentName)
	}
}

// validateServiceCIDR lets an update add a second family, and no more.
func validateServiceCIDR(f *fieldErrors, ranges, old *networkingv1.ServiceCIDR) {
	p, cidrs := specPath.Child("cidrs"), ranges.Spec.CIDRs
	if old != nil {
		if len(cidrs) < len(old.Spec.CIDRs) || len(cidrs) > 2 {
			f.invalid(p, cidrs, validation.FieldImmutableErrorMsg)
			return
		}
		for i, was := range old.Spec.CIDRs {
			f.immutable(p.Index(i), cidrs[i], was)
		}
	}
	f.require(len(cidrs) > 0, p, "at least one CIDR required")
	f.invalidIf(len(cidrs) > 2, p, cidrs, "may only hold up to 2 values")
	for i, cidr := range cidrs {
		f.add(utilvalidation.IsValidCIDR(p.Index(i), cidr)...)
	}
	f.invalidIf(len(cidrs) == 2 && sameFamily(cidrs[0], cidrs[1]), p, cidrs, "may specify no more than one IP for each IP family, i.e 192.168.0.0/24 and 2001:db8::/64")
}

func sameFamily(a, b string) bool {
	family := netutils.IPFamilyOfCIDRString(a)
	return family != netutils.IPFamilyUnknown && family == netutils.IPFamilyOfCIDRString(b)
}
