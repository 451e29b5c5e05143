package builtin

import (
	"encoding/json"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func defaultDeployment(d *appsv1.Deployment) {
	spec := &d.Spec
	fillPtr(&spec.Replicas, 1)
	fillPtr(&spec.RevisionHistoryLimit, 10)
	fillPtr(&spec.ProgressDeadlineSeconds, 600)
	fill(&spec.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
	if spec.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
		fillPtr(&spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
		fillPtr(&spec.Strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
		fillPtr(&spec.Strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
	}
	defaultPodSpec(&spec.Template.Spec)
}

// deploymentChanged counts annotations too, because they are copied to ReplicaSets.
func deploymentChanged(d, old *appsv1.Deployment) bool {
	return !same(d.Spec, old.Spec) || !same(d.Annotations, old.Annotations)
}

func validateDeployment(f *fieldErrors, d, old *appsv1.Deployment) {
	spec := &d.Spec
	nonNegative(f, specPath.Child("replicas"), spec.Replicas)
	validateWorkload(f, "deployment", spec.Selector, &spec.Template, nil)
	strategy := specPath.Child("strategy")
	switch spec.Strategy.Type {
	case appsv1.RecreateDeploymentStrategyType:
		f.forbidIf(spec.Strategy.RollingUpdate != nil, strategy.Child("rollingUpdate"), "may not be specified when strategy `type` is 'Recreate'")
	case appsv1.RollingUpdateDeploymentStrategyType:
		p, rolling := strategy.Child("rollingUpdate"), spec.Strategy.RollingUpdate
		unavailable, surge := f.amount(p.Child("maxUnavailable"), rolling.MaxUnavailable, true), f.amount(p.Child("maxSurge"), rolling.MaxSurge, false)
		f.invalidIf(unavailable == 0 && surge == 0, p.Child("maxUnavailable"), rolling.MaxUnavailable, "may not be 0 when `maxSurge` is 0")
	default:
		f.add(field.NotSupported(strategy, spec.Strategy, []string{"Recreate", "RollingUpdate"}))
	}
	nonNegative(f, specPath.Child("minReadySeconds"), &spec.MinReadySeconds)
	nonNegative(f, specPath.Child("revisionHistoryLimit"), spec.RevisionHistoryLimit)
	f.invalidIf(*spec.ProgressDeadlineSeconds <= spec.MinReadySeconds, specPath.Child("progressDeadlineSeconds"), *spec.ProgressDeadlineSeconds, "must be greater than minReadySeconds")
	if old != nil {
		f.immutable(specPath.Child("selector"), spec.Selector, old.Spec.Selector)
	}
}

func validateDeploymentStatus(f *fieldErrors, d, _ *appsv1.Deployment) {
	s := d.Status
	validateAtMostReplicas(f, "updatedReplicas", s.UpdatedReplicas, s.Replicas)
	validateReplicaCounts(f, s.Replicas, s.ReadyReplicas, s.AvailableReplicas)
}

func defaultReplicaSet(rs *appsv1.ReplicaSet) {
	fillPtr(&rs.Spec.Replicas, 1)
	defaultPodSpec(&rs.Spec.Template.Spec)
}

func validateReplicaSet(f *fieldErrors, rs, old *appsv1.ReplicaSet) {
	nonNegative(f, specPath.Child("replicas"), rs.Spec.Replicas)
	nonNegative(f, specPath.Child("minReadySeconds"), &rs.Spec.MinReadySeconds)
	validateWorkload(f, "deployment", rs.Spec.Selector, &rs.Spec.Template, nil)
	if old != nil {
		f.immutable(specPath.Child("selector"), rs.Spec.Selector, old.Spec.Selector)
	}
}

func validateReplicaSetStatus(f *fieldErrors, rs, _ *appsv1.ReplicaSet) {
	validateReplicaCounts(f, rs.Status.Replicas, rs.Status.ReadyReplicas, rs.Status.AvailableReplicas)
}

func defaultReplicationController(rc *corev1.ReplicationController) {
	fillPtr(&rc.Spec.Replicas, 1)
	if t := rc.Spec.Template; t != nil {
		defaultPodSpec(&t.Spec)
		if len(rc.Spec.Selector) == 0 {
			rc.Spec.Selector = t.Labels
		}
		if len(rc.Labels) == 0 {
			rc.Labels = t.Labels
		}
	}
}

func validateReplicationController(f *fieldErrors, rc, _ *corev1.ReplicationController) {
	spec, template := &rc.Spec, specPath.Child("template")
	nonNegative(f, specPath.Child("replicas"), spec.Replicas)
	nonNegative(f, specPath.Child("minReadySeconds"), &spec.MinReadySeconds)
	f.require(len(spec.Selector) > 0, specPath.Child("selector"))
	if f.require(spec.Template != nil, template) {
		validateSelectsTemplate(f, &metav1.LabelSelector{MatchLabels: spec.Selector}, spec.Template)
		validateTemplate(f, template, spec.Template, nil)
		oneOf(f, template.Child("spec", "restartPolicy"), spec.Template.Spec.RestartPolicy, corev1.RestartPolicyAlways)
		f.forbidIf(spec.Template.Spec.ActiveDeadlineSeconds != nil, template.Child("spec", "activeDeadlineSeconds"), "activeDeadlineSeconds in ReplicationController is not Supported")
	}
}

// validateWorkload checks the selector and template of a kind that keeps pods running.
func validateWorkload(f *fieldErrors, kind string, selector *metav1.LabelSelector, t *corev1.PodTemplateSpec, claims []string) {
	p := specPath.Child("selector")
	f.require(selector != nil || kind == "daemonset", p)
	if selector != nil {
		f.selector(p, selector)
		f.invalidIf(len(selector.MatchLabels)+len(selector.MatchExpressions) == 0, p, selector, "empty selector is invalid for "+kind)
	}
	validateSelectsTemplate(f, selector, t)
	template := specPath.Child("template")
	validateTemplate(f, template, t, claims)
	oneOf(f, template.Child("spec", "restartPolicy"), t.Spec.RestartPolicy, corev1.RestartPolicyAlways)
	owner := map[string]string{"deployment": "ReplicaSet", "statefulset": "StatefulSet", "daemonset": "DaemonSet"}[kind]
	f.forbidIf(t.Spec.ActiveDeadlineSeconds != nil, template.Child("spec", "activeDeadlineSeconds"), "activeDeadlineSeconds in "+owner+" is not Supported")
}

func validateSelectsTemplate(f *fieldErrors, selector *metav1.LabelSelector, t *corev1.PodTemplateSpec) {
	s, err := metav1.LabelSelectorAsSelector(selector)
	f.invalidIf(err != nil, specPath.Child("selector"), selector, "invalid label selector")
	f.invalidIf(err == nil && !s.Matches(labels.Set(t.Labels)), specPath.Child("template", "metadata", "labels"), t.Labels, "`selector` does not match template `labels`")
}

func validateReplicaCounts(f *fieldErrors, replicas, ready, available int32) {
	nonNegative(f, statusPath.Child("replicas"), &replicas)
	validateAtMostReplicas(f, "readyReplicas", ready, replicas)
	validateAtMostReplicas(f, "availableReplicas", available, replicas)
	f.invalidIf(available > ready, statusPath.Child("availableReplicas"), available, "cannot be greater than readyReplicas")
}

func validateAtMostReplicas(f *fieldErrors, name string, count, replicas int32) {
	nonNegative(f, statusPath.Child(name), &count)
	f.invalidIf(count > replicas, statusPath.Child(name), count, "cannot be greater than status.replicas")
}

func defaultDaemonSet(set *appsv1.DaemonSet) {
	strategy := &set.Spec.UpdateStrategy
	fill(&strategy.Type, appsv1.RollingUpdateDaemonSetStrategyType)
	if strategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		fillPtr(&strategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
		fillPtr(&strategy.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
		fillPtr(&strategy.RollingUpdate.MaxSurge, intstr.FromInt32(0))
	}
	fillPtr(&set.Spec.RevisionHistoryLimit, 10)
	if !metav1.HasAnnotation(set.ObjectMeta, appsv1.DeprecatedTemplateGeneration) {
		// It is there before the field manager looks, so the writer owns it.
		metav1.SetMetaDataAnnotation(&set.ObjectMeta, appsv1.DeprecatedTemplateGeneration, "0")
	}
	defaultPodSpec(&set.Spec.Template.Spec)
}

// prepareDaemonSet counts the template's changes in an annotation, which a
// controller that replaces all annotations finds again after each write.
func prepareDaemonSet(set, old *appsv1.DaemonSet, _ Cluster) error {
	count := 1
	if old != nil {
		count, _ = strconv.Atoi(old.Annotations[appsv1.DeprecatedTemplateGeneration])
		if !same(set.Spec.Template, old.Spec.Template) {
			count++
		}
	}
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, appsv1.DeprecatedTemplateGeneration, strconv.Itoa(count))
	return nil
}

func validateDaemonSet(f *fieldErrors, set, old *appsv1.DaemonSet) {
	spec := &set.Spec
	if old != nil {
		f.immutable(specPath.Child("selector"), spec.Selector, old.Spec.Selector)
	}
	validateWorkload(f, "daemonset", spec.Selector, &spec.Template, nil)
	nonNegative(f, specPath.Child("minReadySeconds"), &spec.MinReadySeconds)
	nonNegative(f, specPath.Child("revisionHistoryLimit"), spec.RevisionHistoryLimit)
	strategy := specPath.Child("updateStrategy")
	switch spec.UpdateStrategy.Type {
	case appsv1.OnDeleteDaemonSetStrategyType:
	case appsv1.RollingUpdateDaemonSetStrategyType:
		p, rolling := strategy.Child("rollingUpdate"), spec.UpdateStrategy.RollingUpdate
		unavailable, surge := f.amount(p.Child("maxUnavailable"), rolling.MaxUnavailable, true), f.amount(p.Child("maxSurge"), rolling.MaxSurge, true)
		f.invalidIf(unavailable != 0 && surge != 0, p.Child("maxSurge"), rolling.MaxSurge, "may not be set when maxUnavailable is non-zero")
		f.require(unavailable != 0 || surge != 0, p.Child("maxUnavailable"), "cannot be 0 when maxSurge is 0")
	default:
		f.add(field.NotSupported(strategy, spec.UpdateStrategy, []string{"RollingUpdate", "OnDelete"}))
	}
}

func defaultStatefulSet(set *appsv1.StatefulSet) {
	spec := &set.Spec
	fillPtr(&spec.Replicas, 1)
	fillPtr(&spec.RevisionHistoryLimit, 10)
	fill(&spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	if spec.UpdateStrategy.Type == "" {
		spec.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		fillPtr(&spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	}
	if rolling := spec.UpdateStrategy.RollingUpdate; rolling != nil && spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType {
		fillPtr(&rolling.Partition, 0)
	}
	fillPtr(&spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	fill(&spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	fill(&spec.PersistentVolumeClaimRetentionPolicy.WhenScaled, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	defaultPodSpec(&spec.Template.Spec)
	for i := range spec.VolumeClaimTemplates {
		claim := &spec.VolumeClaimTemplates[i]
		claim.APIVersion, claim.Kind = "v1", "PersistentVolumeClaim"
		defaultClaim(claim)
	}
}

// prepareStatefulSet drops maxUnavailable, whose feature gate is off in the version that the server reports.
func prepareStatefulSet(set, _ *appsv1.StatefulSet, _ Cluster) error {
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		rolling.MaxUnavailable = nil
	}
	return nil
}

func validateStatefulSet(f *fieldErrors, set, old *appsv1.StatefulSet) {
	spec := &set.Spec
	f.invalidIf(spec.PodManagementPolicy != appsv1.OrderedReadyPodManagement && spec.PodManagementPolicy != appsv1.ParallelPodManagement,
		specPath.Child("podManagementPolicy"), spec.PodManagementPolicy, "must be 'OrderedReady' or 'Parallel'")
	strategy := specPath.Child("updateStrategy")
	switch rolling := spec.UpdateStrategy.RollingUpdate; spec.UpdateStrategy.Type {
	case appsv1.OnDeleteStatefulSetStrategyType:
		f.invalidIf(rolling != nil, strategy.Child("rollingUpdate"), rolling, "only allowed for updateStrategy 'RollingUpdate'")
	case appsv1.RollingUpdateStatefulSetStrategyType:
		if rolling != nil {
			nonNegative(f, strategy.Child("rollingUpdate", "partition"), rolling.Partition)
		}
	default:
		f.invalid(strategy, spec.UpdateStrategy, "must be 'RollingUpdate' or 'OnDelete'")
	}
	nonNegative(f, specPath.Child("replicas"), spec.Replicas)
	nonNegative(f, specPath.Child("minReadySeconds"), &spec.MinReadySeconds)
	if spec.Ordinals != nil {
		nonNegative(f, specPath.Child("ordinals.start"), &spec.Ordinals.Start)
	}
	if spec.ServiceName != "" && old == nil {
		f.label(specPath.Child("serviceName"), spec.ServiceName)
	}
	var claims []string
	for i, claim := range spec.VolumeClaimTemplates {
		claims = append(claims, claim.Name)
		f.label(specPath.Child("template", "spec", "volumes").Index(i).Child("name"), claim.Name)
		if old == nil {
			validateClaimSpec(f, specPath.Child("volumeClaimTemplates").Index(i).Child("spec"), &claim.Spec)
		}
	}
	retention := specPath.Child("persistentVolumeClaimRetentionPolicy")
	oneOf(f, retention.Child("whenDeleted"), spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted, "Retain", "Delete")
	oneOf(f, retention.Child("whenScaled"), spec.PersistentVolumeClaimRetentionPolicy.WhenScaled, "Retain", "Delete")
	template := spec.Template
	template.Spec.Hostname, template.Spec.Subdomain = "", "" // its controller sets them
	validateWorkload(f, "statefulset", spec.Selector, &template, claims)
	if old == nil {
		return
	}
	was := &old.Spec
	f.forbidIf(!same(spec.Selector, was.Selector) || !same(spec.VolumeClaimTemplates, was.VolumeClaimTemplates) ||
		spec.ServiceName != was.ServiceName || spec.PodManagementPolicy != was.PodManagementPolicy, specPath,
		"updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', "+
			"'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden")
}

func validateStatefulSetStatus(f *fieldErrors, set, _ *appsv1.StatefulSet) {
	s := set.Status
	validateAtMostReplicas(f, "readyReplicas", s.ReadyReplicas, s.Replicas)
	validateAtMostReplicas(f, "currentReplicas", s.CurrentReplicas, s.Replicas)
	validateAtMostReplicas(f, "updatedReplicas", s.UpdatedReplicas, s.Replicas)
	validateAtMostReplicas(f, "availableReplicas", s.AvailableReplicas, s.Replicas)
	f.invalidIf(s.AvailableReplicas > s.ReadyReplicas, statusPath.Child("availableReplicas"), s.AvailableReplicas, "cannot be greater than status.readyReplicas")
}

func validateControllerRevision(f *fieldErrors, r, old *appsv1.ControllerRevision) {
	if f.require(r.Data.Raw != nil, field.NewPath("data"), "data is mandatory") && old == nil {
		f.require(json.Unmarshal(r.Data.Raw, &map[string]json.RawMessage{}) == nil, field.NewPath("data"), "data must be a valid JSON object")
	}
	nonNegative(f, field.NewPath("revision"), &r.Revision)
	if old != nil {
		f.immutable(field.NewPath("data"), r.Data, old.Data)
	}
}
