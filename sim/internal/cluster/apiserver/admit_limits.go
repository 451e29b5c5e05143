package apiserver

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	resourcehelper "k8s.io/component-helpers/resource"
)

var limitRanges = corev1.Resource("limitranges")

// fillLimits is the mutating half of the LimitRanger plugin: it gives the containers
// of a new pod the requests and limits that they lack, and says so in an annotation.
func (a *admitter) fillLimits(obj, old object) {
	pod, is := obj.(*corev1.Pod)
	if !is || old != nil {
		return
	}
	for _, e := range a.store.list(limitRanges, a.Namespace) {
		for _, item := range e.object().(*corev1.LimitRange).Spec.Limits {
			if item.Type != corev1.LimitTypeContainer {
				continue
			}
			notes := append(fillContainers(pod.Spec.Containers, "container", item), fillContainers(pod.Spec.InitContainers, "init container", item)...)
			if len(notes) > 0 {
				metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "kubernetes.io/limit-ranger", "LimitRanger plugin set: "+strings.Join(notes, "; "))
			}
		}
	}
}

func fillContainers(containers []corev1.Container, sort string, item corev1.LimitRangeItem) (notes []string) {
	fill := func(list *corev1.ResourceList, defaults corev1.ResourceList, what, container string) {
		var filled []string
		for _, name := range slices.Sorted(maps.Keys(defaults)) {
			if _, stated := (*list)[name]; stated {
				continue
			}
			if *list == nil {
				*list = corev1.ResourceList{}
			}
			(*list)[name], filled = defaults[name].DeepCopy(), append(filled, string(name))
		}
		if len(filled) > 0 {
			notes = append(notes, fmt.Sprintf("%s %s for %s %s", strings.Join(filled, ", "), what, sort, container))
		}
	}
	for i := range containers {
		c := &containers[i]
		fill(&c.Resources.Requests, item.DefaultRequest, "request", c.Name)
		fill(&c.Resources.Limits, item.Default, "limit", c.Name)
	}
	return notes
}

// checkLimits is the other half. It looks at a pod when it is created, and at a claim until it is being deleted.
func (a *admitter) checkLimits(obj, old object) error {
	pod, _ := obj.(*corev1.Pod)
	claim, _ := obj.(*corev1.PersistentVolumeClaim)
	if a.Subresource != "" || pod == nil && claim == nil || old != nil && (pod != nil || old.GetDeletionTimestamp() != nil) {
		return nil
	}
	for _, e := range a.store.list(limitRanges, a.Namespace) {
		var breaches []error
		for _, item := range e.object().(*corev1.LimitRange).Spec.Limits {
			for _, asked := range limited(item.Type, pod, claim) {
				breaches = append(breaches, breachesOf(item, asked)...)
			}
		}
		if err := utilerrors.NewAggregate(breaches); err != nil {
			return a.refused(obj, err)
		}
	}
	return nil
}

// limited returns what an item of a LimitRange is applied to. One of pod and claim is nil.
func limited(by corev1.LimitType, pod *corev1.Pod, claim *corev1.PersistentVolumeClaim) (all []corev1.ResourceRequirements) {
	switch {
	case by == corev1.LimitTypePersistentVolumeClaim && claim != nil:
		all = append(all, corev1.ResourceRequirements{Requests: claim.Spec.Resources.Requests})
	case by == corev1.LimitTypePod && pod != nil:
		options := resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
		all = append(all, corev1.ResourceRequirements{Requests: resourcehelper.PodRequests(pod, options), Limits: resourcehelper.PodLimits(pod, options)})
	case by == corev1.LimitTypeContainer && pod != nil:
		for _, c := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
			all = append(all, c.Resources)
		}
	}
	return all
}

// amount is the request or the limit of one resource.
type amount struct {
	resource.Quantity
	stated bool
	role   string
}

func amountsOf(asked corev1.ResourceRequirements, name corev1.ResourceName) (request, limit amount) {
	request.role, limit.role = "request", "limit"
	request.Quantity, request.stated = asked.Requests[name]
	limit.Quantity, limit.stated = asked.Limits[name]
	return request, limit
}

func breachesOf(item corev1.LimitRangeItem, asked corev1.ResourceRequirements) (breaches []error) {
	note := func(breach string, format string, args ...any) {
		if breach != "" {
			breaches = append(breaches, fmt.Errorf("%s%s", fmt.Sprintf(format, args...), breach))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(item.Min)) {
		request, limit := amountsOf(asked, name)
		note(beyond(item.Min[name], -1, request, limit), "minimum %s usage per %s is %s", name, item.Type, new(item.Min[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(item.Max)) {
		request, limit := amountsOf(asked, name)
		if item.Type == corev1.LimitTypePersistentVolumeClaim {
			limit = request
		}
		note(beyond(item.Max[name], 1, limit, request), "maximum %s usage per %s is %s", name, item.Type, new(item.Max[name]))
	}
	if item.Type != corev1.LimitTypePersistentVolumeClaim {
		for _, name := range slices.Sorted(maps.Keys(item.MaxLimitRequestRatio)) {
			request, limit := amountsOf(asked, name)
			most := item.MaxLimitRequestRatio[name]
			note(overRatio(most, request, limit), "%s max limit to request ratio per %s is %s", name, item.Type, &most)
		}
	}
	return breaches
}

// beyond ends the sentence that says how an amount lies on the given side of a bound, or returns "".
func beyond(bound resource.Quantity, side int, needed, other amount) string {
	if !needed.stated {
		return ".  No " + needed.role + " is specified"
	}
	for _, a := range []amount{needed, other} {
		if a.stated && a.Cmp(bound) == side {
			return ", but " + a.role + " is " + a.String()
		}
	}
	return ""
}

func overRatio(most resource.Quantity, request, limit amount) string {
	for _, a := range []amount{request, limit} {
		if a.IsZero() {
			return ", but no " + a.role + " is specified or " + a.role + " is 0"
		}
	}
	scale := resource.Milli
	if max(request.Value(), limit.Value()) > resource.MaxMilliValue {
		scale = 0
	}
	if ratio := float64(limit.ScaledValue(scale)) / float64(request.ScaledValue(scale)); ratio*1000 > float64(most.MilliValue()) {
		return fmt.Sprintf(", but provided ratio is %f", ratio)
	}
	return ""
}
