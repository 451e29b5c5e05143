package accounts

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// roster is one listing of the organization. It is never changed.
type roster struct {
	begun time.Time
	// unusable has the state of each account that is suspended, closing or closed, by its ID.
	unusable map[string]types.AccountState
}

// rosterSince returns a listing that began after the given moment, and makes one if need be.
func (s *shared) rosterSince(ctx context.Context, moment time.Time) (*roster, error) {
	if last := s.roster.Load(); last != nil && last.begun.After(moment) {
		return last, nil
	}
	next := &roster{begun: s.clock.Now(), unusable: map[string]types.AccountState{}}
	accounts, err := s.listAccounts(ctx)
	if err != nil {
		return nil, fmt.Errorf("looking for closed accounts: %w", err)
	}
	for _, account := range accounts {
		switch account.State {
		case types.AccountStateSuspended, types.AccountStatePendingClosure, types.AccountStateClosed:
			next.unusable[aws.ToString(account.Id)] = account.State
		}
	}
	s.roster.Store(next)
	return next, nil
}

// retire fails a Ready Account whose AWS account cannot be used, and reports whether it is such a one.
func (s *shared) retire(ctx context.Context, a *v1alpha1.Account, by *roster) (bool, error) {
	state, unusable := by.unusable[a.Status.AccountID]
	if !unusable {
		return false, nil
	}
	reason := reasonClosed
	if state == types.AccountStateSuspended {
		reason = reasonSuspended
	}
	v := s.visit(a.DeepCopy())
	v.set(v1alpha1.AccountFailed, reason, fmt.Sprintf("AWS account %s is %s", a.Status.AccountID, state))
	return true, v.save(ctx)
}

// auditor looks for Ready Accounts that were closed or suspended at AWS. One
// listing answers for all of them, so its queue has a single key.
type auditor struct{ *shared }

func audited(a *v1alpha1.Account) bool {
	return a.Status.State == v1alpha1.AccountReady && !a.Spec.CustomerOwned && !paused(a) && a.DeletionTimestamp.IsZero()
}

// wake starts the audits. From then on each one schedules the next, until no Account is left to audit.
func (auditor) wake(_ context.Context, a client.Object) []ctrl.Request {
	if !audited(a.(*v1alpha1.Account)) {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Name: "organization"}}}
}

func (r auditor) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	return r.result(r.audit(ctx))
}

func (r auditor) audit(ctx context.Context) (time.Duration, error) {
	accounts, err := oldestFirst(ctx, r.Client)
	if accounts = slices.DeleteFunc(accounts, func(a *v1alpha1.Account) bool { return !audited(a) }); len(accounts) == 0 {
		return 0, err
	}
	interval := r.settings.PollInterval.Duration
	listing, err := r.rosterSince(ctx, r.clock.Now().Add(-interval))
	if err != nil {
		return 0, err
	}
	for _, a := range accounts {
		if _, err := r.retire(ctx, a, listing); err != nil {
			return 0, err
		}
	}
	return max(r.clock.Until(listing.begun.Add(interval)), r.settings.StatusInterval.Duration), nil
}
