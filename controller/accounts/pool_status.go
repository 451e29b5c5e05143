package accounts

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// A pool's condition and its reasons, beside those of an obstacle.
const (
	conditionSatisfied = "Satisfied"

	reasonFull        = "Full"
	reasonFilling     = "Filling"
	reasonNameTooLong = "NameTooLong"
)

func (r *poolReconciler) statusOf(pool *v1alpha1.AccountPool, stock *stock) *v1alpha1.AccountPoolStatus {
	status := pool.Status.DeepCopy()
	status.Available = int32(len(stock.by[Available]))
	status.Progressing = int32(len(stock.by[Progressing]))
	status.Waiting = int32(len(stock.by[Waiting]))

	reason, message := reasonFilling, "accounts are being added"
	if stock.shortfall() == 0 {
		reason, message = reasonFull, "enough accounts are available or being created"
	} else if by := poolBlockedBy(pool, stock); by != (obstacle{}) {
		reason, message = by.reason, by.message
	}
	r.setCondition(&status.Conditions, pool, conditionSatisfied, reason == reasonFull, reason, message)
	return status
}

func poolBlockedBy(pool *v1alpha1.AccountPool, stock *stock) obstacle {
	for _, a := range slices.Backward(stock.by[Waiting]) {
		if by := blockedBy(a); by != (obstacle{}) {
			return by
		}
	}
	if len(stock.by[Progressing]) > 0 {
		return obstacle{}
	}
	// Between an Account's failure and its successor's first try, nothing has changed.
	return obstacleIn(meta.FindStatusCondition(pool.Status.Conditions, conditionSatisfied))
}

func (r *poolReconciler) refusal(pool *v1alpha1.AccountPool) *v1alpha1.AccountPoolStatus {
	status := pool.Status.DeepCopy()
	r.setCondition(&status.Conditions, pool, conditionSatisfied, false, reasonNameTooLong,
		"a pool's name labels its Accounts, so it may have 63 characters at most")
	return status
}

func (r *poolReconciler) save(ctx context.Context, pool *v1alpha1.AccountPool, status *v1alpha1.AccountPoolStatus) error {
	if equality.Semantic.DeepEqual(&pool.Status, status) {
		return nil
	}
	return r.store(ctx, pool, status)
}

func (r *poolReconciler) store(ctx context.Context, pool *v1alpha1.AccountPool, status *v1alpha1.AccountPoolStatus) error {
	before := pool.Status.Conditions
	pool.Status = *status
	if err := r.Client.Status().Update(ctx, pool); err != nil {
		return err
	}
	if news := changedReason(before, pool.Status.Conditions, conditionSatisfied); news != nil && news.Reason != reasonFull && news.Reason != reasonFilling {
		r.events.Eventf(pool, nil, corev1.EventTypeWarning, news.Reason, "Fill", "%s", news.Message)
	}
	return nil
}
