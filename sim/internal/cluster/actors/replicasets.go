package actors

import (
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// maxPods bounds the pods that one workload may ask for. It is the most that
// Kubernetes supports in a cluster, and a mistyped count must not exhaust memory.
const maxPods = 150_000

// replicaSetController keeps each ReplicaSet's pods at their number.
type replicaSetController struct {
	*actor
	queue *queue[name]
}

func startReplicaSets(a *actor) {
	r := &replicaSetController{actor: a}
	r.queue = newQueue(a, present(a.replicaSets, r.sync))
	followOwners(r.queue, a.replicaSets, a.pods, func(rs *appsv1.ReplicaSet) *metav1.LabelSelector { return rs.Spec.Selector })
	a.on(controllerKind, func(change apiserver.Change) {
		if change.Old == nil {
			a.cluster.After(0, func() { a.refuse("the pods of the ReplicationController %s", nameOf(changed(change))) })
		}
	})
}

// tooMany refuses a workload that is past maxPods.
func (a *actor) tooMany(owner metav1.Object, pods int32) bool {
	if pods > maxPods {
		a.refuse("%d pods for %s: the limit is %d", pods, nameOf(owner), maxPods)
	}
	return pods > maxPods
}

func (r *replicaSetController) sync(rs *appsv1.ReplicaSet) error {
	pods, err := claim(r.actor, replicaSetKind, rs, rs.Spec.Selector, r.pods)
	if err != nil || r.tooMany(rs, *rs.Spec.Replicas) {
		return err
	}
	pods = filter(pods, active)
	next := rs.DeepCopy()
	next.Status = appsv1.ReplicaSetStatus{Replicas: int32(len(pods)), ObservedGeneration: rs.Generation, Conditions: rs.Status.Conditions}
	labeled := labels.SelectorFromValidatedSet(rs.Spec.Template.Labels)
	next.Status.FullyLabeledReplicas = int32(count(pods, func(pod *corev1.Pod) bool { return labeled.Matches(labels.Set(pod.Labels)) }))
	next.Status.ReadyReplicas = int32(count(pods, ready))
	next.Status.AvailableReplicas = int32(count(pods, func(pod *corev1.Pod) bool { return available(r.queue, rs, pod, rs.Spec.MinReadySeconds) }))

	// The status comes first, so that a Deployment sees a lost pod before it sees the replacement, as a real one does.
	if !same(next.Status, rs.Status) {
		if err := r.update(replicaSetKind, next, "status"); err != nil {
			return err
		}
	}
	reason, failure := r.resize(rs, pods)
	if apierrors.HasStatusCause(failure, corev1.NamespaceTerminatingCause) {
		failure = nil
	}
	return errors.Join(failure, r.reportFailure(nameOf(rs), reason, failure))
}

// reportFailure lets the first failure stand: each has a new text, which would sync the set at once.
func (r *replicaSetController) reportFailure(n name, reason string, failure error) error {
	rs := r.replicaSets.objects[n]
	if rs == nil || (failure != nil) == (len(rs.Status.Conditions) > 0) {
		return nil
	}
	rs = rs.DeepCopy()
	if rs.Status.Conditions = nil; failure != nil {
		rs.Status.Conditions = []appsv1.ReplicaSetCondition{{
			Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, LastTransitionTime: now(), Reason: reason, Message: failure.Error(),
		}}
	}
	return r.update(replicaSetKind, rs, "status")
}

func (r *replicaSetController) resize(rs *appsv1.ReplicaSet, pods []*corev1.Pod) (reason string, err error) {
	surplus := len(pods) - int(*rs.Spec.Replicas)
	switch {
	case rs.DeletionTimestamp != nil:
		return "", nil
	case surplus > 0:
		scaleDownOrder(pods, r.related(rs))
		return "FailedDelete", removePods(r.queue, rs, pods[:surplus])
	}
	return "FailedCreate", r.queue.batch(nameOf(rs), -surplus, func(int) error { return r.create(podKind, newPod(replicaSetKind, rs, &rs.Spec.Template)) })
}

// related returns the pods of all the sets of a set's owner. A set with no owner has none.
func (r *replicaSetController) related(rs *appsv1.ReplicaSet) (pods []*corev1.Pod) {
	if owner := metav1.GetControllerOfNoCopy(rs); owner != nil {
		for _, sibling := range r.replicaSets.named(r.replicaSets.byOwner[owner.UID]) {
			pods = append(pods, r.pods.controlledBy(sibling)...)
		}
	}
	return pods
}
