package actors

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The annotations of a Deployment's ReplicaSets.
const (
	revisionAnnotation = "deployment.kubernetes.io/revision"
	historyAnnotation  = "deployment.kubernetes.io/revision-history"
	// These two give the Deployment's replicas, and the most pods of its rollout, when the set was last scaled.
	desiredAnnotation = "deployment.kubernetes.io/desired-replicas"
	maxAnnotation     = "deployment.kubernetes.io/max-replicas"
)

// deploymentController moves each Deployment's pods from its old ReplicaSets to the current one.
type deploymentController struct {
	*actor
	queue *queue[name]
}

// rollout is one Deployment and its ReplicaSets.
type rollout struct {
	*appsv1.Deployment
	// current has the Deployment's template, and may be nil. old is sorted by age.
	current *appsv1.ReplicaSet
	old     []*appsv1.ReplicaSet
}

func startDeployments(a *actor) {
	d, all := &deploymentController{actor: a}, newStore[appsv1.Deployment](a.informers, deploymentKind)
	d.queue = newQueue(a, present(all, d.sync))
	followOwners(d.queue, all, a.replicaSets, func(d *appsv1.Deployment) *metav1.LabelSelector { return d.Spec.Selector })
	// Recreate waits for the last old pod, whose going changes no ReplicaSet.
	a.pods.watch(func(old, pod *corev1.Pod) {
		if old == nil || pod != nil && !ended(pod) {
			return
		}
		if set, ok := controllerOf(old, replicaSetKind); ok && a.replicaSets.objects[set] != nil {
			if owner, ok := controllerOf(a.replicaSets.objects[set], deploymentKind); ok {
				d.queue.add(owner)
			}
		}
	})
}

func (d *deploymentController) sync(deployment *appsv1.Deployment) error {
	sets, err := claim(d.actor, deploymentKind, deployment, deployment.Spec.Selector, d.replicaSets)
	if err != nil {
		return err
	}
	r := newRollout(deployment, sets)
	switch {
	case r.DeletionTimestamp != nil:
	case r.Spec.Paused || r.rescaled():
		err = d.rescale(r)
	case r.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		err = d.recreate(r)
	default:
		err = d.roll(r)
	}
	r = newRollout(deployment, d.replicaSets.controlledBy(deployment))
	return errors.Join(err, d.report(r), d.prune(r))
}

func newRollout(deployment *appsv1.Deployment, sets []*appsv1.ReplicaSet) rollout {
	r := rollout{Deployment: deployment}
	slices.SortStableFunc(sets, func(a, b *appsv1.ReplicaSet) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(revisionOf(a), revisionOf(b)))
	})
	for _, rs := range sets {
		template := rs.Spec.Template.DeepCopy()
		delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
		// The name settles it where a webhook has changed the set's template.
		if r.current == nil && (same(*template, r.Spec.Template) || rs.Name == r.Name+"-"+templateHash(&r.Spec.Template)) {
			r.current = rs
		} else {
			r.old = append(r.old, rs)
		}
	}
	return r
}

func revisionOf(rs *appsv1.ReplicaSet) int {
	n, _ := strconv.Atoi(rs.Annotations[revisionAnnotation])
	return n
}

func (r rollout) sets() []*appsv1.ReplicaSet {
	if r.current == nil {
		return r.old
	}
	return append(slices.Clip(r.old), r.current)
}

// wanted sums the replicas that sets ask for.
func wanted(sets ...*appsv1.ReplicaSet) (n int32) {
	for _, rs := range sets {
		if rs != nil {
			n += *rs.Spec.Replicas
		}
	}
	return n
}

// slack returns how far a rolling update may go above and below the replicas.
func (r rollout) slack() (surge, unavailable int32) {
	rolling := r.Spec.Strategy.RollingUpdate
	if rolling == nil {
		return 0, 0
	}
	surge, unavailable = share(rolling.MaxSurge, *r.Spec.Replicas, true), share(rolling.MaxUnavailable, *r.Spec.Replicas, false)
	if surge == 0 {
		unavailable = max(unavailable, 1)
	}
	return surge, min(unavailable, *r.Spec.Replicas)
}

// share resolves a count or a percentage, which the server has validated.
func share(amount *intstr.IntOrString, total int32, roundUp bool) int32 {
	n, _ := intstr.GetScaledValueFromIntOrPercent(amount, int(total), roundUp)
	return int32(n)
}

