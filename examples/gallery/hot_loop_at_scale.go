package main

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/sim"
)

// stamper marks widgets ready and notes when.
//
// Flawed, it notes the time on every reconcile. The time has whole seconds, so
// a widget that comes round again within the second causes no change and
// settles. Once the queue takes over a second to go round, none does.
// Mended, it notes the time only with a change.
type stamper struct {
	client.Client
	flawed bool
}

func setUpStamper(mgr ctrl.Manager, _ *sim.Env, flawed bool) error {
	r := &stamper{mgr.GetClient(), flawed}
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Complete(reconcile.AsReconciler(r, r))
}

func (r *stamper) Reconcile(ctx context.Context, w *Widget) (ctrl.Result, error) {
	if w.Status.Ready && !r.flawed {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, setStatus(ctx, r, w, WidgetStatus{Ready: true, LastSync: metav1.Now()})
}
