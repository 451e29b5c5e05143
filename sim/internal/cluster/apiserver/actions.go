package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/utils/ptr"
)

// admitAction reads and admits the body of a POST that is acted on, and not stored.
func admitAction(p *pipeline) (object, error) {
	obj, err := p.decoder.createBody()
	if err != nil {
		return nil, err
	}
	if obj, err = p.admitter.mutate(admission.Create, obj, nil); err != nil {
		return nil, err
	}
	return obj, p.admitter.admit(admission.Create, obj, nil)
}

// serveAction serves the kinds that are questions, and bindings.
func serveAction(p *pipeline) (*Response, error) {
	obj, err := admitAction(p)
	if err != nil {
		return nil, err
	}
	switch obj := obj.(type) {
	case *corev1.Binding:
		return bind(p, obj)
	case *authenticationv1.SelfSubjectReview:
		obj.CreationTimestamp, obj.Status.UserInfo = now(), p.user.info()
	case *authenticationv1.TokenReview:
		err = p.server.authenticator.reviewToken(obj)
	case *authorizationv1.SelfSubjectAccessReview:
		obj.Status, err = p.authorizer.reviewAccess(p.user, obj.Spec.ResourceAttributes, obj.Spec.NonResourceAttributes)
	case *authorizationv1.SubjectAccessReview:
		obj.Status, err = p.authorizer.reviewSubject(obj.Spec)
	case *authorizationv1.LocalSubjectAccessReview:
		obj.Status, err = p.authorizer.reviewSubject(obj.Spec)
	case *authorizationv1.SelfSubjectRulesReview:
		err = p.authorizer.reviewRules(p.user, obj)
	default:
		err = unmodelled("creating a %s", p.body.Kind.Kind)
	}
	if err != nil {
		return nil, err
	}
	return p.respond(http.StatusCreated, newEntry(p.body, obj)), nil
}

// bind gives a pod its node.
func bind(p *pipeline, binding *corev1.Binding) (*Response, error) {
	if p.Name != "" && p.Name != binding.Name {
		return nil, apierrors.NewBadRequest("name in URL does not match name in Binding object")
	}
	if kind := binding.Target.Kind; kind != "" && kind != "Node" {
		return nil, field.NotSupported(field.NewPath("target", "kind"), kind, []string{"Node", "<empty>"})
	}
	if binding.Target.Name == "" {
		return nil, field.Required(field.NewPath("target", "name"), "")
	}
	own := p.on(builtinResourceTypes()[pods].storage, "update", p.Namespace, binding.Name)
	own.Subresource = "binding"
	stored := own.storer.stored()
	if stored == nil {
		return nil, own.notFound()
	}
	if err := own.validator.checkUID(binding.UID, stored); err != nil {
		return nil, err
	}
	pod := deepCopy(stored.object()).(*corev1.Pod)
	if err := unbindable(pod); err != nil {
		return nil, apierrors.NewConflict(schema.GroupResource{Resource: "pods/binding"}, pod.Name, err)
	}
	pod.Spec.NodeName = binding.Target.Name
	for key, value := range binding.Annotations {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value)
	}
	setPodCondition(pod, corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue})
	if _, err := own.storer.save(pod, stored); err != nil {
		return nil, err
	}
	return actionDone(), nil
}

func unbindable(pod *corev1.Pod) error {
	switch {
	case pod.DeletionTimestamp != nil:
		return fmt.Errorf("pod %s is being deleted, cannot be assigned to a host", pod.Name)
	case pod.Spec.NodeName != "":
		return fmt.Errorf("pod %s is already assigned to node %q", pod.Name, pod.Spec.NodeName)
	case len(pod.Spec.SchedulingGates) > 0:
		return fmt.Errorf("pod %s has non-empty .spec.schedulingGates", pod.Name)
	default:
		return nil
	}
}

// disruptedPodLimit is how many evictions a budget may have that its controller has not seen through.
const disruptedPodLimit = 2000

var budgets = policyv1.Resource("poddisruptionbudgets")

