package sim_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/internal/golden"
	"github.com/ctrlsim/ctrlsim/sim"
)

// busy leaves to chance all that controller-runtime and client-go do: four
// workers that wake together, two controllers on one cache, an object with many
// owners, conflicts, generated names, Events of both kinds, and leader election.
func busy() sim.System {
	system := setUp(func(_ context.Context, mgr manager.Manager, env *sim.Env) error {
		c := mgr.GetClient()
		work := reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			widget := &corev1.ConfigMap{}
			if err := c.Get(ctx, request.NamespacedName, widget); err != nil || widget.Data["done"] != "" || widget.Namespace != "default" {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
			ctrl.LoggerFrom(ctx).Info("woke")
			mgr.GetEventRecorder("widgets").Eventf(widget, nil, corev1.EventTypeNormal, "Woke", "Wake", "it woke")
			mgr.GetEventRecorderFor("widgets").Event(widget, corev1.EventTypeNormal, "Woke", "it woke") //nolint:staticcheck // many controllers still use it
			if err := env.Call(ctx, "dns", "Create"); err != nil {
				return ctrl.Result{}, err
			}
			child, all := secret(""), &corev1.ConfigMapList{}
			child.GenerateName = "child-"
			if err := c.List(ctx, all, client.InNamespace("default")); err != nil {
				return ctrl.Result{}, err
			}
			for _, owner := range all.Items[:min(3, len(all.Items))] {
				if err := controllerutil.SetOwnerReference(&owner, child, mgr.GetScheme()); err != nil {
					return ctrl.Result{}, err
				}
			}
			if err := c.Create(ctx, child); err != nil {
				return ctrl.Result{}, err
			}
			if err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
				shared := secret("shared")
				if err := mgr.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(shared), shared); err != nil {
					return err
				}
				shared.StringData = map[string]string{"last": widget.Name}
				return c.Update(ctx, shared)
			}); err != nil {
				return ctrl.Result{}, err
			}
			widget.Data = map[string]string{"done": child.Name}
			return ctrl.Result{RequeueAfter: time.Second}, c.Update(ctx, widget)
		})
		for name, prioritized := range map[string]bool{"first": true, "second": false} {
			if err := ctrl.NewControllerManagedBy(mgr).Named(name).For(&corev1.ConfigMap{}).Owns(&corev1.Secret{}, builder.MatchEveryOwner).
				WithOptions(controller.Options{MaxConcurrentReconciles: 4, UsePriorityQueue: &prioritized}).Complete(work); err != nil {
				return err
			}
		}
		return nil
	})
	system.Options = electLeader
	return system
}

func electLeader(options *manager.Options, _ *rest.Config, _ *sim.Env) error {
	options.LeaderElection, options.LeaderElectionID = true, "widgets"
	return nil
}

const busyScenario = `
duration: 90s
cluster: {replicas: 2}
services: {dns: {latency: 100ms}}
timeline:
  - {at: 0s, apply: {apiVersion: v1, kind: Secret, metadata: {name: shared}}}
  - {at: 0s, repeat: {count: 6}, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "a-${i}"}}}
  - {at: 1s, fault: {service: dns, error: 503, probability: 0.3, for: 40s}}
  - {at: 2500ms, restart: {}}
  - {at: 30s, fault: {dropWatch: true, for: 3s}}
  - {at: 31s, repeat: {count: 3}, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "b-${i}"}}}
measures:
  done: {count: {kind: ConfigMap, where: "has(self.data) && 'done' in self.data"}}
converged: done == 9
`

