package autoscaler

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/write"
)

const conditionInstalled = "Installed"

// errOwnerGone stops the work on an instance that only the cache still has.
var errOwnerGone = errors.New("the instance is being deleted")

// installer keeps each instance's dependents in shape.
type installer struct{ *system }

func (r *installer) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	instance := &v1alpha1.Autoscaler{}
	if err := r.client.Get(ctx, req.NamespacedName, instance); err != nil || instance.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	alive := sync.OnceValue(func() error { return r.confirmAlive(ctx, instance) })

	var errs []error
	var failed []string
	waiting := false
	for _, d := range r.dependents(instance) {
		switch err := r.ensure(ctx, instance, d, alive); {
		case errors.Is(err, errOwnerGone):
			return reconcile.Result{}, nil
		case write.Stale(err) || ownerKindUnknown(err):
			waiting = true
		case err != nil:
			failed = append(failed, d.kind+" "+d.object.GetName())
			errs = append(errs, fmt.Errorf("%s %s: %w", d.kind, d.object.GetName(), err))
		}
	}
	switch {
	case len(errs) > 0:
		// The errors' own text may change at each try, and each new status would skip the backoff.
		err := r.report(ctx, instance, metav1.ConditionFalse, "WriteFailed", "Cannot write "+strings.Join(failed, ", "))
		return reconcile.Result{}, errors.Join(append(errs, err)...)
	case waiting:
		return reconcile.Result{RequeueAfter: write.StaleRetry}, nil
	}
	return write.Retry(r.report(ctx, instance, metav1.ConditionTrue, "AsSpecified", "All operands are as specified"))
}

func (r *installer) ensure(ctx context.Context, instance *v1alpha1.Autoscaler, d dependent, alive func() error) error {
	done, err := controllerutil.CreateOrUpdate(ctx, r.client, d.object, func() error {
		if !metav1.IsControlledBy(d.object, instance) {
			if err := alive(); err != nil {
				return err
			}
		}
		d.shape()
		return controllerutil.SetControllerReference(instance, d.object, r.client.Scheme())
	})
	if err == nil && done == controllerutil.OperationResultUpdated {
		r.events.Eventf(d.object, instance, corev1.EventTypeNormal, "Updated", "Update", "Brought in line with Autoscaler %s", instance.Name)
	}
	return err
}

// confirmAlive asks the server before an instance takes on a dependent. Going by
// a late cache, we would put back what the garbage collector has just removed,
// or reclaim what an orphaning delete was meant to keep.
func (r *installer) confirmAlive(ctx context.Context, instance *v1alpha1.Autoscaler) error {
	stored := &v1alpha1.Autoscaler{}
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(instance), stored); client.IgnoreNotFound(err) != nil {
		return err
	} else if err != nil || stored.UID != instance.UID || stored.DeletionTimestamp != nil {
		return errOwnerGone
	}
	return nil
}

// ownerKindUnknown recognizes the refusal of a blocking owner reference by a
// server whose admission has not yet discovered a new CRD. Only its text tells
// it from a missing permission.
func ownerKindUnknown(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot find RESTMapping")
}

func (r *installer) report(ctx context.Context, instance *v1alpha1.Autoscaler, status metav1.ConditionStatus, reason, message string) error {
	before := instance.DeepCopy()
	news := write.Condition(&instance.Status.Conditions, r.clock.Now(), metav1.Condition{
		Type: conditionInstalled, Status: status, Reason: reason, Message: message, ObservedGeneration: instance.Generation,
	})
	if err := write.Status(ctx, r.client, before, instance); err != nil {
		return client.IgnoreNotFound(err)
	}
	if news && status == metav1.ConditionFalse {
		r.events.Eventf(instance, nil, corev1.EventTypeWarning, reason, "Install", "%s", message)
	}
	return nil
}
