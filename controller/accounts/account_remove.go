package accounts

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// finalizer is on each Account for which a request may have gone to AWS.
const finalizer = "ctrlsim.dev/aws-account"

// expire deletes a Failed Account after its retention. One that got an AWS
// account after all is the only record of it, and stays.
func (r *accountReconciler) expire(ctx context.Context, v *visit) (time.Duration, error) {
	a := v.account
	if a.Status.AccountID != "" {
		return 0, v.save(ctx)
	}
	failed := a.CreationTimestamp.Time
	if a.Status.FailureTime != nil {
		failed = a.Status.FailureTime.Time
	}
	if left := r.clock.Until(failed.Add(r.settings.FailedRetention.Duration)); left > 0 {
		return left, v.save(ctx)
	}
	return 0, r.deleteUnchanged(ctx, a)
}

// release lets a deleted Account go, once its creation has settled.
func (r *accountReconciler) release(ctx context.Context, a *v1alpha1.Account) (time.Duration, error) {
	if !controllerutil.RemoveFinalizer(a, finalizer) {
		return 0, nil
	}
	id := a.Status.AccountID
	created := id != "" && a.Status.Creation != nil
	closing := created && r.settings.CloseOnDelete && !a.Spec.CustomerOwned
	if closing {
		if err := r.closeAccount(ctx, id); err != nil {
			return 0, err
		}
	}
	if err := r.Client.Update(ctx, a); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	if closing {
		r.events.Eventf(a, nil, corev1.EventTypeNormal, "Closed", "Delete", "closed AWS account %s", id)
	} else if created {
		r.events.Eventf(a, nil, corev1.EventTypeWarning, "LeftOpen", "Delete", "AWS account %s stays in the organization", id)
	}
	return 0, nil
}

func (s *shared) deleteUnchanged(ctx context.Context, a *v1alpha1.Account) error {
	return client.IgnoreNotFound(s.Client.Delete(ctx, a, client.Preconditions{UID: &a.UID, ResourceVersion: &a.ResourceVersion}))
}
