package health

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/operand"
	"github.com/ctrlsim/ctrlsim/controller/internal/write"
)

// operandPart is the roll-up's own name under failingSince.
const operandPart = "Operand"

// rollup keeps the OperatorStatus, its two overall conditions, and the operand.
type rollup struct {
	*system
	outage outage
}

func (r *rollup) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	status := &v1alpha1.OperatorStatus{}
	if err := r.client.Get(ctx, statusKey, status); apierrors.IsNotFound(err) {
		status.Name = statusKey.Name
		return write.Retry(r.client.Create(ctx, status))
	} else if err != nil {
		return reconcile.Result{}, err
	}
	before := status.DeepCopy()

	v, installErr := r.judge(ctx, status.Status.Conditions)
	if write.Stale(installErr) {
		return write.Retry(installErr)
	}
	if r.outage.observe(&status.Status, installErr, r.clock.Now(), r.settings.ErrorTolerance.Duration) {
		v = verdict{reasonAPIErrors, failing("Writing Deployment "+operandName, installErr)}
	}
	if v.reason != "" {
		r.set(status, conditionAvailable, v.reason == reasonAsExpected, v)
		r.set(status, conditionDegraded, v.reason != reasonAsExpected, v)
	}
	err := write.Status(ctx, r.client, before, status)
	if err == nil {
		r.announce(before, status)
	}
	if installErr != nil {
		return reconcile.Result{}, errors.Join(installErr, err)
	}
	return write.Retry(client.IgnoreNotFound(err))
}

// judge installs the operand unless something holds it back. It gives no
// verdict on an error, or while a sub-controller's work is still to be seen.
func (r *rollup) judge(ctx context.Context, conditions []metav1.Condition) (verdict, error) {
	degraded := slices.DeleteFunc(slices.Clone(conditions), func(c metav1.Condition) bool {
		return c.Status != metav1.ConditionTrue || c.Type == conditionDegraded || !strings.HasSuffix(c.Type, conditionDegraded)
	})
	if len(degraded) > 0 {
		return verdict{"SubControllersDegraded", r.parts.Summarize(degraded)}, nil
	}
	workload := operand.Workload{Image: r.settings.Image, Replicas: 1}
	for _, in := range inputs {
		copied := &corev1.ConfigMap{}
		err := r.client.Get(ctx, r.copyKey(in), copied)
		if err != nil || !meta.IsStatusConditionTrue(conditions, in.name+conditionAvailable) {
			return verdict{}, client.IgnoreNotFound(err)
		}
		workload.ConfigMaps = append(workload.ConfigMaps, copied)
	}
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: r.settings.OperandNamespace, Name: operandName}}
	if _, err := controllerutil.CreateOrUpdate(ctx, r.client, d, func() error { workload.Shape(d); return nil }); err != nil {
		return verdict{}, fmt.Errorf("writing Deployment %s: %w", operandName, err)
	}
	return verdict{reasonAsExpected, "The operand is installed with the present configuration"}, nil
}

// summarize sorts, because the stored order is that in which the sub-controllers
// happened to write first.
func summarize(degraded []metav1.Condition) string {
	parts := make([]string, len(degraded))
	for i, c := range degraded {
		parts[i] = strings.TrimSuffix(c.Type, conditionDegraded) + ": " + c.Message
	}
	slices.Sort(parts)
	return strings.Join(parts, "; ")
}

// announce records an Event when what degrades the operator changes.
func (r *rollup) announce(before, after *v1alpha1.OperatorStatus) {
	problem := func(status *v1alpha1.OperatorStatus) string {
		if c := meta.FindStatusCondition(status.Status.Conditions, conditionDegraded); c != nil && c.Status == metav1.ConditionTrue {
			return c.Message
		}
		return ""
	}
	switch now := problem(after); now {
	case problem(before):
	case "":
		r.events.Eventf(after, nil, corev1.EventTypeNormal, "Recovered", "RollUp", "Nothing is degraded")
	default:
		r.events.Eventf(after, nil, corev1.EventTypeWarning, "Degraded", "RollUp", "%s", write.Note(now))
	}
}
