package accounts

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// An Account's condition and its reasons.
const (
	conditionReady = "Ready"

	reasonBlocked         = "AccountLimit"
	reasonAwaitingID      = "AwaitingAccountID"
	reasonCreating        = "Creating"
	reasonCreated         = "Created"
	reasonAdopted         = "Adopted"
	reasonLimitTimeout    = "AccountLimitTimeout"
	reasonCreationTimeout = "CreationTimeout"
	reasonQuota           = "AWSQuotaExceeded"
	reasonCreationFailed  = "CreationFailed"
	reasonEmailMissing    = "EmailMissing"
)

const quotaMessage = "AWS's own limit on the organization's accounts is reached"

// visit is one reconcile's hold on an Account: steps change account, and save
// writes what differs from stored.
type visit struct {
	*shared
	account *v1alpha1.Account
	stored  *v1alpha1.AccountStatus
}

func (s *shared) visit(a *v1alpha1.Account) *visit {
	return &visit{shared: s, account: a, stored: a.Status.DeepCopy()}
}

// set moves the Account to a state. A Failed one keeps its first reason.
func (v *visit) set(state v1alpha1.AccountState, reason, message string) {
	status := &v.account.Status
	if status.State == v1alpha1.AccountFailed {
		return
	}
	status.State = state
	if state == v1alpha1.AccountFailed {
		status.FailureTime = new(metav1.NewMicroTime(v.clock.Now()))
	}
	v.setCondition(&status.Conditions, v.account, conditionReady, state == v1alpha1.AccountReady, reason, message)
}

func (v *visit) failOverdue() {
	message := fmt.Sprintf("did not start to provision within %s", v.settings.LimitTimeout.Duration)
	if obstacle, ok := blockedBy(v.account); ok {
		message += ": " + obstacle
	}
	v.set(v1alpha1.AccountFailed, reasonLimitTimeout, message)
}

// save fails if the Account has changed since it was read. Each new reason is also an Event.
func (v *visit) save(ctx context.Context) error {
	a := v.account
	ready := meta.FindStatusCondition(a.Status.Conditions, conditionReady)
	if ready != nil {
		ready.ObservedGeneration = a.Generation
	}
	if equality.Semantic.DeepEqual(&a.Status, v.stored) {
		return nil
	}
	if err := v.Client.Status().Update(ctx, a); err != nil {
		return err
	}
	if news := changedReason(v.stored.Conditions, a.Status.Conditions, conditionReady); news != nil {
		kind := corev1.EventTypeNormal
		if a.Status.State == v1alpha1.AccountFailed || news.Reason == reasonBlocked {
			kind = corev1.EventTypeWarning
		}
		v.events.Eventf(a, nil, kind, news.Reason, "Provision", "%s", news.Message)
	}
	v.stored = a.Status.DeepCopy()
	return nil
}

// blockedBy returns what the Account last found in its way.
func blockedBy(a *v1alpha1.Account) (string, bool) {
	if ready := meta.FindStatusCondition(a.Status.Conditions, conditionReady); ready != nil && ready.Reason == reasonBlocked {
		return ready.Message, true
	}
	return "", false
}