func serveEviction(p *pipeline) (*Response, error) {
	obj, err := admitAction(p)
	if err != nil {
		return nil, err
	}
	if obj.GetName() != p.Name {
		return nil, apierrors.NewBadRequest("name in URL does not match name in Eviction object")
	}
	if err := p.decoder.setDeleteOptions(cmp.Or(obj.(*policyv1.Eviction).DeleteOptions, &metav1.DeleteOptions{})); err != nil {
		return nil, err
	}
	stored := p.storer.stored()
	if stored == nil {
		return nil, p.notFound()
	}
	pod := deepCopy(stored.object()).(*corev1.Pod)
	if err := spendBudget(p, pod); err != nil {
		return nil, err
	}
	if err := p.validator.checkPreconditions(pod); err != nil {
		return nil, err
	}
	setPodCondition(pod, corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: "EvictionByEvictionAPI", Message: "Eviction API: evicting",
	})
	if _, err := p.storer.save(pod, stored); err != nil {
		return nil, err
	}
	p.deletion.Preconditions = nil
	if _, _, err := deleteNamed(p); err != nil {
		return nil, err
	}
	return actionDone(), nil
}

// spendBudget takes one disruption from the pod's budget, if it has one and is
// healthy enough to count.
func spendBudget(p *pipeline, pod *corev1.Pod) error {
	if phase := pod.Status.Phase; phase == corev1.PodSucceeded || phase == corev1.PodFailed || phase == corev1.PodPending || pod.DeletionTimestamp != nil {
		return nil
	}
	covering := slices.DeleteFunc(p.store.list(budgets, p.Namespace), func(e *entry) bool {
		selector, err := metav1.LabelSelectorAsSelector(e.object().(*policyv1.PodDisruptionBudget).Spec.Selector)
		return err != nil || !selector.Matches(labels.Set(pod.Labels))
	})
	if len(covering) == 0 {
		return nil
	} else if len(covering) > 1 {
		return errors.New("This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.") //nolint:staticcheck // the real server's words
	}
	budget := deepCopy(covering[0].object()).(*policyv1.PodDisruptionBudget)
	status := &budget.Status
	ready := slices.ContainsFunc(pod.Status.Conditions, func(is corev1.PodCondition) bool {
		return is.Type == corev1.PodReady && is.Status == corev1.ConditionTrue
	})
	switch {
	case !ready && ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow:
		return nil
	case !ready && status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy:
		return nil
	case status.ObservedGeneration < budget.Generation:
		return overBudget(10, fmt.Sprintf("The disruption budget %s is still being processed by the server.", budget.Name))
	case len(status.DisruptedPods) > disruptedPodLimit:
		return apierrors.NewForbidden(policyv1.Resource("poddisruptionbudget"), budget.Name, errors.New("DisruptedPods map too big - too many evictions not confirmed by PDB controller"))
	case status.DisruptionsAllowed <= 0:
		return overBudget(0, fmt.Sprintf("The disruption budget %s needs %d healthy pods and has %d currently", budget.Name, status.DesiredHealthy, status.CurrentHealthy))
	}
	if status.DisruptionsAllowed--; status.DisruptionsAllowed == 0 {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: policyv1.InsufficientPodsReason, ObservedGeneration: status.ObservedGeneration,
		})
	}
	disrupted := map[string]metav1.Time{pod.Name: now()}
	maps.Insert(disrupted, maps.All(status.DisruptedPods))
	status.DisruptedPods = disrupted
	return p.writeStatus(covering[0], budget)
}

// writeStatus stores the status that the server itself has given an object.
func (p *pipeline) writeStatus(stored *entry, obj object) error {
	own := p.on(stored.kind, "update", obj.GetNamespace(), obj.GetName())
	own.Subresource = "status"
	if err := own.fields.trackFields(obj, stored); err != nil {
		return err
	}
	_, err := own.storer.save(obj, stored)
	return err
}

func overBudget(retryAfterSeconds int, cause string) error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", retryAfterSeconds)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: cause}}
	return err
}

func setPodCondition(pod *corev1.Pod, condition corev1.PodCondition) {
	condition.LastTransitionTime = now()
	for i, had := range pod.Status.Conditions {
		if had.Type == condition.Type {
			if had.Status == condition.Status {
				condition.LastTransitionTime = had.LastTransitionTime
			}
			pod.Status.Conditions[i] = condition
			return
		}
	}
	pod.Status.Conditions = append(pod.Status.Conditions, condition)
}

// actionDone is the answer to an action, such as an eviction or a binding.
func actionDone() *Response {
	return jsonResponse(http.StatusCreated, &metav1.Status{TypeMeta: statusType, Status: metav1.StatusSuccess, Code: http.StatusCreated})
}
