package builtin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
	securityapi "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
)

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
	spec.Priority = &class.Value
	spec.PreemptionPolicy = cmp.Or(class.PreemptionPolicy, new(corev1.PreemptLowerPriority))
	return nil
}

func admitRuntimeClass(pod *corev1.Pod, cluster Cluster) error {
	spec := &pod.Spec
	if spec.RuntimeClassName == nil {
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
