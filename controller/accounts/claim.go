package accounts

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// A claim's condition and its reasons.
const (
	conditionBound = "Bound"

	reasonBound      = "Bound"
	reasonPoolEmpty  = "PoolEmpty"
	reasonLost       = "AccountLost"
	reasonUnverified = "AWSUnavailable"
)

// claimReconciler binds a claim in two writes. The first, on the Account, is
// the binding; the second only reports it, and can be made up for later.
type claimReconciler struct{ *shared }

// interestedIn returns the claim that holds an Account, or those that wait for one like it.
func (r *claimReconciler) interestedIn(ctx context.Context, object client.Object) []ctrl.Request {
	a := object.(*v1alpha1.Account)
	if a.Spec.Claim != nil {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: a.Namespace, Name: a.Spec.Claim.Name}}}
	}
	if r.Rules.Standing(a, r.clock.Now()) != Available {
		return nil
	}
	var claims v1alpha1.AccountClaimList
	if err := r.Client.List(ctx, &claims, client.InNamespace(a.Namespace)); err != nil {
		log.FromContext(ctx).Error(err, "Cannot tell waiting claims of an Account")
		return nil
	}
	slices.SortFunc(claims.Items, func(a, b v1alpha1.AccountClaim) int { return byAge(&a.ObjectMeta, &b.ObjectMeta) })
	var requests []ctrl.Request
	for _, claim := range claims.Items {
		if claim.Status.Account == "" && r.suits(a, &claim) {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&claim)})
		}
	}
	return requests
}

func (r *claimReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	claim := &v1alpha1.AccountClaim{}
	if err := r.Client.Get(ctx, req.NamespacedName, claim); err != nil || !claim.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	find := r.take
	if claim.Status.Account != "" {
		find = r.held
	}
	account, err := find(ctx, claim)
	if is[unverified](err) && !throttled(err) {
		message := "cannot ask AWS whether the pool's accounts are still open: " + summary(err)
		if err := r.store(ctx, claim, claim.Status.DeepCopy(), corev1.EventTypeWarning, reasonUnverified, message); err != nil {
			return r.result(0, err)
		}
	}
	if err != nil {
		return r.result(0, err)
	}
	return r.result(0, r.report(ctx, claim, account))
}

// held returns the Account that a claim took, or nil if that is gone.
func (r *claimReconciler) held(ctx context.Context, claim *v1alpha1.AccountClaim) (*v1alpha1.Account, error) {
	// The cache is believed only when it has good news.
	for _, from := range []client.Reader{r.Client, r.live} {
		a := &v1alpha1.Account{}
		err := from.Get(ctx, client.ObjectKey{Namespace: claim.Namespace, Name: claim.Status.Account}, a)
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		if holds(claim, a) {
			return a, nil
		}
	}
	return nil, nil
}

// take returns the Account that is bound to a claim, and binds one if need be.
// It returns nil if the pool has none.
func (r *claimReconciler) take(ctx context.Context, claim *v1alpha1.AccountClaim) (*v1alpha1.Account, error) {
	var suitable []*v1alpha1.Account
	// The cache says whether to bother the API server, which alone can say that
	// the claim holds nothing yet.
	for _, from := range []client.Reader{r.Client, r.live} {
		accounts, err := oldestFirst(ctx, from, client.InNamespace(claim.Namespace))
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(accounts, func(a *v1alpha1.Account) bool { return holds(claim, a) }); i >= 0 {
			return accounts[i].DeepCopy(), nil
		}
		suitable = slices.DeleteFunc(accounts, func(a *v1alpha1.Account) bool { return !r.suits(a, claim) })
		if len(suitable) == 0 {
			return nil, nil
		}
	}
	free, err := r.firstOpen(ctx, claim, suitable)
	if free == nil {
		return nil, err
	}
	free.Spec.Claim = &v1alpha1.AccountClaimReference{Name: claim.Name, UID: claim.UID}
	// Deleting the pool must not take a claimed account with it.
	free.OwnerReferences = slices.DeleteFunc(free.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == "AccountPool"
	})
	return free, r.Client.Update(ctx, free)
}

// firstOpen returns a copy of the first Account that AWS does not list as closed
// or suspended, or nil. The listing is recent and younger than the claim, so
// claims that come in a rush share one.
func (r *claimReconciler) firstOpen(ctx context.Context, claim *v1alpha1.AccountClaim, accounts []*v1alpha1.Account) (*v1alpha1.Account, error) {
	since := r.clock.Now().Add(-r.settings.StatusInterval.Duration)
	if created := claim.CreationTimestamp.Add(stampPrecision); created.After(since) {
		since = created
	}
	listing, err := r.rosterSince(ctx, since)
	if err != nil {
		return nil, unverified{err}
	}
	for _, a := range accounts {
		if retired, err := r.retire(ctx, a, listing); err != nil {
			return nil, err
		} else if !retired {
			return a.DeepCopy(), nil
		}
	}
	return nil, nil
}

// unverified is the error of a claim that waits because AWS could not be asked.
type unverified struct{ error }

func (u unverified) Unwrap() error { return u.error }

func (r *claimReconciler) suits(a *v1alpha1.Account, claim *v1alpha1.AccountClaim) bool {
	return a.Labels[v1alpha1.AccountPoolLabel] == claim.Spec.Pool &&
		a.Status.State == v1alpha1.AccountReady && r.Rules.Standing(a, r.clock.Now()) == Available
}

func holds(claim *v1alpha1.AccountClaim, a *v1alpha1.Account) bool {
	return a.Spec.Claim != nil && a.Spec.Claim.UID == claim.UID
}

func (r *claimReconciler) report(ctx context.Context, claim *v1alpha1.AccountClaim, account *v1alpha1.Account) error {
	stored := claim.Status.DeepCopy()
	kind, reason, message := corev1.EventTypeNormal, reasonPoolEmpty, "pool "+claim.Spec.Pool+" has no account available"
	if account != nil {
		claim.Status.Account, claim.Status.AccountID = account.Name, account.Status.AccountID
		reason, message = reasonBound, "holds Account "+account.Name
		if ready := meta.FindStatusCondition(account.Status.Conditions, conditionReady); ready != nil && account.Status.State == v1alpha1.AccountFailed {
			kind, reason, message = corev1.EventTypeWarning, ready.Reason, ready.Message
		}
	} else if claim.Status.Account != "" {
		kind, reason, message = corev1.EventTypeWarning, reasonLost, "Account "+claim.Status.Account+" is gone, or no longer names this claim"
	}
	return r.store(ctx, claim, stored, kind, reason, message)
}

func (r *claimReconciler) store(ctx context.Context, claim *v1alpha1.AccountClaim, stored *v1alpha1.AccountClaimStatus, kind, reason, message string) error {
	r.setCondition(&claim.Status.Conditions, claim, conditionBound, reason == reasonBound, reason, message)
	if equality.Semantic.DeepEqual(&claim.Status, stored) {
		return nil
	}
	if err := r.Client.Status().Update(ctx, claim); err != nil {
		return err
	}
	if changedReason(stored.Conditions, claim.Status.Conditions, conditionBound) != nil {
		r.events.Eventf(claim, nil, kind, reason, "Bind", "%s", message)
	}
	return nil
}
