//go:build patched

// Harness is ctrlsim with one more system, whose reconciler does what only the
// patched build can run or repeat.
package main

import (
	"context"
	"embed"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/scenarios"
	"github.com/ctrlsim/ctrlsim/sim"
)

//go:embed *.yaml
var files embed.FS

func main() {
	app.Main(append(scenarios.All(), sim.System{Name: "hazards", Scenarios: files, Setup: setup})...)
}

func setup(_ context.Context, mgr ctrl.Manager, env *sim.Env) error {
	r := &reconciler{Client: mgr.GetClient(), env: env}
	if err := env.Config(&r.config); err != nil {
		return err
	}
	if hazards[r.config.Hazard] == nil {
		return fmt.Errorf("no hazard %q", r.config.Hazard)
	}
	return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).
		WithOptions(controller.Options{MaxConcurrentReconciles: 4}).Complete(r)
}

// Reconcile meets the hazard once for each job, and stores what it saw.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	var job corev1.ConfigMap
	if err := r.Get(ctx, req.NamespacedName, &job); err != nil || job.Labels["job"] == "" || job.Data != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	saw, err := hazards[r.config.Hazard](r, ctx, job.Name)
	if err != nil {
		return reconcile.Result{}, err
	}
	job.Data = map[string]string{"saw": saw}
	return reconcile.Result{}, r.Update(ctx, &job)
}
