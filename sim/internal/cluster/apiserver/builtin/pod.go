package builtin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation/field"
	securityapi "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	"k8s.io/utils/ptr"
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
	mergeLabelKeys(pod)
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
	validatePodSpec(f, specPath, &pod.Spec, nil)
	for c := range containers(&pod.Spec) {
		f.invalidIf(strings.TrimSpace(c.Image) != c.Image, specPath.Child("containers", "image"), c.Image, "must not have leading or trailing whitespace")
	}
	if old != nil {
		validatePodUpdate(f, &pod.Spec, &old.Spec)
		return
	}
	f.forbidIf(len(pod.Spec.EphemeralContainers) > 0, specPath.Child("ephemeralContainers"), "cannot be set on create; use the ephemeralcontainers updates instead")
	f.forbidIf(pod.Spec.NodeName != "" && len(pod.Spec.SchedulingGates) > 0, specPath.Child("nodeName"), "cannot be set until all schedulingGates have been cleared")
}

func validatePodTemplate(f *fieldErrors, t, _ *corev1.PodTemplate) {
	validateTemplate(f, field.NewPath("template"), &t.Template, nil)
}

// validatePodUpdate checks the few changes that a pod allows, and refuses any other.
func validatePodUpdate(f *fieldErrors, spec, old *corev1.PodSpec) {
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
		rest.NodeSelector, rest.Affinity = old.NodeSelector, narrowed(f, rest.Affinity, old.Affinity)
	}
	f.forbidIf(!same(rest, old), specPath, "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,"+
		"`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),"+
		"`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)")
}

// narrowed checks that a gated pod's required node affinity has only been added to. It returns affinity with the old node affinity.
func narrowed(f *fieldErrors, affinity, old *corev1.Affinity) *corev1.Affinity {
	is, was := ptr.Deref(affinity, corev1.Affinity{}), ptr.Deref(old, corev1.Affinity{})
	terms := func(a corev1.Affinity) []corev1.NodeSelectorTerm {
		return ptr.Deref(ptr.Deref(a.NodeAffinity, corev1.NodeAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{}).NodeSelectorTerms
	}
	begins := func(list, with []corev1.NodeSelectorRequirement) bool {
		return len(list) >= len(with) && same(list[:len(with)], with)
	}
	f.invalidIf(len(terms(was)) > 0 && !slices.EqualFunc(terms(is), terms(was), func(a, b corev1.NodeSelectorTerm) bool {
		return begins(a.MatchExpressions, b.MatchExpressions) && begins(a.MatchFields, b.MatchFields)
	}), specPath.Child("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"), terms(is), "only additions are allowed (no mutations or deletions)")
	if is.NodeAffinity = was.NodeAffinity; same(is, was) {
		return old
	}
	return &is
}

const (
	tokenVolumePrefix = "kube-api-access-"
	tokenMountPath    = "/var/run/secrets/kubernetes.io/serviceaccount"
)

// systemPriorities are the classes that every cluster has.
var systemPriorities = map[string]int32{"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}

// admitAccount does not ask that the default account exists: a scenario makes a
// namespace and its pods in one instant, which no real client can.
func admitAccount(pod *corev1.Pod, cluster Cluster) error {
	spec := &pod.Spec
	if _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; mirror {
		return nil
	}
	fill(&spec.ServiceAccountName, DefaultAccount)
	spec.DeprecatedServiceAccount = spec.ServiceAccountName
	account := lookUp[corev1.ServiceAccount](cluster, "serviceaccounts", pod.Namespace, spec.ServiceAccountName)
	if account == nil && spec.ServiceAccountName != DefaultAccount {
		return fmt.Errorf("error looking up service account %s/%s: serviceaccount %[2]q not found", pod.Namespace, spec.ServiceAccountName)
	}
	fillPtr(&account, corev1.ServiceAccount{})
	if len(spec.ImagePullSecrets) == 0 {
		spec.ImagePullSecrets = account.ImagePullSecrets
	}
	if *cmp.Or(spec.AutomountServiceAccountToken, account.AutomountServiceAccountToken, new(true)) {
		mountToken(pod)
	}
	return nil
}

func mountToken(pod *corev1.Pod) {
	spec := &pod.Spec
	name := tokenVolumePrefix + rand.SafeEncodeString(fmt.Sprintf("%05.5s", string(pod.UID)))
	existing := slices.IndexFunc(spec.Volumes, func(v corev1.Volume) bool { return strings.HasPrefix(v.Name, tokenVolumePrefix) })
	if existing >= 0 {
		name = spec.Volumes[existing].Name
	}
	mounted := false
	for c := range containers(spec) {
		if !slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == tokenMountPath }) {
			c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: name, ReadOnly: true, MountPath: tokenMountPath})
			mounted = true
		}
	}
	if !mounted || existing >= 0 {
		return
	}
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
		DefaultMode: new(corev1.ProjectedVolumeSourceDefaultMode),
		Sources: []corev1.VolumeProjection{
			{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token", ExpirationSeconds: new(int64(3607))}},
			{ConfigMap: &corev1.ConfigMapProjection{
				LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"},
				Items:                []corev1.KeyToPath{{Key: "ca.crt", Path: "ca.crt"}},
			}},
			{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{
				{Path: "namespace", FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.namespace"}},
			}}},
		},
	}}})
}