func TestOneSeedGivesOneTrace(t *testing.T) {
	t.Setenv("GOMAXPROCS", "4") // so that a run keeps the processors that it is given
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	scenario := parse(t, busyScenario)
	record := func(seed int64) (*sim.Result, []string) {
		var written bytes.Buffer
		result, err := sim.Run(t.Context(), busy(), scenario, sim.WithSeed(seed), sim.WithTrace(&written))
		if err != nil || !result.Passed {
			t.Fatalf("%+v, %v", result, err)
		}
		if err := json.NewEncoder(&written).Encode(result); err != nil {
			t.Fatal(err)
		}
		return result, strings.Split(written.String(), "\n")
	}
	first, want := record(1)
	for i := range repetitions {
		runtime.GOMAXPROCS(1 + i%4)
		_, got := record(1)
		for line := range min(len(got), len(want)) {
			if got[line] != want[line] {
				t.Fatalf("repetition %d differs after\n%s\ngot  %s\nwant %s", i, strings.Join(want[max(0, line-5):line], "\n"), got[line], want[line])
			}
		}
	}
	untraced, err := sim.Run(t.Context(), busy(), scenario)
	if err != nil || untraced.TraceHash != first.TraceHash {
		t.Errorf("without a trace the run is another: %+v, %v", untraced, err)
	}
	for _, aside := range []string{`"type":"read"`, `"type":"watch"`} {
		if !strings.Contains(strings.Join(want, "\n"), aside) {
			t.Errorf("the trace has no event with %s", aside)
		}
	}
	if other, _ := record(2); other.TraceHash == first.TraceHash || *other.ConvergenceSeconds == *first.ConvergenceSeconds {
		t.Errorf("seeds 1 and 2 gave the same run: %+v", other)
	}
	if untraced, err := sim.Run(t.Context(), busy(), scenario); err != nil || untraced.TraceHash != first.TraceHash {
		t.Errorf("without a trace the run is another: %+v, %v", untraced, err)
	}
	if host, _ := os.Hostname(); strings.Contains(strings.Join(want, ""), "-"+host+`"`) {
		t.Error("the trace holds the host's name")
	}
}

func TestCacheListsDifferBySeed(t *testing.T) {
	var orders []string
	lister := running(func(ctx context.Context, w work) error {
		all := &corev1.SecretList{}
		err := w.List(ctx, all)
		order := ""
		for _, item := range all.Items {
			order += item.Name
		}
		orders = append(orders, order)
		return err
	})
	for _, seed := range []int64{1, 1, 2} {
		play(t, lister, `timeline: [{at: 0s, repeat: {count: 9}, apply: {apiVersion: v1, kind: Secret, metadata: {name: "s${i}"}}}]`, sim.WithSeed(seed))
	}
	if orders[0] != orders[1] || orders[0] == orders[2] {
		t.Errorf("seeds 1, 1 and 2 listed %q", orders)
	}
}

func TestOneMoreRequestLeavesTheOthersAlone(t *testing.T) {
	latencies := func(extra bool) (all []time.Duration) {
		p := play(t, each(func(ctx context.Context, w work) error {
			if extra {
				_ = w.mgr.GetAPIReader().List(ctx, &corev1.NodeList{})
			}
			return mark(ctx, w)
		}), oneWidget)
		for _, e := range p.events {
			if e.Call != nil && e.Call.Writes() {
				all = append(all, e.Call.Ends-e.Call.Began)
			}
		}
		return all
	}
	if without, with := latencies(false), latencies(true); len(with) == 0 || !slices.Equal(without, with) {
		t.Errorf("the writes took %v, and with one more read %v", without, with)
	}
}

func TestGoldenTranscript(t *testing.T) {
	got := play(t, each(func(ctx context.Context, w work) error {
		if w.widget.Data == nil {
			if err := w.env.Call(ctx, "dns", "Create"); err != nil {
				return err
			}
		}
		return mark(ctx, w)
	}), oneWidget+`
  - {at: 0s, fault: {service: dns, error: 503, times: 2}}
  - {at: 1m, restart: {down: 15s}}
cluster: {latency: 4ms, watchLag: 10ms}
services: {dns: {latency: 200ms}}
`).transcript()
	golden.File(t, "testdata/outage.transcript", got)
}
