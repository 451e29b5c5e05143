package builtin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func preparePod(pod, old *corev1.Pod, cluster Cluster) error {
	tolerateBriefOutages(&pod.Spec)
	if old != nil {
		fill(&pod.Spec.Priority, old.Spec.Priority)
		fill(&pod.Spec.PreemptionPolicy, old.Spec.PreemptionPolicy)
		return nil
	}
	for _, admit := range []func(*corev1.Pod, Cluster) error{admitAccount, admitPriority, admitRuntimeClass, admitSecurity} {
		if err := admit(pod, cluster); err != nil {
			// Admission runs before a name is generated.
			name := pod.Name
			if pod.GenerateName != "" {
				name = pod.GenerateName
			}
			return apierrors.NewForbidden(corev1.Resource("pods"), name, err)
		}
	}
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, QOSClass: qosClass(&pod.Spec)}
	if len(pod.Spec.SchedulingGates) > 0 {
		pod.Status.Conditions = []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now().Rfc3339Copy(),
			Reason: corev1.PodReasonSchedulingGated, Message: "Scheduling is blocked due to non-empty scheduling gates",
		}}
	}
	return nil
}

func preparePodStatus(pod, old *corev1.Pod) {
	pod.OwnerReferences = old.OwnerReferences
	fill(&pod.Status.QOSClass, old.Status.QOSClass)
	fill(&pod.Status.ObservedGeneration, old.Status.ObservedGeneration)
}

func qosClass(spec *corev1.PodSpec) corev1.PodQOSClass {
	var all []corev1.ResourceRequirements
	for c := range containers(spec) {
		all = append(all, c.Resources)
	}
	if spec.Resources != nil {
		all = []corev1.ResourceRequirements{*spec.Resources}
	}
	asks, guaranteed := false, true
	for _, r := range all {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := r.Requests[name], r.Limits[name]
			asks = asks || request.Sign() > 0 || limit.Sign() > 0
			guaranteed = guaranteed && limit.Sign() > 0 && request.Equal(limit)
		}
	}
	switch {
	case !asks:
		return corev1.PodQOSBestEffort
	case guaranteed:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}

// podGrace is zero for a pod that no kubelet needs to stop.
func podGrace(pod *corev1.Pod, asked *int64) int64 {
	if pod.Spec.NodeName == "" || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return 0
	}
	fill(&asked, pod.Spec.TerminationGracePeriodSeconds)
	if *asked < 0 {
		return 1
	}
	return *asked
}

func validatePod(f *fieldErrors, pod, old *corev1.Pod) {
	f.podSpec(specPath, &pod.Spec, nil)
	if old != nil {
		f.podUpdate(&pod.Spec, &old.Spec)
		return
	}
	f.forbidIf(len(pod.Spec.EphemeralContainers) > 0, specPath.Child("ephemeralContainers"), "cannot be set on create; use the ephemeralcontainers updates instead")
	f.forbidIf(pod.Spec.NodeName != "" && len(pod.Spec.SchedulingGates) > 0, specPath.Child("nodeName"), "cannot be set until all schedulingGates have been cleared")
}

func validatePodTemplate(f *fieldErrors, t, _ *corev1.PodTemplate) {
	f.template(field.NewPath("template"), &t.Template, nil)
}

// podUpdate checks the few changes that a pod allows, and refuses any other.
func (f *fieldErrors) podUpdate(spec, old *corev1.PodSpec) {
	if len(spec.Containers) != len(old.Containers) || len(spec.InitContainers) != len(old.InitContainers) {
		list := "containers"
		if len(spec.Containers) == len(old.Containers) {
			list = "initContainers"
		}
		f.add(field.Forbidden(specPath.Child(list), "pod updates may not add or remove containers"))
		return
	}
	if was, is := old.ActiveDeadlineSeconds, spec.ActiveDeadlineSeconds; was != nil {
		p := specPath.Child("activeDeadlineSeconds")
		f.invalidIf(is == nil, p, is, "must not update from a positive integer to nil value")
		f.invalidIf(is != nil && *is > *was, p, is, "must be less than or equal to previous value")
	}
	f.forbidIf(slices.ContainsFunc(old.Tolerations, func(was corev1.Toleration) bool {
		return !slices.ContainsFunc(spec.Tolerations, func(is corev1.Toleration) bool { return is.MatchToleration(&was) })
	}), specPath.Child("tolerations"), "existing toleration can not be modified except its tolerationSeconds")
	for i, gate := range spec.SchedulingGates {
		f.forbidIf(!slices.Contains(old.SchedulingGates, gate), specPath.Child("schedulingGates").Index(i).Child("name"),
			"only deletion is allowed, but found new scheduling gate '"+gate.Name+"'")
	}

	rest := spec.DeepCopy()
	for i := range rest.Containers {
		rest.Containers[i].Image = old.Containers[i].Image
	}
	for i := range rest.InitContainers {
		rest.InitContainers[i].Image = old.InitContainers[i].Image
	}
	rest.ActiveDeadlineSeconds, rest.Tolerations, rest.SchedulingGates = old.ActiveDeadlineSeconds, old.Tolerations, old.SchedulingGates
	if len(old.SchedulingGates) > 0 {
		// Until its gates are gone, a pod's choice of nodes may be narrowed.
		f.invalidIf(slices.ContainsFunc(sortedKeys(old.NodeSelector), func(key string) bool { return spec.NodeSelector[key] != old.NodeSelector[key] }),
			specPath.Child("nodeSelector"), spec.NodeSelector, "only additions to spec.nodeSelector are allowed (no mutations or deletions)")
		rest.NodeSelector, rest.Affinity = old.NodeSelector, old.Affinity
	}
	f.forbidIf(!same(rest, old), specPath, "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,"+
		"`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),"+
		"`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)")
}
