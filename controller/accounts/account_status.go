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
	reasonRefused         = "AWSRefused"
	reasonClosed          = "AccountClosed"
	reasonSuspended       = "AccountSuspended"
)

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

// block leaves the Account in its state, and says why.
func (v *visit) block(by obstacle) { v.set(v.account.Status.State, by.reason, by.message) }

// showRefusal returns err. If that is a refusal by AWS, it stores it in the condition first.
func (v *visit) showRefusal(ctx context.Context, to string, err error) error {
	if refused(err) {
		v.block(refusal(to, err))
		if saveErr := v.save(ctx); saveErr != nil {
			return saveErr
		}
	}
	return err
}

func (v *visit) failOverdue() {
	v.failLate(reasonLimitTimeout, fmt.Sprintf("did not start to provision within %s", v.settings.LimitTimeout.Duration))
}

// failLate fails an Account whose time is up, and names what kept it waiting.
func (v *visit) failLate(reason, message string) {
	by := blockedBy(v.account)
	if by.reason == reasonRefused {
		reason = reasonRefused
	}
	if by.message != "" {
		message += ": " + by.message
	}
	v.set(v1alpha1.AccountFailed, reason, message)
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
		if a.Status.State == v1alpha1.AccountFailed || obstacleIn(news) != (obstacle{}) {
			kind = corev1.EventTypeWarning
		}
		v.events.Eventf(a, nil, kind, news.Reason, "Provision", "%s", news.Message)
	}
	if news := changedReason(v.stored.Conditions, a.Status.Conditions, conditionClosed); news != nil {
		kind := corev1.EventTypeWarning
		if news.Reason == reasonCloseQueued {
			kind = corev1.EventTypeNormal
		}
		v.events.Eventf(a, nil, kind, news.Reason, "Delete", "%s", news.Message)
	}
	v.stored = a.Status.DeepCopy()
	return nil
}

// blockedBy returns what the Account last found in its way.
func blockedBy(a *v1alpha1.Account) obstacle {
	if a.Status.State == v1alpha1.AccountFailed {
		return obstacle{}
	}
	return obstacleIn(meta.FindStatusCondition(a.Status.Conditions, conditionReady))
}

// obstacleIn returns what an Account's or a pool's condition, if there is one, names as in the way.
func obstacleIn(c *metav1.Condition) obstacle {
	if c == nil || (c.Reason != reasonBlocked && c.Reason != reasonRefused) {
		return obstacle{}
	}
	return obstacle{c.Reason, c.Message}
}
