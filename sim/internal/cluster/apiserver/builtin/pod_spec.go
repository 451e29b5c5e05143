package builtin

import (
	"fmt"
	"math"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// validateTemplate checks a pod template. claims names volumes that its owner will add.
func validateTemplate(f *fieldErrors, p *field.Path, t *corev1.PodTemplateSpec, claims []string) {
	validateLabelsAndAnnotations(f, p, t.ObjectMeta)
	validatePodSpec(f, p.Child("spec"), &t.Spec, claims)
	f.forbidIf(len(t.Spec.EphemeralContainers) > 0, p.Child("spec", "ephemeralContainers"), "ephemeral containers not allowed in pod template")
}

func validateLabelsAndAnnotations(f *fieldErrors, p *field.Path, meta metav1.ObjectMeta) {
	f.labels(p.Child("labels"), meta.Labels)
	for _, key := range sortedKeys(meta.Annotations) {
		f.invalid(p.Child("annotations"), key, content.IsLabelKey(strings.ToLower(key))...)
	}
	if validation.ValidateAnnotationsSize(meta.Annotations) != nil {
		f.add(field.TooLong(p.Child("annotations"), "", validation.TotalAnnotationSizeLimitB))
	}
}

// validateTemplateMetadata is for the template of a claim, which may have only labels and annotations.
func validateTemplateMetadata(f *fieldErrors, p *field.Path, meta metav1.ObjectMeta) {
	validateLabelsAndAnnotations(f, p, meta)
	meta.Labels, meta.Annotations = nil, nil
	for _, extra := range setMembers(meta) {
		f.forbidIf(true, p.Child(extra), "cannot be set")
	}
}

// podParts is what a container may refer to. volumes says of each name whether that volume is valid.
type podParts struct {
	*corev1.PodSpec
	volumes map[string]bool
}

func validatePodSpec(f *fieldErrors, p *field.Path, spec *corev1.PodSpec, claims []string) {
	volumes := validateVolumes(f, p.Child("volumes"), spec.Volumes)
	for _, name := range claims {
		volumes[name] = true
	}
	f.require(len(spec.Containers) > 0, p.Child("containers"))
	names := map[string]bool{}
	for i := range spec.Containers {
		at := p.Child("containers").Index(i)
		validateContainer(f, at, &spec.Containers[i], podParts{spec, volumes})
		unique(f, at.Child("name"), names, spec.Containers[i].Name)
	}
	for i := range spec.InitContainers {
		at := p.Child("initContainers").Index(i)
		validateContainer(f, at, &spec.InitContainers[i], podParts{spec, volumes})
		unique(f, at.Child("name"), names, spec.InitContainers[i].Name)
		validateInitContainer(f, at, &spec.InitContainers[i])
	}
	oneOf(f, p.Child("restartPolicy"), spec.RestartPolicy, corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	oneOf(f, p.Child("dnsPolicy"), spec.DNSPolicy, corev1.DNSClusterFirstWithHostNet, corev1.DNSClusterFirst, corev1.DNSDefault, corev1.DNSNone)
	f.require(spec.DNSPolicy != corev1.DNSNone || spec.DNSConfig != nil, p.Child("dnsConfig"), "must provide `dnsConfig` when `dnsPolicy` is None")
	f.labels(p.Child("nodeSelector"), spec.NodeSelector)
	for _, name := range []struct {
		field, value string
		check        func(string) []string
	}{
		{"serviceAccountName", spec.ServiceAccountName, utilvalidation.IsDNS1123Subdomain},
		{"nodeName", spec.NodeName, utilvalidation.IsDNS1123Subdomain},
		{"hostname", spec.Hostname, utilvalidation.IsDNS1123Label},
		{"subdomain", spec.Subdomain, utilvalidation.IsDNS1123Label},
		{"priorityClassName", spec.PriorityClassName, utilvalidation.IsDNS1123Subdomain},
	} {
		if name.value != "" {
			f.invalid(p.Child(name.field), name.value, name.check(name.value)...)
		}
	}
	if d := spec.ActiveDeadlineSeconds; d != nil {
		f.invalidIf(*d < 1 || *d > math.MaxInt32, p.Child("activeDeadlineSeconds"), *d, utilvalidation.InclusiveRangeError(1, math.MaxInt32))
	}
	validatePodEnvironment(f, p, spec)
	validatePodSecurity(f, p, spec)
	validatePodResources(f, p, spec)
	validatePlacement(f, p, spec)
	f.given(p.Child("runtimeClassName"), spec.RuntimeClassName, utilvalidation.IsDNS1123Subdomain)
	oneOfIfGiven(f, p.Child("preemptionPolicy"), spec.PreemptionPolicy, corev1.PreemptLowerPriority, corev1.PreemptNever)
}

// setMembers returns the JSON names of the members of a union that are set.
func setMembers(union any) []string {
	var names []string
	for member, value := range reflect.ValueOf(union).Fields() {
		if !value.IsZero() {
			name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
			names = append(names, name)
		}
	}
	return names
}

// validatePodEnvironment checks what a pod says of its network and its gates.
func validatePodEnvironment(f *fieldErrors, p *field.Path, spec *corev1.PodSpec) {
	for i, alias := range spec.HostAliases {
		at := p.Child("hostAliases").Index(i)
		f.ip(at.Child("ip"), alias.IP)
		for j := range alias.Hostnames {
			f.given(at.Child("hostnames").Index(j), &alias.Hostnames[j], utilvalidation.IsDNS1123Subdomain)
		}
	}
	validateDNS(f, p.Child("dnsConfig"), spec)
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

func validateDNS(f *fieldErrors, p *field.Path, spec *corev1.PodSpec) {
	dns, at := spec.DNSConfig, p.Child("nameservers")
	if dns == nil {
		return
	}
	f.require(spec.DNSPolicy != corev1.DNSNone || len(dns.Nameservers) > 0, at, "must provide at least one DNS nameserver when `dnsPolicy` is None")
	f.invalidIf(len(dns.Nameservers) > 3, at, dns.Nameservers, "must not have more than 3 nameservers")
	for i, server := range dns.Nameservers {
		f.ip(at.Index(i), server)
	}
	f.invalidIf(len(dns.Searches) > 32 || len(strings.Join(dns.Searches, " ")) > 2048, p.Child("searches"), dns.Searches, "must not have more than 32 search paths, or 2048 characters in them")
	for i, search := range dns.Searches {
		if search != "." {
			f.given(p.Child("searches").Index(i), new(strings.TrimSuffix(search, ".")), utilvalidation.IsDNS1123SubdomainWithUnderscore)
		}
	}
	for i, option := range dns.Options {
		f.require(option.Name != "", p.Child("options").Index(i), "must not be empty")
	}
}
