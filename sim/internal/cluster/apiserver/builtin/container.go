package builtin

import (
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var protocols = []corev1.Protocol{corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP}

// envFields matches the fields of its pod that a variable may have as its value.
var envFields = regexp.MustCompile(`^(metadata\.(name|namespace|uid|(labels|annotations)\['.+'\])|spec\.(nodeName|host|serviceAccountName)|status\.(hostIP|podIP)s?)$`)

func validateContainer(f *fieldErrors, p *field.Path, c *corev1.Container, volumes map[string]bool) {
	f.label(p.Child("name"), c.Name)
	f.require(c.Image != "", p.Child("image"))
	portNames := map[string]bool{}
	for i, port := range c.Ports {
		at := p.Child("ports").Index(i)
		if port.Name != "" {
			f.invalid(at.Child("name"), port.Name, utilvalidation.IsValidPortName(port.Name)...)
			unique(f, at.Child("name"), portNames, port.Name)
		}
		if f.require(port.ContainerPort != 0, at.Child("containerPort")) {
			f.port(at.Child("containerPort"), port.ContainerPort)
		}
		if port.HostPort != 0 {
			f.port(at.Child("hostPort"), port.HostPort)
		}
		oneOf(f, at.Child("protocol"), port.Protocol, protocols...)
	}
	for i, env := range c.Env {
		validateEnv(f, p.Child("env").Index(i), env)
	}
	for i, from := range c.EnvFrom {
		at := p.Child("envFrom")
		f.invalidIf((from.ConfigMapRef == nil) == (from.SecretRef == nil), at, "", "must specify one of: `configMapRef` or `secretRef`")
		f.require(from.ConfigMapRef == nil || from.ConfigMapRef.Name != "", at.Index(i).Child("configMapRef", "name"))
		f.require(from.SecretRef == nil || from.SecretRef.Name != "", at.Index(i).Child("secretRef", "name"))
	}
	validateMounts(f, p.Child("volumeMounts"), c.VolumeMounts, volumes)
	oneOf(f, p.Child("imagePullPolicy"), c.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	validateResources(f, p.Child("resources"), c.Resources)
	if s := c.SecurityContext; s != nil && s.AllowPrivilegeEscalation != nil && s.Privileged != nil {
		f.invalidIf(*s.Privileged && !*s.AllowPrivilegeEscalation, p.Child("securityContext"), s, "cannot set `allowPrivilegeEscalation` to false and `privileged` to true")
	}
	validateContainerEnvironment(f, p, c)
	validateProbe(f, p.Child("livenessProbe"), c.LivenessProbe, true)
	validateProbe(f, p.Child("readinessProbe"), c.ReadinessProbe, false)
	validateProbe(f, p.Child("startupProbe"), c.StartupProbe, true)
}

// validateInitContainer refuses what only a sidecar may have.
func validateInitContainer(f *fieldErrors, p *field.Path, c *corev1.Container) {
	if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
		return
	}
	const message = "may not be set for init containers without restartPolicy=Always"
	f.forbidIf(c.Lifecycle != nil, p.Child("lifecycle"), message)
	f.forbidIf(c.LivenessProbe != nil, p.Child("livenessProbe"), message)
	f.forbidIf(c.ReadinessProbe != nil, p.Child("readinessProbe"), message)
	f.forbidIf(c.StartupProbe != nil, p.Child("startupProbe"), message)
}

func validateEnv(f *fieldErrors, p *field.Path, env corev1.EnvVar) {
	if f.require(env.Name != "", p.Child("name")) {
		f.invalid(p.Child("name"), env.Name, utilvalidation.IsRelaxedEnvVarName(env.Name)...)
	}
	from := env.ValueFrom
	if from == nil {
		return
	}
	p = p.Child("valueFrom")
	key := func(at *field.Path, name, key string) {
		f.invalid(at.Child("name"), name, validation.NameIsDNSSubdomain(name, false)...)
		if f.require(key != "", at.Child("key")) {
			f.invalid(at.Child("key"), key, utilvalidation.IsConfigMapKey(key)...)
		}
	}
	if ref := from.FieldRef; ref != nil {
		f.invalidIf(!envFields.MatchString(ref.FieldPath), p.Child("fieldRef", "fieldPath"), ref.FieldPath, "field label not supported: "+ref.FieldPath)
	}
	if ref := from.ConfigMapKeyRef; ref != nil {
		key(p.Child("configMapKeyRef"), ref.Name, ref.Key)
	}
	if ref := from.SecretKeyRef; ref != nil {
		key(p.Child("secretKeyRef"), ref.Name, ref.Key)
	}
	switch sources := len(setMembers(*from)); {
	case sources == 0:
		f.invalid(p, "", "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`")
	case env.Value != "":
		f.invalid(p, "", "may not be specified when `value` is not empty")
	case sources > 1:
		f.invalid(p, "", "may not have more than one field specified at a time")
	}
}

func validateMounts(f *fieldErrors, p *field.Path, mounts []corev1.VolumeMount, volumes map[string]bool) {
	paths := map[string]bool{}
	for i, m := range mounts {
		at := p.Index(i)
		f.require(m.Name != "", at.Child("name"))
		if !volumes[m.Name] {
			f.add(field.NotFound(at.Child("name"), m.Name))
		}
		f.require(m.MountPath != "", at.Child("mountPath"))
		f.invalidIf(paths[m.MountPath], at.Child("mountPath"), m.MountPath, "must be unique")
		paths[m.MountPath] = true
		f.invalidIf(path.IsAbs(m.SubPath), p.Child("subPath"), m.SubPath, "must be a relative path")
		f.invalidIf(slices.Contains(strings.Split(m.SubPath, "/"), ".."), p.Child("subPath"), m.SubPath, "must not contain '..'")
	}
}

func validateResources(f *fieldErrors, p *field.Path, r corev1.ResourceRequirements) {
	amounts := func(at *field.Path, list corev1.ResourceList) {
		for _, name := range sortedKeys(list) {
			quantity := list[name]
			if !strings.Contains(string(name), "/") && !overcommitted(name) && !strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
				f.invalid(at.Key(string(name)), name, "must be a standard resource type or fully qualified", "must be a standard resource for containers")
			}
			f.invalidIf(quantity.Sign() < 0, at.Key(string(name)), quantity.String(), validation.IsNegativeErrorMsg)
		}
	}
	amounts(p.Child("limits"), r.Limits)
	amounts(p.Child("requests"), r.Requests)
	for _, name := range sortedKeys(r.Requests) {
		request := r.Requests[name]
		limit, limited := r.Limits[name]
		switch exact := !overcommitted(name) && strings.ContainsAny(string(name), "/-"); {
		case exact && !limited:
			f.require(false, p.Child("limits"), "Limit must be set for non overcommitable resources")
		case exact && !request.Equal(limit):
			f.invalid(p.Child("requests"), request.String(), fmt.Sprintf("must be equal to %s limit of %s", name, limit.String()))
		case limited && request.Cmp(limit) > 0:
			f.invalid(p.Child("requests"), request.String(), fmt.Sprintf("must be less than or equal to %s limit of %s", name, limit.String()))
		}
	}
}

