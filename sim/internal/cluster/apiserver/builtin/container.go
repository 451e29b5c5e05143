package builtin

import (
	"fmt"
	"regexp"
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

func validateContainer(f *fieldErrors, p *field.Path, c *corev1.Container, pod podParts) {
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
		f.optional(at.Index(i).Child("prefix"), &from.Prefix, utilvalidation.IsRelaxedEnvVarName)
		if from.ConfigMapRef != nil {
			f.subdomain(at.Index(i).Child("configMapRef", "name"), from.ConfigMapRef.Name)
		}
		if from.SecretRef != nil {
			f.subdomain(at.Index(i).Child("secretRef", "name"), from.SecretRef.Name)
		}
	}
	validateMounts(f, p.Child("volumeMounts"), c, pod.volumes)
	validateBlockDevices(f, p.Child("volumeDevices"), c, pod)
	oneOf(f, p.Child("imagePullPolicy"), c.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	oneOf(f, p.Child("terminationMessagePolicy"), c.TerminationMessagePolicy, corev1.TerminationMessageFallbackToLogsOnError, corev1.TerminationMessageReadFile)
	validateContainerResources(f, p, c, pod.PodSpec)
	validateContainerSecurity(f, p, c, pod.PodSpec)
	if c.Lifecycle != nil {
		validateLifecycleHook(f, p.Child("lifecycle", "postStart"), c.Lifecycle.PostStart, *pod.TerminationGracePeriodSeconds)
		validateLifecycleHook(f, p.Child("lifecycle", "preStop"), c.Lifecycle.PreStop, *pod.TerminationGracePeriodSeconds)
	}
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
	validateFieldRef(f, p.Child("fieldRef"), from.FieldRef, envFields)
	if from.ResourceFieldRef != nil {
		validateResourceRef(f, p.Child("resourceFieldRef"), from.ResourceFieldRef)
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

func validateProbe(f *fieldErrors, p *field.Path, probe *corev1.Probe, oneSuccess bool) {
	if probe == nil {
		return
	}
	if !validateHandler(f, p, setMembers(probe.ProbeHandler), probe.Exec, probe.HTTPGet, probe.TCPSocket) && probe.GRPC != nil {
		f.port(p.Child("grpc", "port"), probe.GRPC.Port)
	}
	nonNegative(f, p.Child("initialDelaySeconds"), &probe.InitialDelaySeconds)
	nonNegative(f, p.Child("timeoutSeconds"), &probe.TimeoutSeconds)
	nonNegative(f, p.Child("periodSeconds"), &probe.PeriodSeconds)
	nonNegative(f, p.Child("failureThreshold"), &probe.FailureThreshold)
	nonNegative(f, p.Child("successThreshold"), &probe.SuccessThreshold)
	positive(f, p.Child("terminationGracePeriodSeconds"), probe.TerminationGracePeriodSeconds)
	f.invalidIf(!oneSuccess && probe.TerminationGracePeriodSeconds != nil, p.Child("terminationGracePeriodSeconds"), probe.TerminationGracePeriodSeconds, "must not be set for readinessProbes")
	f.invalidIf(oneSuccess && probe.SuccessThreshold != 1, p.Child("successThreshold"), probe.SuccessThreshold, "must be 1")
}

func validateLifecycleHook(f *fieldErrors, p *field.Path, hook *corev1.LifecycleHandler, grace int64) {
	if hook == nil {
		return
	}
	if !validateHandler(f, p, setMembers(*hook), hook.Exec, hook.HTTPGet, hook.TCPSocket) && hook.Sleep != nil {
		f.invalidIf(hook.Sleep.Seconds < 0 || hook.Sleep.Seconds > grace, p.Child("sleep"), hook.Sleep.Seconds,
			fmt.Sprintf("must be non-negative and less than terminationGracePeriodSeconds (%d)", grace))
	}
}

// validateHandler checks that a probe or a hook has one action, of which given has the names.
// It checks the first that is set among those which both can have, and reports whether there was one.
func validateHandler(f *fieldErrors, p *field.Path, given []string, exec *corev1.ExecAction, get *corev1.HTTPGetAction, socket *corev1.TCPSocketAction) bool {
	if f.require(len(given) > 0, p, "must specify a handler type") {
		for _, extra := range given[1:] {
			f.add(field.Forbidden(p.Child(extra), "may not specify more than 1 handler type"))
		}
	}
	switch {
	case exec != nil:
		f.require(len(exec.Command) > 0, p.Child("exec", "command"))
	case get != nil:
		validateHTTPGet(f, p.Child("httpGet"), get)
	case socket != nil:
		f.portOrName(p.Child("tcpSocket", "port"), socket.Port)
	default:
		return false
	}
	return true
}

func validateHTTPGet(f *fieldErrors, p *field.Path, get *corev1.HTTPGetAction) {
	f.portOrName(p.Child("port"), get.Port)
	oneOf(f, p.Child("scheme"), get.Scheme, corev1.URISchemeHTTP, corev1.URISchemeHTTPS)
	for _, header := range get.HTTPHeaders {
		f.given(p.Child("httpHeaders"), &header.Name, utilvalidation.IsHTTPHeaderName)
	}
}

// validateFieldRef checks a reference to a field of the pod, which may be nil.
func validateFieldRef(f *fieldErrors, p *field.Path, ref *corev1.ObjectFieldSelector, allowed *regexp.Regexp) {
	if p = p.Child("fieldPath"); ref == nil || !f.require(ref.FieldPath != "", p) {
		return
	}
	f.invalidIf(ref.APIVersion != "v1", p, ref.FieldPath, "error converting fieldPath: unsupported pod version: "+ref.APIVersion)
	f.invalidIf(!allowed.MatchString(ref.FieldPath), p, ref.FieldPath, "field label not supported: "+ref.FieldPath)
	if _, key, subscripted := strings.Cut(strings.TrimSuffix(ref.FieldPath, "']"), "['"); subscripted {
		f.given(p, new(strings.ToLower(key)), content.IsLabelKey)
	}
}
