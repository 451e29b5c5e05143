// Package accounts keeps pools of AWS accounts ready to be claimed. It
// reconciles AccountPools, Accounts and AccountClaims.
//
// Whatever cannot be undone is decided on facts that cannot be stale: a read
// past the cache, or a write that fails if its object has changed.
package accounts

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/benbjohnson/clock"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// +kubebuilder:rbac:groups=ctrlsim.dev,resources=accounts,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=ctrlsim.dev,resources=accountpools;accountclaims,verbs=list;watch
// +kubebuilder:rbac:groups=ctrlsim.dev,resources=accounts/status;accountpools/status;accountclaims/status,verbs=update
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
// +kubebuilder:rbac:groups="",namespace=ctrlsim-system,resources=configmaps,resourceNames=account-limit,verbs=get

const eventSource = "ctrlsim.dev/accounts"

// Parts are the pieces that a scenario may replace with flawed ones.
type Parts struct {
	Rules  Rules
	Client client.Client
}

// shared is what the reconcilers have in common.
type shared struct {
	Parts
	settings Settings
	clock    clock.Clock
	aws      Organizations
	// live reads from the API server, past the cache.
	live   client.Reader
	events events.EventRecorder
	// roster is the latest listing that any reconciler has made.
	roster atomic.Pointer[roster]
}

// SetupWithManager adds the reconcilers to a manager. A deployment passes no replace.
func SetupWithManager(mgr ctrl.Manager, settings Settings, clk clock.Clock, aws Organizations, replace ...func(*Parts)) error {
	if err := settings.Validate(); err != nil {
		return fmt.Errorf("accounts: %w", err)
	}
	s := &shared{
		Parts:    Parts{Rules: rules{settings}, Client: mgr.GetClient()},
		settings: settings, clock: clk, aws: aws,
		live: mgr.GetAPIReader(), events: mgr.GetEventRecorder(eventSource),
	}
	for _, r := range replace {
		r(&s.Parts)
	}
	claims, audits := &claimReconciler{s}, auditor{s}
	return errors.Join(
		ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.Account{}).WithOptions(oneWorker()).
			Complete(&accountReconciler{shared: s}),
		ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.AccountPool{}).WithOptions(oneWorker()).
			Watches(&v1alpha1.Account{}, handler.EnqueueRequestsFromMapFunc(poolOf),
				builder.WithPredicates(predicate.Funcs{UpdateFunc: mattersToPool})).
			Complete(&poolReconciler{s}),
		ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.AccountClaim{}).WithOptions(oneWorker()).
			Watches(&v1alpha1.Account{}, handler.EnqueueRequestsFromMapFunc(claims.interestedIn)).
			Complete(claims),
		ctrl.NewControllerManagedBy(mgr).Named("account-audit").WithOptions(oneWorker()).
			Watches(&v1alpha1.Account{}, handler.EnqueueRequestsFromMapFunc(audits.wake)).
			Complete(audits),
	)
}

// oneWorker lets the limit be counted without a lock. Its back-off stops at a
// minute, so that a deadline is met soon after an outage.
func oneWorker() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: 1,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](250*time.Millisecond, time.Minute),
	}
}

// result turns a delay, zero for none, and an error into a reconcile's result.
// Losing a race for an object, or being throttled by AWS, is no error.
func (s *shared) result(after time.Duration, err error) (ctrl.Result, error) {
	switch {
	case err == nil:
		return ctrl.Result{RequeueAfter: after}, nil
	case apierrors.IsConflict(err), apierrors.IsNotFound(err), throttled(err):
		// A newer version of the object, if there is one, wakes it sooner.
		return ctrl.Result{RequeueAfter: s.settings.StatusInterval.Duration}, nil
	default:
		return ctrl.Result{}, err
	}
}

// sooner returns the shorter of two delays, where zero or less is none.
func sooner(a, b time.Duration) time.Duration {
	if a <= 0 || b <= 0 {
		return max(a, b, 0)
	}
	return min(a, b)
}