// overcommitted says whether a request may be below its limit.
func overcommitted(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage ||
		strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

func validateProbe(f *fieldErrors, p *field.Path, probe *corev1.Probe, oneSuccess bool) {
	if probe == nil {
		return
	}
	if handlers := setMembers(probe.ProbeHandler); f.require(len(handlers) > 0, p, "must specify a handler type") {
		for _, extra := range handlers[1:] {
			f.add(field.Forbidden(p.Child(extra), "may not specify more than 1 handler type"))
		}
	}
	switch {
	case probe.Exec != nil:
		f.require(len(probe.Exec.Command) > 0, p.Child("exec", "command"))
	case probe.HTTPGet != nil:
		f.portOrName(p.Child("httpGet", "port"), probe.HTTPGet.Port)
		oneOf(f, p.Child("httpGet", "scheme"), probe.HTTPGet.Scheme, corev1.URISchemeHTTP, corev1.URISchemeHTTPS)
	case probe.TCPSocket != nil:
		f.portOrName(p.Child("tcpSocket", "port"), probe.TCPSocket.Port)
	case probe.GRPC != nil:
		f.port(p.Child("grpc", "port"), probe.GRPC.Port)
	}
	nonNegative(f, p.Child("initialDelaySeconds"), &probe.InitialDelaySeconds)
	nonNegative(f, p.Child("timeoutSeconds"), &probe.TimeoutSeconds)
	nonNegative(f, p.Child("periodSeconds"), &probe.PeriodSeconds)
	nonNegative(f, p.Child("failureThreshold"), &probe.FailureThreshold)
	f.invalidIf(oneSuccess && probe.SuccessThreshold != 1, p.Child("successThreshold"), probe.SuccessThreshold, "must be 1")
}

// validatePodEnvironment checks what a pod says of its network, its users and its gates.
func validatePodEnvironment(f *fieldErrors, p *field.Path, spec *corev1.PodSpec) {
	if s, at := spec.SecurityContext, p.Child("securityContext"); s != nil {
		validateIdentities(f, at, s.RunAsUser, s.RunAsGroup)
		validateIdentity(f, at.Child("fsGroup"), s.FSGroup)
		validateSeccomp(f, at.Child("seccompProfile"), s.SeccompProfile)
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

// validateContainerEnvironment checks a container's hooks and users.
func validateContainerEnvironment(f *fieldErrors, p *field.Path, c *corev1.Container) {
	oneOf(f, p.Child("terminationMessagePolicy"), c.TerminationMessagePolicy, corev1.TerminationMessageFallbackToLogsOnError, corev1.TerminationMessageReadFile)
	if s := c.SecurityContext; s != nil {
		validateIdentities(f, p.Child("securityContext"), s.RunAsUser, s.RunAsGroup)
		validateSeccomp(f, p.Child("securityContext", "seccompProfile"), s.SeccompProfile)
	}
	if c.Lifecycle != nil {
		validateLifecycleHook(f, p.Child("lifecycle", "postStart"), c.Lifecycle.PostStart)
		validateLifecycleHook(f, p.Child("lifecycle", "preStop"), c.Lifecycle.PreStop)
	}
}

func validateLifecycleHook(f *fieldErrors, p *field.Path, hook *corev1.LifecycleHandler) {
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

func validateIdentities(f *fieldErrors, p *field.Path, user, group *int64) {
	validateIdentity(f, p.Child("runAsUser"), user)
	validateIdentity(f, p.Child("runAsGroup"), group)
}

func validateIdentity(f *fieldErrors, p *field.Path, id *int64) {
	f.invalidIf(id != nil && (*id < 0 || *id > math.MaxInt32), p, id, utilvalidation.InclusiveRangeError(0, math.MaxInt32))
}

func validateSeccomp(f *fieldErrors, p *field.Path, profile *corev1.SeccompProfile) {
	if profile != nil && f.require(profile.Type != "", p.Child("type"), "type is required when seccompProfile is set") {
		oneOf(f, p.Child("type"), profile.Type, corev1.SeccompProfileTypeLocalhost, corev1.SeccompProfileTypeRuntimeDefault, corev1.SeccompProfileTypeUnconfined)
		f.require(profile.Type != corev1.SeccompProfileTypeLocalhost || profile.LocalhostProfile != nil, p.Child("localhostProfile"), "must be set when seccomp type is Localhost")
	}
}

// validateKeyPaths checks the files that keys of a ConfigMap or a Secret become.
func validateKeyPaths(f *fieldErrors, p *field.Path, items []corev1.KeyToPath) {
	for i, item := range items {
		at := p.Index(i)
		f.require(item.Key != "", at.Child("key"))
		f.require(item.Path != "", at.Child("path"))
		f.invalidIf(path.IsAbs(item.Path) || strings.HasPrefix(item.Path, "..") || slices.Contains(strings.Split(item.Path, "/"), ".."),
			at.Child("path"), item.Path, "must be a relative path without '..'")
		validateFileMode(f, at.Child("mode"), item.Mode)
	}
}
