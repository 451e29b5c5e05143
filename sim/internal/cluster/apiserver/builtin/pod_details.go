package builtin

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// podEnvironment checks what a pod says of its network, its users and its gates.
func (f *fieldErrors) podEnvironment(p *field.Path, spec *corev1.PodSpec) {
	if s, at := spec.SecurityContext, p.Child("securityContext"); s != nil {
		f.identities(at, s.RunAsUser, s.RunAsGroup)
		f.identity(at.Child("fsGroup"), s.FSGroup)
		f.seccomp(at.Child("seccompProfile"), s.SeccompProfile)
		if policy := s.FSGroupChangePolicy; policy != nil {
			oneOf(f, at.Child("fsGroupChangePolicy"), *policy, corev1.FSGroupChangeAlways, corev1.FSGroupChangeOnRootMismatch)
		}
	}
	for i, alias := range spec.HostAliases {
		at := p.Child("hostAliases").Index(i)
		f.add(utilvalidation.IsValidIPForLegacyField(at.Child("ip"), alias.IP, false, nil)...)
		for j := range alias.Hostnames {
			f.given(at.Child("hostnames").Index(j), &alias.Hostnames[j], utilvalidation.IsDNS1123Subdomain)
		}
	}
	if dns, at := spec.DNSConfig, p.Child("dnsConfig", "nameservers"); dns != nil {
		f.require(spec.DNSPolicy != corev1.DNSNone || len(dns.Nameservers) > 0, at, "must provide at least one DNS nameserver when `dnsPolicy` is None")
		f.invalidIf(len(dns.Nameservers) > 3, at, dns.Nameservers, "must not have more than 3 nameservers")
		for i, server := range dns.Nameservers {
			f.add(utilvalidation.IsValidIPForLegacyField(at.Index(i), server, false, nil)...)
		}
	}
	for i, gate := range spec.ReadinessGates {
		f.given(p.Child("readinessGates").Index(i).Child("conditionType"), new(string(gate.ConditionType)), content.IsLabelKey)
	}
	gates := map[string]bool{}
	for i, gate := range spec.SchedulingGates {
		f.given(p.Child("schedulingGates").Index(i), &gate.Name, content.IsLabelKey)
		unique(f, p.Child("schedulingGates").Index(i), gates, gate.Name)
	}
	hostPorts := map[string]bool{}
	for i, c := range spec.Containers {
		for j, port := range c.Ports {
			if at := p.Child("containers").Index(i).Child("ports").Index(j); port.HostPort != 0 {
				unique(f, at.Child("hostPort"), hostPorts, fmt.Sprintf("%s/%s/%d", port.Protocol, port.HostIP, port.HostPort))
				f.invalidIf(spec.HostNetwork && port.HostPort != port.ContainerPort, at.Child("hostPort"), port.HostPort, "must match `containerPort` when `hostNetwork` is true")
			}
		}
	}
}

// containerEnvironment checks a container's hooks and users.
func (f *fieldErrors) containerEnvironment(p *field.Path, c *corev1.Container) {
	oneOf(f, p.Child("terminationMessagePolicy"), c.TerminationMessagePolicy, corev1.TerminationMessageFallbackToLogsOnError, corev1.TerminationMessageReadFile)
	if s := c.SecurityContext; s != nil {
		f.identities(p.Child("securityContext"), s.RunAsUser, s.RunAsGroup)
		f.seccomp(p.Child("securityContext", "seccompProfile"), s.SeccompProfile)
	}
	if c.Lifecycle != nil {
		f.hook(p.Child("lifecycle", "postStart"), c.Lifecycle.PostStart)
		f.hook(p.Child("lifecycle", "preStop"), c.Lifecycle.PreStop)
	}
}

func (f *fieldErrors) hook(p *field.Path, hook *corev1.LifecycleHandler) {
	if hook == nil {
		return
	}
	if handlers := setMembers(*hook); f.require(len(handlers) > 0, p, "must specify a handler type") {
		for _, extra := range handlers[1:] {
			f.add(field.Forbidden(p.Child(extra), "may not specify more than 1 handler type"))
		}
	}
	if hook.Exec != nil {
		f.require(len(hook.Exec.Command) > 0, p.Child("exec", "command"))
	} else if hook.HTTPGet != nil {
		f.portOrName(p.Child("httpGet", "port"), hook.HTTPGet.Port)
	}
}

func (f *fieldErrors) identities(p *field.Path, user, group *int64) {
	f.identity(p.Child("runAsUser"), user)
	f.identity(p.Child("runAsGroup"), group)
}

func (f *fieldErrors) identity(p *field.Path, id *int64) {
	f.invalidIf(id != nil && (*id < 0 || *id > math.MaxInt32), p, id, utilvalidation.InclusiveRangeError(0, math.MaxInt32))
}

func (f *fieldErrors) seccomp(p *field.Path, profile *corev1.SeccompProfile) {
	if profile != nil && f.require(profile.Type != "", p.Child("type"), "type is required when seccompProfile is set") {
		oneOf(f, p.Child("type"), profile.Type, corev1.SeccompProfileTypeLocalhost, corev1.SeccompProfileTypeRuntimeDefault, corev1.SeccompProfileTypeUnconfined)
		f.require(profile.Type != corev1.SeccompProfileTypeLocalhost || profile.LocalhostProfile != nil, p.Child("localhostProfile"), "must be set when seccomp type is Localhost")
	}
}

// items checks the files that keys of a ConfigMap or a Secret become.
func (f *fieldErrors) items(p *field.Path, items []corev1.KeyToPath) {
	for i, item := range items {
		at := p.Index(i)
		f.require(item.Key != "", at.Child("key"))
		f.require(item.Path != "", at.Child("path"))
		f.invalidIf(path.IsAbs(item.Path) || strings.HasPrefix(item.Path, "..") || slices.Contains(strings.Split(item.Path, "/"), ".."),
			at.Child("path"), item.Path, "must be a relative path without '..'")
		f.fileMode(at.Child("mode"), item.Mode)
	}
}
