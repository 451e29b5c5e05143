package sim_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/sim"
)

func (p played) message(check string) string {
	p.t.Helper()
	for _, c := range p.Checks {
		if c.Name == check {
			return c.Message
		}
	}
	p.t.Fatalf("there is no check %s: %+v", check, p.Checks)
	return ""
}

// indexingPods cannot start before its cache of pods has synced.
func indexingPods() sim.System {
	return setUp(func(ctx context.Context, mgr manager.Manager, env *sim.Env) error {
		if err := mgr.GetFieldIndexer().IndexField(ctx, &corev1.Pod{}, "none", func(client.Object) []string { return nil }); err != nil {
			return err
		}
		return idle().Setup(ctx, mgr, env)
	})
}

func TestAManagerThatIsNotAtWorkFailsTheRun(t *testing.T) {
	elected := idle()
	elected.Options = electLeader
	slow := setUp(func(ctx context.Context, mgr manager.Manager, env *sim.Env) error {
		time.Sleep(time.Hour)
		return idle().Setup(ctx, mgr, env)
	})
	for want, c := range map[string]struct {
		system sim.System
		body   string
	}{
		"down until 21m":          {idle(), "timeline: [{at: 1m, restart: {down: 20m}}]"},
		"its election, on the":    {elected, "timeline: [{at: 0s, fault: {kind: Lease, error: 503}}]"},
		"its caches to sync":      {indexingPods(), "timeline: [{at: 0s, fault: {kind: Pod, error: 503}}]"},
		"watches of widgets":      {idle(), "duration: 1m\ntimeline: [{at: 0s, fault: {kind: Secret, error: 503}}]"},
		"for its Setup to return": {slow, ""},
	} {
		p := play(t, c.system, c.body)
		p.wantFailed("manager-runs")
		mustSay(t, p.message("manager-runs"), want)
	}
	play(t, elected, "cluster: {replicas: 2}").wantFailed()
	play(t, idle(), "timeline: [{at: 9m, restart: {down: 1m}}]").wantFailed()
	play(t, idle(), "timeline: [{at: 0s, restart: {down: 10m}}]").wantFailed("manager-runs")
}

func TestASystemWithNothingToRunIsAnError(t *testing.T) {
	refused(t, setUp(func(context.Context, manager.Manager, *sim.Env) error { return nil }), "", true, "no controller, runnable or webhook")
	play(t, setUp(func(_ context.Context, mgr manager.Manager, _ *sim.Env) error {
		mgr.GetWebhookServer().Register("/only", http.NotFoundHandler())
		return nil
	}), "").wantFailed()
}

func TestTwoControllersOfOneName(t *testing.T) {
	twice := func(options controller.Options) sim.System {
		return setUp(func(_ context.Context, mgr manager.Manager, _ *sim.Env) error {
			for range 2 {
				nothing := reconcile.Func(func(context.Context, ctrl.Request) (ctrl.Result, error) { return ctrl.Result{}, nil })
				if err := ctrl.NewControllerManagedBy(mgr).For(&corev1.Pod{}).WithOptions(options).Complete(nothing); err != nil {
					return err
				}
			}
			return nil
		})
	}
	p := play(t, twice(controller.Options{}), "")
	p.wantFailed("manager-runs")
	mustSay(t, p.message("manager-runs"), "controller with name pod already exists")

	play(t, twice(controller.Options{SkipNameValidation: new(true)}), "").wantFailed()
	skipping := twice(controller.Options{})
	skipping.Options = func(o *manager.Options, _ *rest.Config, _ *sim.Env) error {
		o.Controller.SkipNameValidation = new(true)
		return nil
	}
	play(t, skipping, "").wantFailed()
	// Each replica, and each life of one, is a process of its own.
	play(t, idle(), "cluster: {replicas: 2}\ntimeline: [{at: 1m, restart: {}}]").wantFailed()
}