// tolerateBriefOutages lets a pod stay five minutes on a node that is down.
func tolerateBriefOutages(spec *corev1.PodSpec) {
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == key || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}) {
			spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
				Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
			})
		}
	}
}

func admitPriority(pod *corev1.Pod, cluster Cluster) error {
	const resource = "priorityclasses.scheduling.k8s.io"
	spec := &pod.Spec
	value, system := systemPriorities[spec.PriorityClassName]
	class := &schedulingv1.PriorityClass{Value: value}
	if spec.PriorityClassName == "" {
		for _, c := range listAll[schedulingv1.PriorityClass](cluster, resource) {
			if c.GlobalDefault && (class.Name == "" || c.Value < class.Value) {
				class, spec.PriorityClassName = c, c.Name
			}
		}
	} else if !system {
		if class = lookUp[schedulingv1.PriorityClass](cluster, resource, "", spec.PriorityClassName); class == nil {
			return fmt.Errorf("no PriorityClass with name %s was found", spec.PriorityClassName)
		}
	}
	if spec.Priority != nil && *spec.Priority != class.Value {
		return fmt.Errorf("the integer value of priority (%d) must not be provided in pod spec; priority admission controller computed %d from the given PriorityClass name", *spec.Priority, class.Value)
	}
	preemption := ptr.Deref(class.PreemptionPolicy, corev1.PreemptLowerPriority)
	if spec.PreemptionPolicy != nil && *spec.PreemptionPolicy != preemption {
		return fmt.Errorf("the string value of PreemptionPolicy (%s) must not be provided in pod spec; priority admission controller computed %s from the given PriorityClass name", *spec.PreemptionPolicy, preemption)
	}
	spec.Priority, spec.PreemptionPolicy = &class.Value, &preemption
	return nil
}

func admitRuntimeClass(pod *corev1.Pod, cluster Cluster) error {
	spec := &pod.Spec
	if spec.RuntimeClassName == nil && spec.Overhead != nil {
		return errors.New("pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead")
	} else if spec.RuntimeClassName == nil {
		return nil
	}
	class := lookUp[nodev1.RuntimeClass](cluster, "runtimeclasses.node.k8s.io", "", *spec.RuntimeClassName)
	if class == nil {
		return fmt.Errorf("pod rejected: RuntimeClass %q not found", *spec.RuntimeClassName)
	}
	if class.Overhead != nil {
		spec.Overhead = class.Overhead.PodFixed
	}
	if class.Scheduling != nil {
		spec.NodeSelector = labels.Merge(spec.NodeSelector, class.Scheduling.NodeSelector)
		spec.Tolerations = append(spec.Tolerations, class.Scheduling.Tolerations...)
	}
	return nil
}

var securityEvaluator = sync.OnceValues(func() (policy.Evaluator, error) { return policy.NewEvaluator(policy.DefaultChecks(), nil) })

// admitSecurity enforces the Pod Security level in a namespace's labels.
func admitSecurity(pod *corev1.Pod, cluster Cluster) error {
	namespace := lookUp[corev1.Namespace](cluster, "namespaces", "", pod.Namespace)
	if namespace == nil || namespace.Labels[securityapi.EnforceLevelLabel] == "" {
		return nil
	}
	evaluator, err := securityEvaluator()
	if err != nil {
		return err
	}
	// A label that does not parse gives the strictest level, as on a real server.
	levels, _ := securityapi.PolicyToEvaluate(namespace.Labels, securityapi.Policy{Enforce: securityapi.LevelVersion{Version: securityapi.LatestVersion()}})
	if result := policy.AggregateCheckResults(evaluator.EvaluatePod(levels.Enforce, &pod.ObjectMeta, &pod.Spec)); !result.Allowed {
		return fmt.Errorf("violates PodSecurity %q: %s", levels.Enforce.String(), result.ForbiddenDetail())
	}
	return nil
}
