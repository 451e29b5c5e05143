package accounts

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// attempt records the intent and then sends one request. The record's write
// fails on a stale copy, so each request has a record of its own.
func (r *accountReconciler) attempt(ctx context.Context, v *visit) (time.Duration, error) {
	a := v.account
	if controllerutil.AddFinalizer(a, finalizer) {
		if err := r.Client.Update(ctx, a); err != nil {
			return 0, err
		}
	}
	now := metav1.NewMicroTime(r.clock.Now())
	if a.Status.Creation == nil {
		a.Status.Creation = &v1alpha1.AccountCreation{Name: awsName(a), StartTime: now}
	} else if r.waitsForEver(a) {
		a.Status.Creation.StartTime = now
	}
	a.Status.Creation.AttemptTime = now
	a.Status.Creation.Attempts++
	name := a.Status.Creation.Name
	v.set(v1alpha1.AccountCreating, reasonCreating, "asking AWS for account "+name)
	err := v.save(ctx)
	if !apierrors.IsConflict(err) { // After any other error the intent may be stored.
		r.census.begun.Insert(name)
	}
	if err != nil {
		return 0, err
	}

	request, err := r.createAccount(ctx, name, a.Spec.Email)
	switch {
	case err == nil:
		a.Status.Creation.RequestID = aws.ToString(request.Id)
		return r.settings.StatusInterval.Duration, v.save(ctx)
	case violates(err, types.ConstraintViolationExceptionReasonAccountNumberLimitExceeded):
		r.failOnQuota(v)
	case is[*types.InvalidInputException](err):
		v.set(v1alpha1.AccountFailed, reasonCreationFailed, "AWS refused the request: "+summary(err))
	case throttled(err):
		log.FromContext(ctx).V(1).Info("AWS is not taking more requests now", "cause", summary(err))
	case refused(err):
		r.failAndBlock(v, reasonRefused, refusal("create an account", err))
	default:
		log.FromContext(ctx).Error(err, "CreateAccount failed, and may or may not have taken effect")
		r.events.Eventf(a, nil, corev1.EventTypeWarning, "RequestFailed", "Provision", "CreateAccount: %s", summary(err))
	}
	// A refusal settles only a first attempt, as an earlier one may show up late.
	a.Status.Creation.Settled = a.Status.State == v1alpha1.AccountFailed && a.Status.Creation.Attempts == 1
	return r.settings.SettleTime.Duration, v.save(ctx)
}

// follow sees a creation through to its end. It goes on after the Account has
// failed or been deleted, so that an account that arrives late is on record.
func (r *accountReconciler) follow(ctx context.Context, v *visit) (time.Duration, error) {
	a := v.account
	deadline := a.Status.Creation.StartTime.Add(r.settings.CreationTimeout.Duration)
	inTime := func() bool { return r.waitsForEver(a) || r.clock.Now().Before(deadline) }

	after, unsent, err := r.inquire(ctx, v)
	if unsent && a.Status.State == v1alpha1.AccountCreating && a.DeletionTimestamp.IsZero() && inTime() {
		found, err := r.obstacle(ctx, a.Status.Creation.Name)
		if err != nil {
			return 0, v.showRefusal(ctx, "count the accounts", err)
		}
		if r.Rules.MayProvision(found == obstacle{}) {
			return r.attempt(ctx, v)
		}
		v.block(found)
		after = r.settings.LimitRetry.Duration
	} else if unsent {
		a.Status.Creation.Settled = true
	}

	if a.Status.State == v1alpha1.AccountCreating {
		if refused(err) {
			v.block(refusal("say how the request stands", err))
		}
		if inTime() {
			after = sooner(after, r.clock.Until(deadline))
		} else {
			v.failLate(reasonCreationTimeout, fmt.Sprintf("AWS did not create the account within %s", r.settings.CreationTimeout.Duration))
		}
	}
	if saveErr := v.save(ctx); saveErr != nil {
		return 0, saveErr
	}
	return after, err
}

// waitsForEver reports an Account that the limit stopped between two attempts, in FedRAMP mode.
func (r *accountReconciler) waitsForEver(a *v1alpha1.Account) bool {
	return blockedBy(a).reason == reasonBlocked && r.settings.FedRAMP
}

// inquire asks AWS what became of the creation, and notes the answer on the
// Account. Unsent says that no request ever arrived.
func (r *accountReconciler) inquire(ctx context.Context, v *visit) (after time.Duration, unsent bool, err error) {
	a, creation := v.account, v.account.Status.Creation
	if creation.RequestID == "" {
		if left := r.clock.Until(creation.AttemptTime.Add(r.settings.SettleTime.Duration)); left > 0 {
			return left, false, nil
		}
		found, err := r.findRequest(ctx, creation.Name)
		if err != nil || found == nil {
			return 0, err == nil, err
		}
		creation.RequestID = aws.ToString(found.Id)
	}
	request, err := r.describeRequest(ctx, creation.RequestID)
	if err != nil {
		return 0, false, err
	}
	v.set(v1alpha1.AccountCreating, reasonCreating, "asking AWS for account "+creation.Name)
	if request.State == types.CreateAccountStateFailed && creation.Attempts > 1 {
		// It may have failed because an earlier attempt did arrive, and took the email.
		found, err := r.findRequest(ctx, creation.Name)
		if err != nil {
			return 0, false, err
		}
		if found != nil && found.State != types.CreateAccountStateFailed {
			creation.RequestID = aws.ToString(found.Id)
			return r.settings.StatusInterval.Duration, false, nil
		}
	}

	switch {
	case request.State == types.CreateAccountStateSucceeded && request.AccountId != nil:
		a.Status.AccountID = *request.AccountId
		v.set(v1alpha1.AccountReady, reasonCreated, "created AWS account "+a.Status.AccountID)
	case request.FailureReason == types.CreateAccountFailureReasonAccountLimitExceeded:
		r.failOnQuota(v)
	case request.State == types.CreateAccountStateFailed:
		v.set(v1alpha1.AccountFailed, reasonCreationFailed, "AWS could not create the account: "+string(request.FailureReason))
	case a.Status.State == v1alpha1.AccountFailed:
		return r.settings.PollInterval.Duration, false, nil
	default:
		return r.settings.StatusInterval.Duration, false, nil
	}
	creation.Settled = true
	return 0, false, nil
}

func (r *accountReconciler) failOnQuota(v *visit) {
	r.failAndBlock(v, reasonQuota, obstacle{reasonBlocked, "AWS's own limit on the organization's accounts is reached"})
}

// failAndBlock also blocks the other Accounts until the next poll, so that they
// wait instead of failing one after another.
func (r *accountReconciler) failAndBlock(v *visit, reason string, met obstacle) {
	r.census.refusal = met
	v.set(v1alpha1.AccountFailed, reason, met.message)
}
