package builtin

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// containers yields a pod's init containers, then its others.
func containers(spec *corev1.PodSpec) iter.Seq[*corev1.Container] {
	return func(yield func(*corev1.Container) bool) {
		for _, list := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}

// defaultPod adds the defaults that a pod gets and a template does not.
func defaultPod(pod *corev1.Pod) {
	defaultPodSpec(&pod.Spec)
	fillPtr(&pod.Spec.EnableServiceLinks, corev1.DefaultEnableServiceLinks)
	if *pod.Spec.TerminationGracePeriodSeconds < 0 {
		pod.Spec.TerminationGracePeriodSeconds = new(int64(1))
	}
	for c := range containers(&pod.Spec) {
		c.Resources.Requests = fillResources(c.Resources.Requests, c.Resources.Limits)
		for i := range c.Ports {
			if pod.Spec.HostNetwork {
				fill(&c.Ports[i].HostPort, c.Ports[i].ContainerPort)
			}
		}
	}
	defaultPodResources(pod)
	for i := range pod.Status.ContainerStatuses {
		roundResources(pod.Status.ContainerStatuses[i].AllocatedResources)
	}
	// podIP and podIPs are two views of one thing, and the older wins.
	if status := &pod.Status; status.PodIP == "" && len(status.PodIPs) > 0 {
		status.PodIP = status.PodIPs[0].IP
	} else if status.PodIP != "" && (len(status.PodIPs) == 0 || status.PodIPs[0].IP != status.PodIP) {
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
}

func defaultPodTemplate(t *corev1.PodTemplate) { defaultPodSpec(&t.Template.Spec) }

func defaultPodSpec(spec *corev1.PodSpec) {
	fill(&spec.DNSPolicy, corev1.DNSClusterFirst)
	fill(&spec.RestartPolicy, corev1.RestartPolicyAlways)
	fill(&spec.SchedulerName, corev1.DefaultSchedulerName)
	fillPtr(&spec.SecurityContext, corev1.PodSecurityContext{})
	fillPtr(&spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	spec.ServiceAccountName = cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount)
	spec.DeprecatedServiceAccount = spec.ServiceAccountName
	roundResources(spec.Overhead)
	for c := range containers(spec) {
		defaultContainer(c)
	}
	// A container's own restartPolicy needs a feature gate that is off, except to make a sidecar.
	for i := range spec.Containers {
		spec.Containers[i].RestartPolicy = nil
	}
	for i, c := range spec.InitContainers {
		if c.RestartPolicy != nil && *c.RestartPolicy != corev1.ContainerRestartPolicyAlways {
			spec.InitContainers[i].RestartPolicy = nil
		}
	}
	if whole := spec.Resources; whole != nil {
		roundResources(whole.Limits, whole.Requests)
	}
	dropImageVolumes(spec)
	for i := range spec.Volumes {
		defaultVolumeSource(&spec.Volumes[i].VolumeSource)
	}
}

// dropImageVolumes takes such volumes away with their mounts, because their feature gate is off.
func dropImageVolumes(spec *corev1.PodSpec) {
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool {
		if v.Image == nil {
			return false
		}
		for c := range containers(spec) {
			c.VolumeMounts = slices.DeleteFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == v.Name })
		}
		return true
	})
}

func defaultContainer(c *corev1.Container) {
	if c.ImagePullPolicy == "" {
		c.ImagePullPolicy = pullPolicy(c.Image)
	}
	fill(&c.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	fill(&c.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	roundResources(c.Resources.Limits, c.Resources.Requests)
	for i := range c.Ports {
		fill(&c.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for _, env := range c.Env {
		if env.ValueFrom != nil {
			defaultFieldRef(env.ValueFrom.FieldRef)
		}
	}
	for _, probe := range []*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if probe == nil {
			continue
		}
		fill(&probe.TimeoutSeconds, 1)
		fill(&probe.PeriodSeconds, 10)
		fill(&probe.SuccessThreshold, 1)
		fill(&probe.FailureThreshold, 3)
		defaultHTTPGet(probe.HTTPGet)
		if probe.GRPC != nil {
			fillPtr(&probe.GRPC.Service, "")
		}
	}
	if c.Lifecycle != nil {
		for _, hook := range []*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
			if hook != nil {
				defaultHTTPGet(hook.HTTPGet)
			}
		}
	}
}

// imageName matches an image's registry, repository and tag.
var imageName = regexp.MustCompile(`^([a-zA-Z0-9]([-.a-zA-Z0-9]*[a-zA-Z0-9])?(:\d+)?/)?[a-z0-9]+(([./_]|__|-+)[a-z0-9]+)*(:\w[-.\w]*)?$`)

// pullPolicy is Always for the tag latest, which an image with neither tag nor digest has, unless its name does not parse.
func pullPolicy(image string) corev1.PullPolicy {
	name, _, pinned := strings.Cut(image, "@")
	_, tag, tagged := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if (tag == "latest" || !tagged && !pinned) && len(name) <= 255 && imageName.MatchString(name) {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func defaultHTTPGet(get *corev1.HTTPGetAction) {
	if get != nil {
		fill(&get.Path, "/")
		fill(&get.Scheme, corev1.URISchemeHTTP)
	}
}

func defaultFieldRef(ref *corev1.ObjectFieldSelector) {
	if ref != nil {
		fill(&ref.APIVersion, "v1")
	}
}

func defaultVolumeSource(v *corev1.VolumeSource) {
	if *v == (corev1.VolumeSource{}) {
		v.EmptyDir = &corev1.EmptyDirVolumeSource{}
	}
	if v.Secret != nil {
		fillPtr(&v.Secret.DefaultMode, corev1.SecretVolumeSourceDefaultMode)
	}
	if v.ConfigMap != nil {
		fillPtr(&v.ConfigMap.DefaultMode, corev1.ConfigMapVolumeSourceDefaultMode)
	}
	if v.HostPath != nil {
		fillPtr(&v.HostPath.Type, corev1.HostPathUnset)
	}
	if v.ISCSI != nil {
		fill(&v.ISCSI.ISCSIInterface, "default")
	}
	if v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil {
		defaultClaimSpec(&v.Ephemeral.VolumeClaimTemplate.Spec)
	}
	if v.DownwardAPI != nil {
		fillPtr(&v.DownwardAPI.DefaultMode, corev1.DownwardAPIVolumeSourceDefaultMode)
		defaultFiles(v.DownwardAPI.Items)
	}
	if v.Projected == nil {
		return
	}
	fillPtr(&v.Projected.DefaultMode, corev1.ProjectedVolumeSourceDefaultMode)
	for _, source := range v.Projected.Sources {
		if source.ServiceAccountToken != nil {
			fillPtr(&source.ServiceAccountToken.ExpirationSeconds, 3600)
		}
		if source.DownwardAPI != nil {
			defaultFiles(source.DownwardAPI.Items)
		}
	}
}

func defaultFiles(files []corev1.DownwardAPIVolumeFile) {
	for _, file := range files {
		defaultFieldRef(file.FieldRef)
	}
}

func roundResources(lists ...corev1.ResourceList) {
	for _, list := range lists {
		for name, quantity := range list {
			quantity.RoundUp(resource.Milli)
			list[name] = quantity
		}
	}
}

// fillResources returns list with each resource of from that it lacks.
func fillResources(list, from corev1.ResourceList) corev1.ResourceList {
	for name, quantity := range from {
		if list == nil {
			list = corev1.ResourceList{}
		}
		if _, has := list[name]; !has {
			list[name] = quantity.DeepCopy()
		}
	}
	return list
}
