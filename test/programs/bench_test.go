//go:build patched

package programs_test

import (
	"context"
	"strings"
	"syscall"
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

// timed returns a function that makes one run, and gives its wall time and the CPU time of all its processes.
func timed(b *testing.B, system sim.System, file string) func() (wall, cpu time.Duration) {
	scenario, err := sim.Load(file)
	if err == nil {
		err = sim.Validate(system, scenario) // which builds
	}
	if err != nil {
		b.Fatal(err)
	}
	used := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			_ = syscall.Getrusage(who, &usage) // it fails only for another who
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
		return total
	}
	return func() (time.Duration, time.Duration) {
		began, before := time.Now(), used()
		if result, err := sim.Run(b.Context(), system, scenario); err != nil || !result.Passed {
			b.Fatal(result, err)
		}
		return time.Since(began), used() - before
	}
}

func BenchmarkHour(b *testing.B) {
	for _, c := range [][2]string{
		{"outside", strings.Replace(copying("none"), "10m", "1h", 1)},
		{"pod-with-election-and-probes", "duration: 1h\nextends: TESTDATA/scenarios/pods.yaml"},
	} {
		b.Run(c[0], func(b *testing.B) {
			run := timed(b, sim.System{}, write(b, c[1]))
			var cpu time.Duration
			for b.Loop() {
				_, used := run()
				cpu += used
			}
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
		})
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
		wall, _ := program()
		asProgram += wall
		wall, _ = system()
		inSystem += wall
	}
	b.ReportMetric(asProgram.Seconds()/inSystem.Seconds(), "program/system")
}
