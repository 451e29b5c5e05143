package actors

import (
	"cmp"
	"errors"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
)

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
