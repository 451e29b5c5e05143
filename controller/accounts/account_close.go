package accounts

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
)

// The condition of a deleted Account that waits to be closed, and its reasons beside reasonRefused.
const (
	conditionClosed = "Closed"

	reasonCloseQueued = "CloseQueued"
	reasonCloseQuota  = "CloseQuotaExceeded"
)

// close asks AWS to close a deleted Account's account. Until AWS has accepted
// that, it says why on the Account, and returns how long to wait.
func (r *accountReconciler) close(ctx context.Context, v *visit) (time.Duration, error) {
	wait := func(by obstacle, delay time.Duration) (time.Duration, error) {
		v.setCondition(&v.account.Status.Conditions, v.account, conditionClosed, false, by.reason, by.message)
		return delay, v.save(ctx)
	}
	// A limit is the organization's, so one Account finds it out for all.
	waitAll := func(by obstacle, delay time.Duration) (time.Duration, error) {
		r.closing.obstacle, r.closing.until = by, r.clock.Now().Add(delay)
		return wait(by, delay)
	}
	// It may be closing already, after a request whose reply was lost.
	closing := func(age time.Duration) (bool, error) {
		listing, err := r.rosterSince(ctx, r.clock.Now().Add(-age))
		if err != nil {
			return false, err
		}
		state := listing.unusable[v.account.Status.AccountID]
		return state == types.AccountStatePendingClosure || state == types.AccountStateClosed, nil
	}
	if left := r.clock.Until(r.closing.until); left > 0 {
		if done, err := closing(r.settings.PollInterval.Duration); done || err != nil {
			return 0, err
		}
		return wait(r.closing.obstacle, left)
	}

	queued := obstacle{reasonCloseQueued, "AWS is busy closing accounts"}
	switch err := r.closeAccount(ctx, v.account.Status.AccountID); {
	case violates(err, types.ConstraintViolationExceptionReasonCloseAccountQuotaExceeded):
		return waitAll(obstacle{reasonCloseQuota, "AWS's quota of closures in 30 days is used up"}, r.settings.LimitRetry.Duration)
	case throttled(err):
		if r.closing.reason == reasonCloseQuota {
			// Being throttled does not show that the quota has room again.
			return waitAll(r.closing.obstacle, r.settings.LimitRetry.Duration)
		}
		return waitAll(queued, r.settings.StatusInterval.Duration)
	case is[*types.ConflictException](err):
		if done, err := closing(0); done || err != nil {
			return 0, err
		}
		return wait(queued, r.settings.LimitRetry.Duration)
	case refused(err):
		if _, saveErr := wait(refusal("close the account", err), 0); saveErr != nil {
			return 0, saveErr
		}
		return 0, err
	case err != nil:
		return 0, err
	}
	r.closing.obstacle = obstacle{}
	return 0, nil
}
