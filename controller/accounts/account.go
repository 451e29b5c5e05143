package accounts

import (
	"cmp"
	"context"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// accountReconciler takes an Account from no state to Ready or Failed. Each
// step returns how soon to look again, or zero.
type accountReconciler struct {
	*shared
	census census
	// closing is what AWS last said against closing any account, and until when that is believed.
	closing struct {
		obstacle
		until time.Time
	}
}

func (r *accountReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	a := &v1alpha1.Account{}
	if err := r.Client.Get(ctx, req.NamespacedName, a); err != nil || paused(a) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	v := r.visit(a)
	switch {
	case a.Status.Creation != nil && !a.Status.Creation.Settled:
		return r.result(r.follow(ctx, v))
	case !a.DeletionTimestamp.IsZero():
		return r.result(r.release(ctx, v))
	case a.Status.State == v1alpha1.AccountFailed:
		return r.result(r.expire(ctx, v))
	case a.Status.State == v1alpha1.AccountReady:
		return r.result(0, v.save(ctx))
	case exists(a):
		return r.result(0, adopt(ctx, v))
	default:
		return r.result(r.start(ctx, v))
	}
}

func adopt(ctx context.Context, v *visit) error {
	a := v.account
	if a.Status.AccountID = cmp.Or(a.Spec.AccountID, a.Status.AccountID); a.Status.AccountID == "" {
		v.set("", reasonAwaitingID, "the customer's account is not named yet: set spec.accountID")
	} else {
		v.set(v1alpha1.AccountReady, reasonAdopted, "AWS account "+a.Status.AccountID+" exists already")
	}
	return v.save(ctx)
}

// start provisions a stateless Account, unless the limit or its age forbids.
func (r *accountReconciler) start(ctx context.Context, v *visit) (time.Duration, error) {
	a := v.account
	if a.Spec.Email == "" {
		v.set(v1alpha1.AccountFailed, reasonEmailMissing, "an account cannot be created without spec.email")
		return 0, v.save(ctx)
	}
	deadline, timed := r.settings.startDeadline(a)
	inTime := func() bool { return !timed || r.clock.Now().Before(deadline) }
	if inTime() {
		found, err := r.obstacle(ctx, awsName(a))
		if err != nil {
			return 0, v.showRefusal(ctx, "count the accounts", err)
		}
		if !r.Rules.MayProvision(found == obstacle{}) {
			v.block(found)
		} else if inTime() { // Counting the organization takes time.
			return r.attempt(ctx, v)
		}
	}
	retry := r.settings.LimitRetry.Duration
	if timed {
		left := r.clock.Until(deadline.Add(stampPrecision))
		if left <= 0 {
			v.failOverdue()
			return 0, v.save(ctx)
		}
		retry = min(retry, left)
	}
	return retry, v.save(ctx)
}
