package health

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/write"
)

// The roll-up's conditions. A sub-controller's are these after its name.
const (
	conditionAvailable = "Available"
	conditionDegraded  = "Degraded"

	reasonAsExpected = "AsExpected"
)

// verdict is a reason and a message, from which a pair of conditions follows.
type verdict struct{ reason, message string }

// copier is a sub-controller: it checks one source and keeps its copy. While the
// source is bad, the last good copy stays.
type copier struct {
	*system
	input
	outage outage
}

func (c *copier) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	v, syncErr := c.sync(ctx)
	if write.Stale(syncErr) {
		return write.Retry(syncErr)
	}
	status := &v1alpha1.OperatorStatus{}
	if err := c.client.Get(ctx, statusKey, status); err != nil {
		// The roll-up creates it, and that event leads back here.
		return reconcile.Result{}, errors.Join(syncErr, client.IgnoreNotFound(err))
	}
	before := status.DeepCopy()
	if c.outage.observe(&status.Status, syncErr, c.clock.Now(), c.settings.ErrorTolerance.Duration) {
		v = verdict{reasonAPIErrors, failing("Copying ConfigMap "+c.configMap, syncErr)}
	}
	if v.reason != "" {
		healthy := v.reason == reasonAsExpected
		c.set(status, c.name+conditionAvailable, healthy, v)
		c.set(status, c.name+conditionDegraded, !healthy, v)
	}
	// The patch carries the whole list of conditions. It is the version check
	// that keeps it from undoing another controller's.
	err := client.IgnoreNotFound(write.Status(ctx, c.client, before, status))
	if syncErr != nil {
		return reconcile.Result{}, errors.Join(syncErr, err)
	}
	return write.Retry(err)
}

// sync gives a verdict on the source, or an error from the API and no verdict.
func (c *copier) sync(ctx context.Context) (verdict, error) {
	from, to := c.sourceKey(c.input), c.copyKey(c.input)
	source := &corev1.ConfigMap{}
	if err := c.client.Get(ctx, from, source); apierrors.IsNotFound(err) {
		return verdict{"SourceMissing", fmt.Sprintf("ConfigMap %s does not exist", from)}, nil
	} else if err != nil {
		return verdict{}, err
	}
	data, problem := c.check(source.Data)
	if problem != nil {
		return verdict{"SourceInvalid", fmt.Sprintf("ConfigMap %s is invalid: %v", from, problem)}, nil
	}
	target := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: to.Namespace, Name: to.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, c.client, target, func() error {
		target.Data, target.BinaryData = data, nil
		return nil
	})
	if err != nil {
		return verdict{}, fmt.Errorf("writing ConfigMap %s: %w", to, err)
	}
	return verdict{reasonAsExpected, fmt.Sprintf("ConfigMap %s is copied", from)}, nil
}

// set reports whether the condition's status or reason is new.
func (s *system) set(status *v1alpha1.OperatorStatus, conditionType string, holds bool, v verdict) bool {
	c := metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: v.reason, Message: v.message, ObservedGeneration: status.Generation}
	if holds {
		c.Status = metav1.ConditionTrue
	}
	return write.Condition(&status.Status.Conditions, s.clock.Now(), c)
}