func TestANameThatMatchedNothing(t *testing.T) {
	system := each(func(ctx context.Context, w work) error { return w.env.Call(ctx, "dns", "Register") })
	const labelled = `
timeline:
  - {at: 0s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: w, labels: {shard: a}}}}
  - {at: 0s, apply: {apiVersion: v1, kind: Namespace, metadata: {name: team-1}}}
`
	for body, want := range map[string]string{
		"measures: {n: {calls: {service: dns, operation: Regster}}}":                              `did you mean "Register"`,
		"measures: {n: {calls: {service: dns, operation: [Register, Purge]}}}":                    `unknown operation "Purge" (known: Register)`,
		"services: {dns: {operations: {Regster: {latency: 1s}}}}":                                 `did you mean "Register"`,
		"services: {dns: {operations: {Purge: {latency: 1s}}}}":                                   `unknown operation "Purge"`,
		"  - {at: 0s, fault: {service: dns, operation: Regster, error: 500}}":                     `did you mean "Register"`,
		"  - {at: 0s, fault: {service: dns, operation: Regster, error: 500, optional: true}}":     `did you mean "Register"`,
		"  - {at: 0s, fault: {namespace: kube-systm, error: 500, optional: true}}":                `did you mean "kube-system"`,
		"  - {at: 1m, delete: {kind: ConfigMap, selector: {shrad: a}, optional: true}}":           `did you mean "shard"`,
		"measures: {n: {count: {kind: Pod, namespace: kube-systm}}}":                              `did you mean "kube-system"`,
		"measures: {n: {count: {kind: Pod, namespace: team-2}}}":                                  `unknown namespace "team-2"`,
		"measures: {n: {calls: {verb: delete, namespace: elsewhere}}}":                            `unknown namespace "elsewhere"`,
		"measures: {n: {deleted: {kind: ConfigMap, selector: '!shrad'}}}":                         `did you mean "shard"`,
		"measures: {n: {count: {kind: Pod, selector: {shrad: a}}}}\nconverged: n == 1":            `did you mean "shard"`,
		"reactions: [{when: {kind: ConfigMap, selector: {shrad: a}}, restart: {optional: true}}]": `did you mean "shard"`,
	} {
		t.Run(body, func(t *testing.T) { refused(t, system, labelled+body, true, "test.yaml:9:", want) })
	}
	for _, body := range []string{
		"measures: {n: {count: {kind: Pod, namespace: team-1, selector: {shard: b}}}}",
		"measures: {n: {calls: {service: dns, operation: Registers, optional: true}}}",
		"measures: {n: {count: {kind: Pod, namespace: team-2, selector: {drained: x}, optional: true}}}",
		"measures: {n: {calls: {service: dns, operation: Purge}}}\nservices: {dns: {operations: {Purge: {latency: 1s}}}}",
		"measures: {n: {calls: {service: dns, operation: Purge}}}\nservices: {dns: {replies: [{operation: Purge}]}}",
	} {
		p := play(t, system, labelled+body)
		p.wantFailed()
		p.wantMetric("n", 0)
	}
	// A controller that never got as far as to use a name has failed its checks. The file is not at fault.
	play(t, system, labelled+"measures: {n: {count: {kind: Pod, namespace: team-2}}}\nconverged: n == 1").wantFailed("converged")
}

func TestAMistypedActorIsRefused(t *testing.T) {
	_, err := sim.Parse("test.yaml", []byte("{apiVersion: ctrlsim.dev/v1alpha1, kind: Scenario, name: a, duration: 1m, cluster: {actors: {schedular: false}}}"), nil)
	if err == nil {
		t.Fatal("it was accepted")
	}
	mustSay(t, err.Error(), `did you mean "scheduler"`)
}

func TestAMistypedLabelOfAMetricWithNoSeries(t *testing.T) {
	drops := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "widget_drops_total", ConstLabels: prometheus.Labels{"site": "a,b"}}, []string{"cause", "zone"})
	metrics.Registry.MustRegister(drops)
	defer metrics.Registry.Unregister(drops)
	refused(t, idle(), "measures: {n: {metric: {name: widget_drops_total, labels: {cuase: x}}}}", true, `did you mean "cause"`)
	play(t, idle(), "measures: {n: {metric: {name: widget_drops_total, labels: {cause: x, zone: z, site: a}}}}").wantMetric("n", 0)
}
