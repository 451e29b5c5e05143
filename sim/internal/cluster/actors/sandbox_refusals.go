package actors

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// notModelled is an error that stops the run, where others only keep a container waiting.
type notModelled string

func (e notModelled) Error() string { return string(e) }

// unsupported names the first thing that a pod asks for and that its programs cannot be given.
func (s *sandbox) unsupported() error {
	spec := &s.pod.Spec
	what := ""
	switch dns := spec.DNSConfig; {
	case spec.HostNetwork:
		what = "hostNetwork"
	case len(spec.HostAliases) > 0:
		what = "hostAliases"
	case spec.DNSPolicy == corev1.DNSNone:
		what = "dnsPolicy: " + string(spec.DNSPolicy)
	case dns != nil && len(dns.Nameservers)+len(dns.Searches) > 0:
		what = "the name servers and search domains of dnsConfig"
	case len(spec.EphemeralContainers) > 0:
		what = "ephemeral containers"
	}
	// These annotations script the pretended containers, so there must be one.
	if !slices.ContainsFunc(s.containers, func(c *container) bool { return c.main() && !c.program() }) {
		for _, key := range []string{annotationPrefix + delayReady, annotationPrefix + delayRun, annotationPrefix + delayStop, exitCodeAnnotation} {
			if _, given := s.pod.Annotations[key]; given {
				what = cmp.Or(what, "the annotation "+key)
			}
		}
	}
	for _, c := range s.containers {
		if c.spec.RestartPolicy != nil && !c.sidecar {
			what = cmp.Or(what, "the container "+c.spec.Name+"'s own restart policy")
		}
		if own := c.unsupported(); what == "" && own != "" && c.program() {
			what = own + " of the container " + c.spec.Name
		}
	}
	if what == "" {
		return nil
	}
	return fmt.Errorf("%s in the pod %s, which runs a program; take that out of the manifest that the scenario applies", what, s.name)
}

func (c *container) unsupported() string {
	hooks := cmp.Or(c.spec.Lifecycle, &corev1.Lifecycle{})
	switch {
	case hooks.PostStart != nil:
		return "the postStart hook"
	case hooks.PreStop != nil && hooks.PreStop.Exec != nil:
		return "the exec preStop hook"
	case hooks.PreStop != nil && hooks.PreStop.HTTPGet != nil && hooks.PreStop.HTTPGet.Host != "":
		return "the host in the preStop hook"
	case len(c.spec.VolumeDevices) > 0:
		return "the volumeDevices"
	}
	for i, probe := range []*corev1.Probe{c.spec.StartupProbe, c.spec.ReadinessProbe, c.spec.LivenessProbe} {
		switch which := []string{"startup", "readiness", "liveness"}[i]; {
		case probe == nil:
		case probe.Exec != nil && !c.scripts(probe):
			return "the exec " + which + " probe, for which `cluster.pods` has no reply,"
		case probe.HTTPGet != nil && probe.HTTPGet.Host != "" || probe.TCPSocket != nil && probe.TCPSocket.Host != "":
			return "the host in the " + which + " probe"
		case c.sandbox.pretendsPort(portNumber(probedPort(probe.ProbeHandler), *c.spec)):
			return "a pretended container's port in the " + which + " probe"
		}
	}
	for _, v := range c.sandbox.pod.Spec.Volumes {
		if kind := unsupportedVolume(&v.VolumeSource); kind != "" && mountsVolume(*c.spec, v.Name) {
			return "the " + kind + " volume " + v.Name
		}
	}
	return ""
}

func (s *sandbox) pretendsPort(port int32) bool {
	return slices.ContainsFunc(s.containers, func(c *container) bool { return !c.program() && declaresPort(*c.spec, port) })
}

func mountsVolume(c corev1.Container, volume string) bool {
	return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume })
}

// unsupportedVolume returns the manifest's word for a source that is not modelled, or "".
func unsupportedVolume(v *corev1.VolumeSource) string {
	if v.Projected != nil {
		for _, p := range v.Projected.Sources {
			if p.ConfigMap == nil && p.Secret == nil && p.DownwardAPI == nil && p.ServiceAccountToken == nil && memberOf(&p) != "" {
				return "projected " + memberOf(&p)
			}
		}
	} else if v.ConfigMap == nil && v.Secret == nil && v.DownwardAPI == nil && v.EmptyDir == nil && v.PersistentVolumeClaim == nil && v.Ephemeral == nil {
		return memberOf(v)
	}
	return ""
}

// memberOf names the member of a union that is set.
func memberOf[T any](union *T) string {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(union) // it came from that form
	return cmp.Or(slices.Sorted(maps.Keys(fields))...)
}
