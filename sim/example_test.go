package sim_test

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/sim"
)

// DNS is what the controller needs of the outside world.
type DNS interface {
	Register(ctx context.Context, name string) (string, error)
}

// WidgetReconciler is the controller under test. It knows nothing of ctrlsim.
type WidgetReconciler struct {
	client.Client
	DNS DNS
}

func (r *WidgetReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(r)
}

func (r *WidgetReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	widget := &corev1.ConfigMap{}
	if err := r.Get(ctx, request.NamespacedName, widget); err != nil || widget.Data != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	record, err := r.DNS.Register(ctx, widget.Name)
	if err != nil {
		return ctrl.Result{}, err
	}
	widget.Data = map[string]string{"record": record}
	return ctrl.Result{}, r.Update(ctx, widget)
}

// fakeDNS takes its latency, limits and faults from the scenario.
type fakeDNS struct{ env *sim.Env }

func (f fakeDNS) Register(ctx context.Context, name string) (string, error) {
	return name + ".example", f.env.Call(ctx, "dns", "Register")
}

// An outage of 22 minutes drives the backoff to its cap, so the controller
// takes another 16 to notice that it is over.
func ExampleRun() {
	system := sim.System{
		Name: "widgets",
		Setup: func(_ context.Context, mgr manager.Manager, env *sim.Env) error {
			return (&WidgetReconciler{Client: mgr.GetClient(), DNS: fakeDNS{env}}).SetupWithManager(mgr)
		},
	}
	scenario, err := sim.Load("testdata/outage.yaml")
	if err != nil {
		log.Fatal(err)
	}
	result, err := sim.Run(context.Background(), system, scenario, sim.WithParam("outage", "22m"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("converged after %.1f minutes and %v errors\n", *result.ConvergenceSeconds/60, result.Metrics["errors"])
	// Output: converged after 38.5 minutes and 19 errors
}

func ExampleValidate() {
	scenarios, err := sim.Parse("typo.yaml", []byte(`apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: typo
system: widgets
duration: 1h
measures: {widgets: {count: {kind: ConfigMop}}}
`), nil)
	if err != nil {
		log.Fatal(err)
	}
	system := sim.System{Name: "widgets", Setup: func(context.Context, manager.Manager, *sim.Env) error { return nil }}
	fmt.Println(sim.Validate(system, scenarios[0]))
	// Output: typo.yaml:6: unknown kind "ConfigMop" (did you mean "ConfigMap"?)
}
