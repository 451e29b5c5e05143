package actors

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
)

// inUse returns the sets that ask for pods, oldest first.
func (r rollout) inUse() []*appsv1.ReplicaSet {
	return filter(r.byAge(), func(rs *appsv1.ReplicaSet) bool { return *rs.Spec.Replicas > 0 })
}

func (r rollout) byAge() []*appsv1.ReplicaSet {
	return slices.SortedStableFunc(slices.Values(r.sets()), func(a, b *appsv1.ReplicaSet) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
}

// rescaled says whether the Deployment's replicas have changed since one of its sets was scaled.
func (r rollout) rescaled() bool {
	return slices.ContainsFunc(r.inUse(), func(rs *appsv1.ReplicaSet) bool {
		desired, err := strconv.Atoi(rs.Annotations[desiredAnnotation])
		return err == nil && desired != int(*r.Spec.Replicas)
	})
}

// rescale follows the replicas, and leaves the template as it is.
func (d *deploymentController) rescale(r rollout) error {
	inUse, replicas := r.inUse(), *r.Spec.Replicas
	sizes := make([]int32, len(inUse))
	switch all := r.byAge(); {
	case len(all) == 0:
		return nil
	case len(inUse) == 0:
		return d.resize(r, cmp.Or(r.current, all[len(all)-1]), replicas)
	case len(inUse) == 1:
		sizes[0] = replicas
	case r.current != nil && wanted(r.current) == replicas && r.current.Status.AvailableReplicas == replicas && r.current.Annotations[desiredAnnotation] == strconv.Itoa(int(replicas)):
		inUse = filter(inUse, func(rs *appsv1.ReplicaSet) bool { return rs != r.current }) // it does all the work
	case r.Spec.Strategy.RollingUpdate == nil:
		return nil
	default:
		sizes = r.proportions(inUse)
	}
	var errs []error
	for i, rs := range inUse {
		if next := r.sized(rs, sizes[i]); !same(next, rs) {
			errs = append(errs, d.update(replicaSetKind, next, ""))
		}
	}
	return errors.Join(errs...)
}

// proportions shares a change of replicas among the sets of a rollout, each by its size. It reorders them.
func (r rollout) proportions(sets []*appsv1.ReplicaSet) []int32 {
	surge, _ := r.slack()
	most := *r.Spec.Replicas + surge
	if *r.Spec.Replicas == 0 {
		most = 0
	}
	// The largest set goes first and takes the remainder. Of equals, the newer grows and the older shrinks.
	left := most - wanted(sets...)
	if left > 0 {
		slices.Reverse(sets)
	}
	slices.SortStableFunc(sets, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(wanted(b), wanted(a)) })
	sizes := make([]int32, len(sets))
	for i, rs := range sets {
		before, _ := strconv.Atoi(rs.Annotations[maxAnnotation])
		var change int32
		switch part := int32(math.Round(float64(wanted(rs))*float64(most)/float64(cmp.Or(before, int(r.Status.Replicas), 1)))) - wanted(rs); {
		case left > 0:
			change = min(part, left)
		case left < 0:
			change = max(part, left)
		}
		sizes[i], left = wanted(rs)+change, left-change
	}
	sizes[0] = max(0, sizes[0]+left)
	return sizes
}
