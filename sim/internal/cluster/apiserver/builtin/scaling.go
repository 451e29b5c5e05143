package builtin

import (
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
)

func defaultAutoscaler(hpa *autoscalingv2.HorizontalPodAutoscaler) {
	spec := &hpa.Spec
	fillPtr(&spec.MinReplicas, 1)
	if len(spec.Metrics) == 0 {
		spec.Metrics = []autoscalingv2.MetricSpec{{
			Type: autoscalingv2.ResourceMetricSourceType,
			Resource: &autoscalingv2.ResourceMetricSource{
				Name:   corev1.ResourceCPU,
				Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(80))},
			},
		}}
	}
	if b := spec.Behavior; b != nil {
		double := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
		defaultScalingRules(&b.ScaleUp, autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}, double)
		fillPtr(&b.ScaleUp.StabilizationWindowSeconds, 0)
		defaultScalingRules(&b.ScaleDown, double)
	}
}

func defaultScalingRules(rules **autoscalingv2.HPAScalingRules, policies ...autoscalingv2.HPAScalingPolicy) {
	fillPtr(rules, autoscalingv2.HPAScalingRules{})
	fillPtr(&(*rules).SelectPolicy, autoscalingv2.MaxChangePolicySelect)
	if (*rules).Policies == nil {
		(*rules).Policies = policies
	}
}

func defaultAutoscalerV1(hpa *autoscalingv1.HorizontalPodAutoscaler) {
	fillPtr(&hpa.Spec.MinReplicas, 1)
}

func validateAutoscaler(f *fieldErrors, hpa, _ *autoscalingv2.HorizontalPodAutoscaler) {
	spec := &hpa.Spec
	validateScaleTarget(f, *spec.MinReplicas, spec.MaxReplicas, spec.ScaleTargetRef.Kind, spec.ScaleTargetRef.Name)
	for i, metric := range spec.Metrics {
		at := specPath.Child("metrics").Index(i)
		f.require(metric.Type != "", at.Child("type"), "must specify a metric source type")
		if r := metric.Resource; r != nil {
			f.require(r.Target.AverageUtilization != nil || r.Target.AverageValue != nil,
				at.Child("resource", "target", "averageUtilization"), "must set either a target raw value or a target utilization")
		}
	}
}

func validateAutoscalerV1(f *fieldErrors, hpa, _ *autoscalingv1.HorizontalPodAutoscaler) {
	validateScaleTarget(f, *hpa.Spec.MinReplicas, hpa.Spec.MaxReplicas, hpa.Spec.ScaleTargetRef.Kind, hpa.Spec.ScaleTargetRef.Name)
}

func validateScaleTarget(f *fieldErrors, least, most int32, kind, name string) {
	f.invalidIf(least < 1, specPath.Child("minReplicas"), least, "must be greater than or equal to 1")
	f.invalidIf(most < 1, specPath.Child("maxReplicas"), most, "must be greater than 0")
	f.invalidIf(most < least, specPath.Child("maxReplicas"), most, "must be greater than or equal to `minReplicas`")
	f.require(kind != "", specPath.Child("scaleTargetRef", "kind"))
	f.require(name != "", specPath.Child("scaleTargetRef", "name"))
}

func validateBudget(f *fieldErrors, pdb, _ *policyv1.PodDisruptionBudget) {
	spec := pdb.Spec
	f.invalidIf(spec.MinAvailable != nil && spec.MaxUnavailable != nil, specPath, spec, "minAvailable and maxUnavailable cannot be both set")
	f.amount(specPath.Child("minAvailable"), spec.MinAvailable, true)
	f.amount(specPath.Child("maxUnavailable"), spec.MaxUnavailable, true)
	f.selector(specPath.Child("selector"), spec.Selector)
	if policy := spec.UnhealthyPodEvictionPolicy; policy != nil {
		oneOf(f, specPath.Child("unhealthyPodEvictionPolicy"), *policy, policyv1.AlwaysAllow, policyv1.IfHealthyBudget)
	}
}
