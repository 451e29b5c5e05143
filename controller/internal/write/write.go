// Package write holds the rules that all systems follow when they write an
// object: only on a change, only over the version that was read, and with
// conditions stamped by the system's own clock.
package write

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// StaleRetry is how long a reconciler gives its cache to catch up.
const StaleRetry = time.Second

// maxMessage is the limit of an Event's note, which conditions' messages often become.
const maxMessage = 1024

// Object patches the object from before to after, if they differ. It fails with
// a conflict if the stored object is no longer before.
func Object(ctx context.Context, c client.Client, before, after client.Object) error {
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	return c.Patch(ctx, after, From(before))
}

// Status is Object for the status subresource.
func Status(ctx context.Context, c client.Client, before, after client.Object) error {
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	return c.Status().Patch(ctx, after, From(before))
}

// From is a merge patch that applies only to the version before.
func From(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// Condition sets a condition, with now as the time of a transition. It reports
// whether the status or the reason is new, which is when an Event is due.
func Condition(conditions *[]metav1.Condition, now time.Time, c metav1.Condition) bool {
	old := meta.FindStatusCondition(*conditions, c.Type)
	news := old == nil || old.Status != c.Status || old.Reason != c.Reason
	// The API keeps whole seconds; a fraction would look like a change for ever.
	c.LastTransitionTime = metav1.NewTime(now.Truncate(time.Second))
	meta.SetStatusCondition(conditions, c)
	return news
}

// Note cuts a text to the length that the API accepts in an Event.
func Note(text string) string {
	if len(text) <= maxMessage {
		return text
	}
	return strings.ToValidUTF8(text[:maxMessage-3], "") + "..."
}

// Stale reports whether a write failed only because the cache was behind.
func Stale(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// Workers returns a controller's options. Its back-off stops at a minute, not at
// the usual 1,000 s, so that an alert can tell lasting errors from a few.
func Workers(n int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: n,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](5*time.Millisecond, time.Minute),
	}
}

// Retry ends a reconcile: a stale cache is a quiet, timed retry, and any other
// error is reported.
func Retry(err error) (reconcile.Result, error) {
	if Stale(err) {
		return reconcile.Result{RequeueAfter: StaleRetry}, nil
	}
	return reconcile.Result{}, err
}
