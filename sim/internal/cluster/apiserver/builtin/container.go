package builtin

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var protocols = []corev1.Protocol{corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP}

// envFields matches the fields of its pod that a variable may have as its value.
var envFields = regexp.MustCompile(`^(metadata\.(name|namespace|uid|(labels|annotations)\['.+'\])|spec\.(nodeName|host|serviceAccountName)|status\.(hostIP|podIP)s?)$`)

func (f *fieldErrors) container(p *field.Path, c *corev1.Container, volumes map[string]bool) {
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
		f.env(p.Child("env").Index(i), env)
	}
	for i, from := range c.EnvFrom {
		at := p.Child("envFrom")
		f.invalidIf((from.ConfigMapRef == nil) == (from.SecretRef == nil), at, "", "must specify one of: `configMapRef` or `secretRef`")
		f.require(from.ConfigMapRef == nil || from.ConfigMapRef.Name != "", at.Index(i).Child("configMapRef", "name"))
		f.require(from.SecretRef == nil || from.SecretRef.Name != "", at.Index(i).Child("secretRef", "name"))
	}
	f.mounts(p.Child("volumeMounts"), c.VolumeMounts, volumes)
	oneOf(f, p.Child("imagePullPolicy"), c.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	f.resources(p.Child("resources"), c.Resources)
	if s := c.SecurityContext; s != nil && s.AllowPrivilegeEscalation != nil && s.Privileged != nil {
		f.invalidIf(*s.Privileged && !*s.AllowPrivilegeEscalation, p.Child("securityContext"), s, "cannot set `allowPrivilegeEscalation` to false and `privileged` to true")
	}
	f.containerEnvironment(p, c)
	f.probe(p.Child("livenessProbe"), c.LivenessProbe, true)
	f.probe(p.Child("readinessProbe"), c.ReadinessProbe, false)
	f.probe(p.Child("startupProbe"), c.StartupProbe, true)
}

// initContainer refuses what only a sidecar may have.
func (f *fieldErrors) initContainer(p *field.Path, c *corev1.Container) {
	if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
		return
	}
	const message = "may not be set for init containers without restartPolicy=Always"
	f.forbidIf(c.Lifecycle != nil, p.Child("lifecycle"), message)
	f.forbidIf(c.LivenessProbe != nil, p.Child("livenessProbe"), message)
	f.forbidIf(c.ReadinessProbe != nil, p.Child("readinessProbe"), message)
	f.forbidIf(c.StartupProbe != nil, p.Child("startupProbe"), message)
}

func (f *fieldErrors) env(p *field.Path, env corev1.EnvVar) {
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

func (f *fieldErrors) mounts(p *field.Path, mounts []corev1.VolumeMount, volumes map[string]bool) {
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

func (f *fieldErrors) resources(p *field.Path, r corev1.ResourceRequirements) {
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

func (f *fieldErrors) probe(p *field.Path, probe *corev1.Probe, oneSuccess bool) {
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
