package builtin

import (
	"net/netip"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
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
		f.backend(specPath.Child("defaultBackend"), *spec.DefaultBackend)
	}
	for i, rule := range spec.Rules {
		at := specPath.Child("rules").Index(i)
		if rule.Host != "" {
			_, notIP := netip.ParseAddr(rule.Host)
			f.invalidIf(notIP == nil, at.Child("host"), rule.Host, "must be a DNS name, not an IP address")
			f.host(at.Child("host"), rule.Host)
		}
		if rule.HTTP != nil {
			f.require(len(rule.HTTP.Paths) > 0, at.Child("http", "paths"))
			for j, path := range rule.HTTP.Paths {
				f.ingressPath(at.Child("http", "paths").Index(j), path)
			}
		}
	}
	for i, tls := range spec.TLS {
		for j, host := range tls.Hosts {
			f.host(specPath.Child("tls").Index(i).Child("hosts").Index(j), host)
		}
	}
	if class := spec.IngressClassName; class != nil {
		f.invalid(specPath.Child("ingressClassName"), *class, utilvalidation.IsDNS1123Subdomain(*class)...)
	}
}

func (f *fieldErrors) host(p *field.Path, host string) {
	if strings.Contains(host, "*") {
		f.invalid(p, host, utilvalidation.IsWildcardDNS1123Subdomain(host)...)
	} else {
		f.invalid(p, host, utilvalidation.IsDNS1123Subdomain(host)...)
	}
}

func (f *fieldErrors) ingressPath(p *field.Path, path networkingv1.HTTPIngressPath) {
	if !f.require(path.PathType != nil, p.Child("pathType"), "pathType must be specified") {
		return
	}
	oneOf(f, p.Child("pathType"), *path.PathType, networkingv1.PathTypeExact, networkingv1.PathTypeImplementationSpecific, networkingv1.PathTypePrefix)
	optional := *path.PathType == networkingv1.PathTypeImplementationSpecific && path.Path == ""
	f.invalidIf(!optional && !strings.HasPrefix(path.Path, "/"), p.Child("path"), path.Path, "must be an absolute path")
	f.backend(p.Child("backend"), path.Backend)
}

func (f *fieldErrors) backend(p *field.Path, backend networkingv1.IngressBackend) {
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
	}
}

func defaultIngressClass(class *networkingv1.IngressClass) {
	if class.Spec.Parameters != nil {
		fillPtr(&class.Spec.Parameters.Scope, networkingv1.IngressClassParametersReferenceScopeCluster)
	}
}

func validateIngressClass(f *fieldErrors, class, old *networkingv1.IngressClass) {
	f.add(utilvalidation.IsDomainPrefixedPath(specPath.Child("controller"), class.Spec.Controller)...)
	if old != nil {
		f.immutable(specPath.Child("controller"), class.Spec.Controller, old.Spec.Controller)
	}
}
