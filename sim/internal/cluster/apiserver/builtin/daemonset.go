package builtin

import (
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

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
	f.workload("daemonset", spec.Selector, &spec.Template, nil)
	nonNegative(f, specPath.Child("minReadySeconds"), &spec.MinReadySeconds)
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
