package actors

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

// deploymentController moves each Deployment's pods from its old ReplicaSets to the current one.
type deploymentController struct {
	*actor
	queue *queue[name]
	// extents holds the size of each Deployment at its last sync.
	extents map[types.UID]extent
}

// rollout is one Deployment and its ReplicaSets.
type rollout struct {
	*appsv1.Deployment
	// current has the Deployment's template, and may be nil. old is sorted by revision.
	current *appsv1.ReplicaSet
	old     []*appsv1.ReplicaSet
}

func startDeployments(a *actor) {
	d, all := &deploymentController{actor: a, extents: map[types.UID]extent{}}, newStore[appsv1.Deployment](a.informers, deploymentKind)
	d.queue = newQueue(a, present(all, d.sync))
	followOwners(d.queue, all, a.replicaSets, func(d *appsv1.Deployment) *metav1.LabelSelector { return d.Spec.Selector })
	all.watch(func(old, current *appsv1.Deployment) {
		if current == nil {
			delete(d.extents, old.UID)
		}
	})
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
	rescaled, err := d.rescale(r)
	switch {
	case rescaled, r.DeletionTimestamp != nil:
	case r.Spec.Paused:
		err = d.scalePaused(r)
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
	slices.SortStableFunc(sets, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(revisionOf(a), revisionOf(b)) })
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
		if err := d.resize(rs, sizes[i]-cut); err != nil {
			return err
		}
	}
	return nil
}

func (d *deploymentController) recreate(r rollout) error {
	running := false
	for _, rs := range r.old {
		if err := d.resize(rs, 0); err != nil {
			return err
		}
		running = running || *rs.Spec.Replicas > 0 || slices.ContainsFunc(d.pods.controlledBy(rs), func(pod *corev1.Pod) bool { return !ended(pod) })
	}
	if running {
		return nil
	}
	return d.setCurrent(r, *r.Spec.Replicas)
}

// scalePaused follows the replicas, and leaves the template as it is.
func (d *deploymentController) scalePaused(r rollout) error {
	sets := r.sets()
	inUse := filter(sets, func(rs *appsv1.ReplicaSet) bool { return *rs.Spec.Replicas > 0 })
	switch {
	case len(inUse) == 1:
		return d.resize(inUse[0], *r.Spec.Replicas)
	case len(inUse) == 0 && len(sets) > 0:
		return d.resize(sets[len(sets)-1], *r.Spec.Replicas)
	}
	return nil
}

func (r rollout) unavailable() int32 {
	_, n := r.slack()
	return n
}

func (d *deploymentController) resize(rs *appsv1.ReplicaSet, replicas int32) error {
	if *rs.Spec.Replicas == replicas {
		return nil
	}
	next := rs.DeepCopy()
	next.Spec.Replicas = &replicas
	return d.update(replicaSetKind, next, "")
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
	revision := max(1, revisionOf(next))
	if len(r.old) > 0 {
		revision = max(revision, revisionOf(r.old[len(r.old)-1])+1)
	}
	next.Annotations = merged(next.Annotations, r.Annotations, map[string]string{revisionAnnotation: strconv.Itoa(revision)})
	delete(next.Annotations, corev1.LastAppliedConfigAnnotation)
	next.Spec.Replicas, next.Spec.MinReadySeconds = &replicas, r.Spec.MinReadySeconds
	switch {
	case r.current == nil:
		return d.create(replicaSetKind, next)
	case same(next, r.current):
		return nil
	}
	return d.update(replicaSetKind, next, "")
}

// prune deletes the oldest sets past the history's limit, once all are empty.
func (d *deploymentController) prune(r rollout) error {
	if r.current == nil || r.DeletionTimestamp != nil || slices.ContainsFunc(r.old, func(rs *appsv1.ReplicaSet) bool { return *rs.Spec.Replicas+rs.Status.Replicas > 0 }) {
		return nil
	}
	var errs []error
	for _, rs := range r.old[:max(0, len(r.old)-int(*r.Spec.RevisionHistoryLimit))] {
		errs = append(errs, d.remove(replicaSetKind, rs))
	}
	return errors.Join(errs...)
}

// extent is a Deployment's replicas, and the most pods that its rollout may have.
type extent struct{ replicas, most int32 }

// rescale shares a change of replicas among the sets of a rollout, each in proportion
// to its size. It says whether there was such a change, which is then the whole step.
func (d *deploymentController) rescale(r rollout) (bool, error) {
	surge, _ := r.slack()
	is := extent{*r.Spec.Replicas, *r.Spec.Replicas + surge}
	if is.replicas == 0 {
		is.most = 0
	}
	was, known := d.extents[r.UID]
	inUse := filter(r.sets(), func(rs *appsv1.ReplicaSet) bool { return *rs.Spec.Replicas > 0 })
	d.extents[r.UID] = is
	if !known || was.replicas == is.replicas || was.most == 0 || len(inUse) < 2 || r.Spec.Strategy.RollingUpdate == nil || r.DeletionTimestamp != nil {
		return false, nil
	}
	// The largest set goes first and takes the remainder. Of equals, the newer grows and the older shrinks.
	left := is.most - wanted(inUse...)
	if left > 0 {
		slices.Reverse(inUse)
	}
	slices.SortStableFunc(inUse, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(wanted(b), wanted(a)) })
	sizes := make([]int32, len(inUse))
	for i, rs := range inUse {
		var change int32
		switch part := int32(math.Round(float64(wanted(rs))*float64(is.most)/float64(was.most))) - wanted(rs); {
		case left > 0:
			change = min(part, left)
		case left < 0:
			change = max(part, left)
		}
		sizes[i], left = wanted(rs)+change, left-change
	}
	sizes[0] = max(0, sizes[0]+left)
	var errs []error
	for i, rs := range inUse {
		errs = append(errs, d.resize(rs, sizes[i]))
	}
	d.queue.add(nameOf(r)) // the rollout goes on, although no set may have changed
	return true, errors.Join(errs...)
}
