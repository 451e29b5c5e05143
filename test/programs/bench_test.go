//go:build patched

package programs_test

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/sim"
	"github.com/ctrlsim/ctrlsim/test/programs/copier"
)

type inProcess struct{ copier.Reconciler }

func (r inProcess) Reconcile(ctx context.Context, source *corev1.ConfigMap) (ctrl.Result, error) {
	if source.Namespace != "default" {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, client.IgnoreAlreadyExists(r.Copy(ctx, source, map[string]string{"version": "v1"}))
}

// asSystem is the controller of testdata/operator.
var asSystem = sim.System{Name: "copier", Setup: func(_ context.Context, mgr ctrl.Manager, _ *sim.Env) error {
	r := inProcess{copier.Reconciler{Client: mgr.GetClient()}}
	return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconcile.AsReconciler(mgr.GetClient(), r))
}}

// timed returns a function that makes one run in this process, and gives its wall time.
func timed(b *testing.B, system sim.System, file string) func() time.Duration {
	scenario, err := sim.Load(file)
	if err == nil {
		err = sim.Validate(system, scenario) // which builds
	}
	if err != nil {
		b.Fatal(err)
	}
	return func() time.Duration {
		began := time.Now()
		if result, err := sim.Run(b.Context(), system, scenario); err != nil || !result.Passed {
			b.Fatal(result, err)
		}
		return time.Since(began)
	}
}

func BenchmarkBusyAgainstASystem(b *testing.B) {
	const busy = `duration: 10m
timeline: [{at: 1s, repeat: {count: 3000, every: 10ms}, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "m-${i}"}}}]
measures: {secrets: {count: {kind: Secret}}}
converged: secrets == 3000
`
	program, system := timed(b, sim.System{}, write(b, busy+"programs: {operator: {dir: TESTDATA/operator}}")), timed(b, asSystem, write(b, busy))
	var asProgram, inSystem time.Duration
	for b.Loop() {
		asProgram += program()
		inSystem += system()
	}
	b.ReportMetric(asProgram.Seconds()/inSystem.Seconds(), "program/system")
}
