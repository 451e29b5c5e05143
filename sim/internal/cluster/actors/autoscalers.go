package actors

import (
	"maps"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// startAutoscalers keeps each HorizontalPodAutoscaler's target within its
// bounds, which is all that the real one does while it has no metrics.
func startAutoscalers(a *actor) {
	// The fields that are read here are the same in both versions.
	all := newStore[autoscalingv1.HorizontalPodAutoscaler](a.informers, autoscalerKind)
	type target struct {
		kind string
		name name
	}
	targetOf := func(hpa *autoscalingv1.HorizontalPodAutoscaler) target {
		return target{hpa.Spec.ScaleTargetRef.Kind, name{hpa.Namespace, hpa.Spec.ScaleTargetRef.Name}}
	}
	metricsAPIs := set[name]{}
	q := newQueue(a, present(all, func(hpa *autoscalingv1.HorizontalPodAutoscaler) error {
		if len(metricsAPIs) > 0 {
			a.refuse("scaling by the metrics of the APIService %s, for the HorizontalPodAutoscaler %s", metricsAPIs.sorted()[0], nameOf(hpa))
			return nil
		}
		kind := a.kindOf(hpa.Spec.ScaleTargetRef.APIVersion, hpa.Spec.ScaleTargetRef.Kind)
		if kind == nil || !kind.Scale {
			return nil
		}
		scale, err := a.scale(kind, targetOf(hpa).name)
		if err != nil {
			return unlessGone(err)
		}
		// A target at zero has been switched off by hand.
		bounded := min(max(scale.Spec.Replicas, *hpa.Spec.MinReplicas), hpa.Spec.MaxReplicas)
		if scale.Spec.Replicas == 0 || scale.Spec.Replicas == bounded {
			return nil
		}
		scale.Spec.Replicas = bounded
		return a.update(kind, scale, "scale")
	}))
	follow(q, all)
	a.on(apiServiceKind, func(change apiserver.Change) {
		if n := nameOf(changed(change)); change.New == nil {
			delete(metricsAPIs, n)
		} else if strings.HasSuffix(n.name, ".metrics.k8s.io") {
			metricsAPIs[n] = struct{}{}
			q.add(slices.SortedFunc(maps.Keys(all.objects), name.compare)...)
		}
	})
	byTarget := index[target, name]{}
	all.watch(func(old, hpa *autoscalingv1.HorizontalPodAutoscaler) {
		if old != nil {
			byTarget.remove(targetOf(old), nameOf(old))
		}
		if hpa != nil {
			byTarget.add(targetOf(hpa), nameOf(hpa))
		}
	})
	a.everything = append(a.everything, func(change apiserver.Change) {
		if change.Kind.Scale {
			q.add(byTarget[target{change.Kind.Kind, nameOf(changed(change))}].sorted()...)
		}
	})
}
