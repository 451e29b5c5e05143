package builtin

import (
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
	f.workload("deployment", spec.Selector, &spec.Template, nil)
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
	f.atMostReplicas("updatedReplicas", s.UpdatedReplicas, s.Replicas)
	f.replicaCounts(s.Replicas, s.ReadyReplicas, s.AvailableReplicas)
}

func defaultReplicaSet(rs *appsv1.ReplicaSet) {
	fillPtr(&rs.Spec.Replicas, 1)
	defaultPodSpec(&rs.Spec.Template.Spec)
}

func validateReplicaSet(f *fieldErrors, rs, old *appsv1.ReplicaSet) {
	nonNegative(f, specPath.Child("replicas"), rs.Spec.Replicas)
	nonNegative(f, specPath.Child("minReadySeconds"), &rs.Spec.MinReadySeconds)
	f.workload("deployment", rs.Spec.Selector, &rs.Spec.Template, nil)
	if old != nil {
		f.immutable(specPath.Child("selector"), rs.Spec.Selector, old.Spec.Selector)
	}
}

func validateReplicaSetStatus(f *fieldErrors, rs, _ *appsv1.ReplicaSet) {
	f.replicaCounts(rs.Status.Replicas, rs.Status.ReadyReplicas, rs.Status.AvailableReplicas)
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
		f.selects(&metav1.LabelSelector{MatchLabels: spec.Selector}, spec.Template)
		f.template(template, spec.Template, nil)
		oneOf(f, template.Child("spec", "restartPolicy"), spec.Template.Spec.RestartPolicy, corev1.RestartPolicyAlways)
	}
}

// workload checks the selector and template of a kind that keeps pods running.
func (f *fieldErrors) workload(kind string, selector *metav1.LabelSelector, t *corev1.PodTemplateSpec, claims []string) {
	p := specPath.Child("selector")
	f.require(selector != nil || kind == "daemonset", p)
	if selector != nil {
		f.selector(p, selector)
		f.invalidIf(len(selector.MatchLabels)+len(selector.MatchExpressions) == 0, p, selector, "empty selector is invalid for "+kind)
	}
	f.selects(selector, t)
	template := specPath.Child("template")
	f.template(template, t, claims)
	oneOf(f, template.Child("spec", "restartPolicy"), t.Spec.RestartPolicy, corev1.RestartPolicyAlways)
	owner := map[string]string{"deployment": "ReplicaSet", "statefulset": "StatefulSet", "daemonset": "DaemonSet"}[kind]
	f.forbidIf(t.Spec.ActiveDeadlineSeconds != nil, template.Child("spec", "activeDeadlineSeconds"), "activeDeadlineSeconds in "+owner+" is not Supported")
}

func (f *fieldErrors) selects(selector *metav1.LabelSelector, t *corev1.PodTemplateSpec) {
	s, err := metav1.LabelSelectorAsSelector(selector)
	f.invalidIf(err != nil, specPath.Child("selector"), selector, "invalid label selector")
	f.invalidIf(err == nil && !s.Matches(labels.Set(t.Labels)), specPath.Child("template", "metadata", "labels"), t.Labels, "`selector` does not match template `labels`")
}

func (f *fieldErrors) replicaCounts(replicas, ready, available int32) {
	nonNegative(f, statusPath.Child("replicas"), &replicas)
	f.atMostReplicas("readyReplicas", ready, replicas)
	f.atMostReplicas("availableReplicas", available, replicas)
	f.invalidIf(available > ready, statusPath.Child("availableReplicas"), available, "cannot be greater than readyReplicas")
}

func (f *fieldErrors) atMostReplicas(name string, count, replicas int32) {
	nonNegative(f, statusPath.Child(name), &count)
	f.invalidIf(count > replicas, statusPath.Child(name), count, "cannot be greater than status.replicas")
}
