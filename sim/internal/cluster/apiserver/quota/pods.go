package quota

import (
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

const (
	requestsPrefix = corev1.DefaultResourceRequestsPrefix
	limitsPrefix   = "limits."
)

var podTariff = tariff[*corev1.Pod]{
	has: func(line string) bool {
		asked, prefixed := strings.CutPrefix(line, requestsPrefix)
		return line == string(corev1.ResourcePods) || compute(asked) || compute(strings.TrimPrefix(line, limitsPrefix)) || hugePages(asked) || prefixed && extended(asked)
	},
	cost: func(pod *corev1.Pod) corev1.ResourceList {
		if !Active(pod) {
			return nil
		}
		options := resourcehelper.PodResourcesOptions{UseStatusResources: true}
		cost := computeCost(resourcehelper.PodRequests(pod, options), resourcehelper.PodLimits(pod, options))
		cost[corev1.ResourcePods] = number(1)
		return cost
	},
	recharged: func(subresource string, pod, old *corev1.Pod) bool {
		return subresource == "" && hasDeadline(pod) != hasDeadline(old)
	},
	inScope: podInScope,
	lacks:   unstatedResources,
}

// Active reports whether a pod still takes room: it has not ended, and is not long overdue to.
func Active(pod *corev1.Pod) bool {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return false
	}
	grace := pod.DeletionGracePeriodSeconds
	return pod.DeletionTimestamp == nil || grace == nil || time.Since(pod.DeletionTimestamp.Time).Seconds() <= float64(*grace)
}

func hasDeadline(pod *corev1.Pod) bool { return pod.Spec.ActiveDeadlineSeconds != nil }

func compute(name string) bool {
	return name == "cpu" || name == "memory" || name == "ephemeral-storage"
}

func hugePages(name string) bool { return strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) }

func extended(name string) bool {
	return strings.Contains(name, "/") && !strings.Contains(name, corev1.ResourceDefaultNamespacePrefix)
}

func computeCost(requests, limits corev1.ResourceList) corev1.ResourceList {
	cost := corev1.ResourceList{}
	for name, amount := range requests {
		if compute(string(name)) || hugePages(string(name)) {
			cost[name], cost[requestsPrefix+name] = amount, amount
		} else if extended(string(name)) {
			cost[requestsPrefix+name] = amount
		}
	}
	for name, amount := range limits {
		if compute(string(name)) {
			cost[limitsPrefix+name] = amount
		}
	}
	return cost
}

// unstatedResources holds that under a quota of CPU or memory, each container must say what it takes.
func unstatedResources(pod *corev1.Pod, lines []corev1.ResourceName) error {
	if resourcehelper.IsPodLevelResourcesSet(pod) {
		return nil
	}
	var complaints []string
	for _, line := range []corev1.ResourceName{"cpu", "limits.cpu", "limits.memory", "memory", "requests.cpu", "requests.memory"} {
		if !slices.Contains(lines, line) {
			continue
		}
		var silent []string
		for _, c := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
			if _, stated := computeCost(c.Resources.Requests, c.Resources.Limits)[line]; !stated {
				silent = append(silent, c.Name)
			}
		}
		if slices.Sort(silent); len(silent) > 0 {
			complaints = append(complaints, string(line)+" for: "+strings.Join(silent, ","))
		}
	}
	if len(complaints) == 0 {
		return nil
	}
	return errors.New("must specify " + strings.Join(complaints, "; "))
}

func podInScope(pod *corev1.Pod, scope corev1.ScopedResourceSelectorRequirement) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return hasDeadline(pod) == (scope.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		return (pod.Status.QOSClass == corev1.PodQOSBestEffort) == (scope.ScopeName == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopePriorityClass:
		return selectsClass(scope, pod.Spec.PriorityClassName)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		a := pod.Spec.Affinity
		return a != nil && (crossesNamespaces(a.PodAffinity) || crossesNamespaces((*corev1.PodAffinity)(a.PodAntiAffinity)))
	}
	return false
}

func crossesNamespaces(a *corev1.PodAffinity) bool {
	crosses := func(t corev1.PodAffinityTerm) bool { return len(t.Namespaces) > 0 || t.NamespaceSelector != nil }
	return a != nil && (slices.ContainsFunc(a.RequiredDuringSchedulingIgnoredDuringExecution, crosses) ||
		slices.ContainsFunc(a.PreferredDuringSchedulingIgnoredDuringExecution, func(t corev1.WeightedPodAffinityTerm) bool { return crosses(t.PodAffinityTerm) }))
}
