package builtin

import (
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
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

// prepareAutoscaler shows in version 1 the metric that a real server's conversion gives an autoscaler with none.
func prepareAutoscaler(obj, _ runtime.Object, _ Cluster) error {
	if hpa, is := obj.(*autoscalingv1.HorizontalPodAutoscaler); is && !metav1.HasAnnotation(hpa.ObjectMeta, "autoscaling.alpha.kubernetes.io/metrics") {
		fillPtr(&hpa.Spec.TargetCPUUtilizationPercentage, 80)
	}
	return nil
}

func validateAutoscaler(f *fieldErrors, hpa, _ *autoscalingv2.HorizontalPodAutoscaler) {
	spec := &hpa.Spec
	validateScaleTarget(f, *spec.MinReplicas, spec.MaxReplicas, spec.ScaleTargetRef)
	for i, metric := range spec.Metrics {
		validateMetric(f, specPath.Child("metrics").Index(i), metric)
	}
	if spec.Behavior != nil {
		validateScalingRules(f, specPath.Child("behavior", "scaleUp"), spec.Behavior.ScaleUp)
		validateScalingRules(f, specPath.Child("behavior", "scaleDown"), spec.Behavior.ScaleDown)
	}
}

func validateAutoscalerV1(f *fieldErrors, hpa, _ *autoscalingv1.HorizontalPodAutoscaler) {
	validateScaleTarget(f, *hpa.Spec.MinReplicas, hpa.Spec.MaxReplicas, autoscalingv2.CrossVersionObjectReference(hpa.Spec.ScaleTargetRef))
	positive(f, specPath.Child("metrics").Index(0).Child("resource", "target", "averageUtilization"), hpa.Spec.TargetCPUUtilizationPercentage)
}

func validateScaleTarget(f *fieldErrors, least, most int32, target autoscalingv2.CrossVersionObjectReference) {
	f.invalidIf(least < 1, specPath.Child("minReplicas"), least, "must be greater than or equal to 1")
	f.invalidIf(most < 1, specPath.Child("maxReplicas"), most, "must be greater than 0")
	f.invalidIf(most < least, specPath.Child("maxReplicas"), most, "must be greater than or equal to `minReplicas`")
	p := specPath.Child("scaleTargetRef")
	f.segment(p.Child("kind"), target.Kind)
	f.segment(p.Child("name"), target.Name)
	gv, err := schema.ParseGroupVersion(target.APIVersion)
	f.invalidIf(err != nil || gv.Group == "" && target.Kind != "ReplicationController", p.Child("apiVersion"), target.APIVersion, "apiVersion must specify API group")
}

func validateMetric(f *fieldErrors, p *field.Path, metric autoscalingv2.MetricSpec) {
	if !f.require(metric.Type != "", p.Child("type"), "must specify a metric source type") {
		return
	}
	oneOf(f, p.Child("type"), metric.Type, "ContainerResource", "External", "Object", "Pods", "Resource")
	own, sources := strings.ToLower(string(metric.Type[:1]))+string(metric.Type[1:]), setMembers(metric)[1:]
	f.require(slices.Contains(sources, own), p.Child(own), "must populate information for the given metric source")
	for _, source := range sources {
		f.forbidIf(source != own, p.Child(source), "must populate the given metric source only")
	}
	switch p = p.Child(own); {
	case metric.Resource != nil:
		f.require(metric.Resource.Name != "", p.Child("name"), "must specify a resource name")
		validateResourceTarget(f, p.Child("target"), metric.Resource.Target)
	case metric.ContainerResource != nil:
		validateResourceName(f, p.Child("name"), metric.ContainerResource.Name)
		f.label(p.Child("container"), metric.ContainerResource.Container)
		validateResourceTarget(f, p.Child("target"), metric.ContainerResource.Target)
	case metric.Pods != nil:
		validateNamedMetric(f, p, metric.Pods.Metric, metric.Pods.Target)
		f.require(metric.Pods.Target.AverageValue != nil, p.Child("target", "averageValue"), "must specify a positive target averageValue")
	case metric.Object != nil:
		validateNamedMetric(f, p, metric.Object.Metric, metric.Object.Target)
		f.segment(p.Child("describedObject", "kind"), metric.Object.DescribedObject.Kind)
		f.segment(p.Child("describedObject", "name"), metric.Object.DescribedObject.Name)
	case metric.External != nil:
		validateNamedMetric(f, p, metric.External.Metric, metric.External.Target)
		f.forbidIf(metric.External.Target.Value != nil && metric.External.Target.AverageValue != nil, p.Child("target", "value"), "may not set both a target value for metric and a per-pod target")
	}
}

func validateNamedMetric(f *fieldErrors, p *field.Path, metric autoscalingv2.MetricIdentifier, target autoscalingv2.MetricTarget) {
	f.segment(p.Child("metric", "name"), metric.Name)
	validateMetricTarget(f, p.Child("target"), target)
	f.require(target.Value != nil || target.AverageValue != nil, p.Child("target", "averageValue"), "must set either a target value or averageValue")
}

func validateResourceTarget(f *fieldErrors, p *field.Path, target autoscalingv2.MetricTarget) {
	validateMetricTarget(f, p, target)
	f.require(target.AverageUtilization != nil || target.AverageValue != nil, p.Child("averageUtilization"), "must set either a target raw value or a target utilization")
	f.forbidIf(target.AverageUtilization != nil && target.AverageValue != nil, p.Child("averageValue"), "may not set both a target raw value and a target utilization")
}

func validateMetricTarget(f *fieldErrors, p *field.Path, target autoscalingv2.MetricTarget) {
	f.require(target.Type != "", p.Child("type"), "must specify a metric target type")
	f.invalidIf(!slices.Contains([]autoscalingv2.MetricTargetType{"Utilization", "Value", "AverageValue"}, target.Type), p.Child("type"), target.Type, "must be either Utilization, Value, or AverageValue")
	f.invalidIf(target.Value != nil && target.Value.Sign() <= 0, p.Child("value"), target.Value, "must be positive")
	f.invalidIf(target.AverageValue != nil && target.AverageValue.Sign() <= 0, p.Child("averageValue"), target.AverageValue, "must be positive")
	positive(f, p.Child("averageUtilization"), target.AverageUtilization)
}

func validateScalingRules(f *fieldErrors, p *field.Path, rules *autoscalingv2.HPAScalingRules) {
	between(f, p.Child("stabilizationWindowSeconds"), rules.StabilizationWindowSeconds, 0, 3600)
	oneOfIfGiven(f, p.Child("selectPolicy"), rules.SelectPolicy, "Disabled", "Max", "Min")
	f.require(len(rules.Policies) > 0, p.Child("policies"), "must specify at least one Policy")
	for i, step := range rules.Policies {
		at := p.Child("policies").Index(i)
		oneOf(f, at.Child("type"), step.Type, autoscalingv2.PercentScalingPolicy, autoscalingv2.PodsScalingPolicy)
		positive(f, at.Child("value"), &step.Value)
		between(f, at.Child("periodSeconds"), &step.PeriodSeconds, 1, 1800)
	}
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
