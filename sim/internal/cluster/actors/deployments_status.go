package actors

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The reasons of the Progressing condition that say where a rollout stands.
const (
	rolloutMoving   = "ReplicaSetUpdated"
	rolloutDone     = "NewReplicaSetAvailable"
	rolloutPaused   = "DeploymentPaused"
	rolloutTimedOut = "ProgressDeadlineExceeded"
)

// report writes a Deployment's status and, with it, its revision.
func (d *deploymentController) report(r rollout) error {
	next := r.DeepCopy()
	next.Status = appsv1.DeploymentStatus{ObservedGeneration: r.Generation, Conditions: next.Status.Conditions}
	status := &next.Status
	status.Conditions = slices.DeleteFunc(status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == appsv1.DeploymentReplicaFailure })
	var failure *appsv1.ReplicaSetCondition
	for _, rs := range r.sets() {
		status.Replicas += rs.Status.Replicas
		status.ReadyReplicas += rs.Status.ReadyReplicas
		status.AvailableReplicas += rs.Status.AvailableReplicas
		if len(rs.Status.Conditions) > 0 {
			failure = &rs.Status.Conditions[0]
		}
	}
	status.UnavailableReplicas = max(0, wanted(r.sets()...)-status.AvailableReplicas)
	if r.current != nil {
		status.UpdatedReplicas = r.current.Status.Replicas
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, revisionAnnotation, r.current.Annotations[revisionAnnotation])
	}
	if status.AvailableReplicas >= *r.Spec.Replicas-r.unavailable() {
		setDeploymentCondition(status, appsv1.DeploymentAvailable, corev1.ConditionTrue, "MinimumReplicasAvailable", "Deployment has minimum availability.")
	} else {
		setDeploymentCondition(status, appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
	}
	if r.DeletionTimestamp == nil {
		d.reportProgress(r, next)
	}
	if failure != nil {
		status.Conditions = append(status.Conditions, appsv1.DeploymentCondition{
			Type: appsv1.DeploymentReplicaFailure, Status: failure.Status, Reason: failure.Reason, Message: failure.Message,
			LastUpdateTime: failure.LastTransitionTime, LastTransitionTime: failure.LastTransitionTime,
		})
	}
	if same(next.Status, r.Status) && same(next.Annotations, r.Annotations) {
		return nil
	}
	return d.update(deploymentKind, next, "status")
}

func (d *deploymentController) reportProgress(r rollout, next *appsv1.Deployment) {
	is, was, replicas := &next.Status, r.Status, *r.Spec.Replicas
	subject := fmt.Sprintf("Deployment %q", r.Name)
	if r.current != nil {
		subject = fmt.Sprintf("ReplicaSet %q", r.current.Name)
	}
	set := func(status corev1.ConditionStatus, reason, message string) *appsv1.DeploymentCondition {
		return setDeploymentCondition(is, appsv1.DeploymentProgressing, status, reason, message)
	}
	var progress appsv1.DeploymentCondition
	if i := slices.IndexFunc(is.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == appsv1.DeploymentProgressing }); i >= 0 {
		progress = is.Conditions[i]
	}
	newRevision := next.Annotations[revisionAnnotation] != r.Annotations[revisionAnnotation]
	switch {
	case r.Spec.Paused && progress.Reason == rolloutTimedOut:
		return
	case r.Spec.Paused:
		set(corev1.ConditionUnknown, rolloutPaused, "Deployment is paused")
		return
	case r.current != nil && is.UpdatedReplicas == replicas && is.Replicas == replicas && is.AvailableReplicas == replicas:
		set(corev1.ConditionTrue, rolloutDone, subject+" has successfully progressed.")
		return
	case progress.Reason == rolloutDone && r.current != nil && is.Replicas == is.UpdatedReplicas && !newRevision:
		return // scaling and lost pods are no rollout
	case newRevision || progress.Reason == "" || progress.Reason == rolloutPaused || progress.Reason == rolloutDone ||
		is.UpdatedReplicas > was.UpdatedReplicas || is.Replicas-is.UpdatedReplicas < was.Replicas-was.UpdatedReplicas ||
		is.ReadyReplicas > was.ReadyReplicas || is.AvailableReplicas > was.AvailableReplicas:
		moving := set(corev1.ConditionTrue, rolloutMoving, subject+" is progressing.")
		moving.LastUpdateTime = now()
		progress = *moving
	}
	if progress.Reason == rolloutMoving && d.queue.due(nameOf(r), progress.LastUpdateTime.Add(seconds(*r.Spec.ProgressDeadlineSeconds))) {
		set(corev1.ConditionFalse, rolloutTimedOut, subject+" has timed out progressing.")
	}
}

// setDeploymentCondition leaves a condition that has the status and the reason as it is.
func setDeploymentCondition(s *appsv1.DeploymentStatus, which appsv1.DeploymentConditionType, status corev1.ConditionStatus, reason, message string) *appsv1.DeploymentCondition {
	i := slices.IndexFunc(s.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == which })
	if i < 0 {
		i, s.Conditions = len(s.Conditions), append(s.Conditions, appsv1.DeploymentCondition{Type: which})
	}
	c := &s.Conditions[i]
	if c.Status != status {
		c.LastTransitionTime = now()
	}
	if c.Status != status || c.Reason != reason {
		c.LastUpdateTime = now()
	}
	c.Status, c.Reason, c.Message = status, reason, message
	return c
}
