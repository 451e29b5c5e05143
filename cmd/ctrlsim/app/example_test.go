package app_test

import (
	"context"
	"os"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/sim"
)

// This is the whole of a main function. The binary then has every command of
// ctrlsim, over your controller: `go run . run`, `go run . gate`, and so on.
func ExampleMain() {
	var reconciler reconcile.Reconciler // yours
	app.Main(sim.System{
		Name:      "widgets",
		CRDs:      os.DirFS("config/crd"),
		RBAC:      os.DirFS("config/rbac"),
		Scenarios: os.DirFS("scenarios"),
		Setup: func(_ context.Context, mgr ctrl.Manager, _ *sim.Env) error {
			return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconciler)
		},
	})
}
