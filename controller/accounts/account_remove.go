package accounts

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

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

// release lets a deleted Account go, once its creation has settled. What
// becomes of its AWS account is on record before the finalizer goes, since
// nothing is left to try again with after that.
func (r *accountReconciler) release(ctx context.Context, v *visit) (time.Duration, error) {
	a := v.account
	if !controllerutil.ContainsFinalizer(a, finalizer) {
		return 0, nil
	}
	if id := a.Status.AccountID; id != "" && a.Status.Creation != nil {
		kind, reason, note := corev1.EventTypeWarning, "LeftOpen", "AWS account "+id+" stays in the organization"
		if r.settings.CloseOnDelete && !a.Spec.CustomerOwned {
			if wait, err := r.close(ctx, v); wait > 0 || err != nil {
				return wait, err
			}
			kind, reason, note = corev1.EventTypeNormal, "Closed", "AWS has accepted the closure of account "+id
		}
		if err := r.recordFate(ctx, a, kind, reason, note); err != nil {
			return 0, fmt.Errorf("recording that %s: %w", note, err)
		}
	}
	controllerutil.RemoveFinalizer(a, finalizer)
	return 0, client.IgnoreNotFound(r.Client.Update(ctx, a))
}

// recordFate creates an Event itself, because a recorder sends it later, and
// drops it in a crash. Its fixed name makes a second try harmless.
func (r *accountReconciler) recordFate(ctx context.Context, a *v1alpha1.Account, kind, reason, note string) error {
	log.FromContext(ctx).Info("Letting a deleted Account go", "accountID", a.Status.AccountID, "fate", reason)
	event := &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: a.Namespace, Name: "account-" + tag(string(a.UID)) + "." + strings.ToLower(reason)},
		EventTime:  metav1.NewMicroTime(r.clock.Now()),
		Regarding: corev1.ObjectReference{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: "Account", Namespace: a.Namespace, Name: a.Name, UID: a.UID,
		},
		ReportingController: eventSource, ReportingInstance: eventSource,
		Type: kind, Reason: reason, Action: "Delete", Note: note,
	}
	err := r.Client.Create(ctx, event.DeepCopy())
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		event.Namespace = r.settings.LimitNamespace
		err = r.Client.Create(ctx, event)
	}
	return client.IgnoreAlreadyExists(err)
}

func (s *shared) deleteUnchanged(ctx context.Context, a *v1alpha1.Account) error {
	return client.IgnoreNotFound(s.Client.Delete(ctx, a, client.Preconditions{UID: &a.UID, ResourceVersion: &a.ResourceVersion}))
}