// roll takes one step: it grows the current set if there is room, and else shrinks the old ones.
func (d *deploymentController) roll(r rollout) error {
	replicas, have := *r.Spec.Replicas, wanted(r.current)
	surge, unavailable := r.slack()
	size := min(replicas, have+max(0, replicas+surge-wanted(r.sets()...)))
	if err := d.setCurrent(r, size); err != nil || r.current == nil || size != have {
		return err
	}
	// Old pods that are not available go first, and cost nothing.
	least := replicas - unavailable
	budget := wanted(r.old...) + min(have, r.current.Status.AvailableReplicas) - least
	spare := -least
	for _, rs := range r.sets() {
		spare += min(rs.Status.AvailableReplicas, *rs.Spec.Replicas)
	}
	sizes := make([]int32, len(r.old))
	for i, rs := range r.old {
		cut := max(0, min(budget, *rs.Spec.Replicas-rs.Status.AvailableReplicas))
		sizes[i], budget = *rs.Spec.Replicas-cut, budget-cut
	}
	for i, rs := range r.old {
		cut := max(0, min(spare, sizes[i]))
		spare -= cut
		if err := d.resize(r, rs, sizes[i]-cut); err != nil {
			return err
		}
	}
	return nil
}

func (d *deploymentController) recreate(r rollout) error {
	running := false
	for _, rs := range r.old {
		if err := d.resize(r, rs, 0); err != nil {
			return err
		}
		running = running || *rs.Spec.Replicas > 0 || slices.ContainsFunc(d.pods.controlledBy(rs), func(pod *corev1.Pod) bool { return !ended(pod) })
	}
	if running {
		return nil
	}
	return d.setCurrent(r, *r.Spec.Replicas)
}

func (r rollout) unavailable() int32 {
	_, n := r.slack()
	return n
}

func (d *deploymentController) resize(r rollout, rs *appsv1.ReplicaSet, replicas int32) error {
	if *rs.Spec.Replicas == replicas {
		return nil
	}
	return d.update(replicaSetKind, r.sized(rs, replicas), "")
}

// sized returns a copy of a set with other replicas.
func (r rollout) sized(rs *appsv1.ReplicaSet, replicas int32) *appsv1.ReplicaSet {
	next := rs.DeepCopy()
	surge, _ := r.slack()
	next.Spec.Replicas = &replicas
	next.Annotations = merged(next.Annotations, map[string]string{desiredAnnotation: fmt.Sprint(*r.Spec.Replicas), maxAnnotation: fmt.Sprint(*r.Spec.Replicas + surge)})
	return next
}

// setCurrent creates or updates the set that has the Deployment's template, as the newest revision.
func (d *deploymentController) setCurrent(r rollout, replicas int32) error {
	next := r.current.DeepCopy()
	if next == nil {
		hash := templateHash(&r.Spec.Template)
		template := r.Spec.Template.DeepCopy()
		metav1.SetMetaDataLabel(&template.ObjectMeta, appsv1.DefaultDeploymentUniqueLabelKey, hash)
		next = &appsv1.ReplicaSet{
			ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name + "-" + hash, Labels: template.Labels, OwnerReferences: controlledBy(deploymentKind, r)},
			Spec:       appsv1.ReplicaSetSpec{Template: *template, Selector: metav1.CloneSelectorAndAddLabel(r.Spec.Selector, appsv1.DefaultDeploymentUniqueLabelKey, hash)},
		}
	}
	if r.current == nil || wanted(r.current) != replicas {
		next = r.sized(next, replicas)
	}
	revision := max(1, revisionOf(next))
	for _, rs := range r.old {
		revision = max(revision, revisionOf(rs)+1)
	}
	inherited := merged(r.Annotations, map[string]string{revisionAnnotation: strconv.Itoa(revision)})
	for _, own := range []string{corev1.LastAppliedConfigAnnotation, historyAnnotation, desiredAnnotation, maxAnnotation} {
		delete(inherited, own)
	}
	if was := revisionOf(next); was > 0 && was < revision {
		inherited[historyAnnotation] = strings.TrimPrefix(next.Annotations[historyAnnotation]+","+strconv.Itoa(was), ",")
	}
	next.Annotations, next.Spec.MinReadySeconds = merged(next.Annotations, inherited), r.Spec.MinReadySeconds
	switch {
	case r.current == nil:
		return d.create(replicaSetKind, next)
	case same(next, r.current):
		return nil
	}
	return d.update(replicaSetKind, next, "")
}

// prune deletes the empty sets past the history's limit, once the rollout is complete or paused.
func (d *deploymentController) prune(r rollout) error {
	empty := func(rs *appsv1.ReplicaSet) bool { return *rs.Spec.Replicas+rs.Status.Replicas == 0 }
	complete := r.current != nil && count(r.old, empty) == len(r.old) && r.current.Status.Replicas == *r.Spec.Replicas && r.current.Status.AvailableReplicas == *r.Spec.Replicas
	if r.DeletionTimestamp != nil || !complete && !r.Spec.Paused {
		return nil
	}
	old := slices.SortedStableFunc(slices.Values(r.old), func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(revisionOf(a), revisionOf(b)) })
	var errs []error
	for _, rs := range filter(old[:max(0, len(old)-int(*r.Spec.RevisionHistoryLimit))], empty) {
		errs = append(errs, d.remove(replicaSetKind, rs))
	}
	return errors.Join(errs...)
}
