package accounts

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// poolReconciler creates a pool's Accounts, one at a time.
type poolReconciler struct{ *shared }

func poolOf(_ context.Context, account client.Object) []ctrl.Request {
	name := account.GetLabels()[v1alpha1.AccountPoolLabel]
	if name == "" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: account.GetNamespace(), Name: name}}}
}

// mattersToPool passes over the writes that only record a creation's progress.
func mattersToPool(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*v1alpha1.Account), e.ObjectNew.(*v1alpha1.Account)
	return before.Generation != after.Generation || before.Status.State != after.Status.State ||
		blockedBy(before) != blockedBy(after) || exists(before) != exists(after) || paused(before) != paused(after) ||
		before.Labels[v1alpha1.AccountPoolLabel] != after.Labels[v1alpha1.AccountPoolLabel] ||
		before.UID != after.UID || !before.DeletionTimestamp.Equal(after.DeletionTimestamp)
}

func (r *poolReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	pool := &v1alpha1.AccountPool{}
	if err := r.Client.Get(ctx, req.NamespacedName, pool); err != nil || !pool.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if len(pool.Name) > validation.LabelValueMaxLength {
		return r.result(0, r.save(ctx, pool, r.refusal(pool)))
	}
	return r.result(r.reconcile(ctx, pool))
}

func (r *poolReconciler) reconcile(ctx context.Context, pool *v1alpha1.AccountPool) (time.Duration, error) {
	stock, err := r.takeStock(ctx, r.Client, pool)
	if err != nil {
		return 0, err
	}
	status := r.statusOf(pool, stock)
	if stock.due() && !stock.hasLast {
		// The cache may be behind the pool's own creations. The status does not rest
		// on this second look: counts from two sources would go back and forth.
		if stock, err = r.takeStock(ctx, r.live, pool); err != nil {
			return 0, err
		}
	}
	if stock.due() {
		return r.grow(ctx, pool, status, stock)
	}
	for _, a := range stock.surplus() {
		if err := r.deleteUnchanged(ctx, a); err != nil {
			return 0, err
		}
	}
	return r.nextLook(stock), r.save(ctx, pool, status)
}

// grow stores the next creation time and then creates an Account. Storing
// fails on a stale pool, and outlasts a crash.
func (r *poolReconciler) grow(ctx context.Context, pool *v1alpha1.AccountPool, status *v1alpha1.AccountPoolStatus, stock *stock) (time.Duration, error) {
	// The Account worker may be about to provision one of these on a decision
	// that it took just in time. Of its write and this one, only one succeeds.
	for _, a := range stock.by[Overdue] {
		v := r.visit(a.DeepCopy())
		v.failOverdue()
		if err := v.save(ctx); err != nil {
			return 0, err
		}
	}
	unique := tag(string(pool.UID) + "/" + pool.ResourceVersion)
	status.LastAccount = pool.Name + "-" + unique
	gap := r.settings.CreationGap.Duration + r.settings.CreationMargin.Duration
	status.NextCreationTime = new(metav1.NewMicroTime(r.clock.Now().Add(gap)))
	if err := r.store(ctx, pool, status); err != nil {
		return 0, err
	}

	account := &v1alpha1.Account{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pool.Namespace,
			Name:      status.LastAccount,
			Labels:    map[string]string{v1alpha1.AccountPoolLabel: pool.Name},
		},
		Spec: v1alpha1.AccountSpec{Email: taggedEmail(pool.Spec.Email, unique)},
	}
	if err := controllerutil.SetControllerReference(pool, account, r.Client.Scheme(), controllerutil.WithBlockOwnerDeletion(false)); err != nil {
		return 0, err
	}
	if err := r.Client.Create(ctx, account); err != nil {
		return 0, fmt.Errorf("creating an Account: %w", err)
	}
	return gap, nil
}

// nextLook is the delay until time alone changes what the pool should do, or zero.
func (r *poolReconciler) nextLook(stock *stock) time.Duration {
	var after time.Duration
	if stock.vacancies() > 0 {
		after = stock.nextCreation.Sub(stock.now)
	}
	for _, a := range stock.by[Waiting] {
		if deadline, ok := r.settings.startDeadline(a); ok {
			// The Account worker fails it first, unless it is stuck.
			after = sooner(after, deadline.Add(stampPrecision+r.settings.StatusInterval.Duration).Sub(stock.now))
		}
	}
	return after
}
