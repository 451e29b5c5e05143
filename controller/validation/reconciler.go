package validation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/write"
)

// reconciler validates the objects of one kind.
type reconciler struct {
	*system
	validations []Validation
	// blank gives an empty object and the status inside it.
	blank func() (client.Object, *v1alpha1.ValidationStatus)
	// records has a *record by key. The queue gives a key to one worker at a time.
	records sync.Map
}

// record holds an object's results, one track for each validation. The status
// is a copy of it, so a failed write is repeated without asking Azure again.
type record struct {
	uid    types.UID
	tracks []track
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	obj, status := r.blank()
	if err := r.client.Get(ctx, req.NamespacedName, obj); apierrors.IsNotFound(err) || obj.GetDeletionTimestamp() != nil {
		r.records.Delete(req.NamespacedName)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	tracks := r.recall(req.NamespacedName, obj, status)

	var unknown []error
	for i, v := range r.validations {
		if r.parts.Due(obj, r.clock.Now(), tracks[i].notBefore) {
			unknown = append(unknown, r.run(ctx, v, obj, &tracks[i]))
		}
	}
	if ctx.Err() != nil {
		// Calls that a shutdown cut short say nothing about Azure.
		return reconcile.Result{}, nil
	}
	writeErr := client.IgnoreNotFound(r.publish(ctx, obj, status, tracks))
	// The retry of an error finds the cooldown running, and schedules the real one.
	if err := errors.Join(unknown...); err != nil {
		return reconcile.Result{}, errors.Join(err, writeErr)
	}
	if writeErr != nil || len(tracks) == 0 {
		return write.Retry(writeErr)
	}
	next := slices.MinFunc(tracks, func(a, b track) int { return a.notBefore.Compare(b.notBefore) }).notBefore
	return reconcile.Result{RequeueAfter: max(r.clock.Until(next), 0) + r.settings.RetryMargin.Duration}, nil
}

// recall gives an object's tracks, which begin from its status.
func (r *reconciler) recall(key types.NamespacedName, obj client.Object, status *v1alpha1.ValidationStatus) []track {
	if known, ok := r.records.Load(key); ok && known.(*record).uid == obj.GetUID() {
		return known.(*record).tracks
	}
	rec := &record{uid: obj.GetUID()}
	turn := nextTurn(key.String(), r.clock.Now(), r.settings.Cooldown.Duration)
	for _, v := range r.validations {
		rec.tracks = append(rec.tracks, resume(v.Type, status, obj.GetGeneration(), turn))
	}
	r.records.Store(key, rec)
	return rec.tracks
}

// run makes one attempt, and returns an error if the result asks for that.
func (r *reconciler) run(ctx context.Context, v Validation, obj client.Object, t *track) error {
	result := wellFormed(v.Run(ctx, obj))
	result.RetryAfter = cmp.Or(result.RetryAfter, r.settings.Cooldown.Duration)
	repeated := t.condition.Reason == result.Reason && t.condition.Message == result.UserMessage
	t.add(result, r.clock.Now(), obj.GetGeneration(), r.settings.UnknownTolerance)

	switch {
	case result.Outcome == Unknown && result.ReportError:
		return fmt.Errorf("%s is unknown (%s): %s", v.Type, result.Reason, result.ProviderMessage)
	case result.Outcome == Unknown, result.Outcome == Failed && !repeated:
		log.FromContext(ctx).Info("Validation did not pass",
			"validation", v.Type, "outcome", result.Outcome, "reason", result.Reason, "detail", result.ProviderMessage)
	}
	return nil
}

// publish writes the tracks to the status, with one Event for the verdicts that changed.
func (r *reconciler) publish(ctx context.Context, obj client.Object, status *v1alpha1.ValidationStatus, tracks []track) error {
	before, stored := obj.DeepCopyObject().(client.Object), status.DeepCopy()
	severity, reason := corev1.EventTypeNormal, "ValidationPassed"
	var news []string
	status.Unknown = nil
	for _, t := range tracks {
		if t.streak.Count > 0 {
			status.Unknown = append(status.Unknown, t.streak)
		}
		known := len(status.Conditions)
		if !write.Condition(&status.Conditions, r.clock.Now(), t.condition) {
			continue
		}
		if t.condition.Status != metav1.ConditionTrue {
			severity, reason = corev1.EventTypeWarning, "ValidationNotPassed"
		} else if len(status.Conditions) > known {
			continue // Passing at the first attempt is no news.
		}
		news = append(news, t.condition.Type+": "+t.condition.Message)
	}
	if !r.parts.Changed(stored, status) {
		return nil
	}
	if err := r.client.Status().Patch(ctx, obj, write.From(before)); err != nil {
		return err
	}
	if len(news) > 0 {
		r.events.Eventf(obj, nil, severity, reason, "Validate", "%s", write.Note(strings.Join(news, ". ")))
	}
	return nil
}
