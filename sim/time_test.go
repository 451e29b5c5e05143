package sim_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/sim"
)

const began = "began to reconcile default/"

func TestDefaultBackoff(t *testing.T) {
	for name, prioritized := range map[string]bool{"priority queue": true, "classic queue": false} {
		t.Run(name, func(t *testing.T) {
			failing := widgets(controller.Options{UsePriorityQueue: &prioritized}, func(context.Context, work) (ctrl.Result, error) {
				return ctrl.Result{}, errors.New("no")
			})
			p := play(t, failing, oneWidget)
			p.wantMetric("errors", 17)
			attempts := p.wantCount(began, 17)
			if got, want := attempts[16]-attempts[0], (1<<16-1)*5*time.Millisecond; got != want {
				t.Errorf("the 17th attempt came %s after the first, want %s", got, want)
			}
			p.wantCount("(backoff in 2m43.84s)", 1)
		})
	}
}

func TestWorkersSleepSideBySide(t *testing.T) {
	sleeper := widgets(controller.Options{MaxConcurrentReconciles: 4}, func(context.Context, work) (ctrl.Result, error) {
		time.Sleep(time.Minute)
		return ctrl.Result{}, nil
	})
	ends := play(t, sleeper, `
timeline:
  - at: 0s
    repeat: {count: 10}
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "w-${i}"}}
`).wantCount("reconciled default/", 10)
	for i, end := range ends {
		if want := time.Duration(i/4+1) * time.Minute; end.Truncate(time.Second) != want {
			t.Errorf("reconcile %d ended at %s, want %s", i, end, want)
		}
	}
}

func TestClockBeginsAtStart(t *testing.T) {
	var seen time.Time
	clock := running(func(context.Context, work) error {
		time.Sleep(48 * time.Hour)
		seen = time.Now()
		return nil
	})
	play(t, clock, "start: 2031-03-01T12:00:00Z\nduration: 3d")
	if got := seen.Truncate(time.Second).Format(time.RFC3339); got != "2031-03-03T12:00:00Z" {
		t.Errorf("after two days it is %s", got)
	}
}

// An early reconcile cancels a pending requeue in the priority queue, and leaves it in the classic one.
func TestEachQueueKeepsItsOwnWays(t *testing.T) {
	for prioritized, want := range map[bool]int{true: 2, false: 3} {
		once := widgets(controller.Options{UsePriorityQueue: &prioritized}, func(_ context.Context, w work) (ctrl.Result, error) {
			if w.widget.Data == nil {
				return ctrl.Result{RequeueAfter: 5 * time.Minute}, nil
			}
			return ctrl.Result{}, nil
		})
		play(t, once, oneWidget+`
  - at: 1m
    patch: {kind: ConfigMap, namespace: default, name: w, merge: {data: {a: b}}}
`).wantCount(began, want)
	}
}

func TestFreshEventsOvertakeTheFirstList(t *testing.T) {
	slow := each(func(context.Context, work) error { time.Sleep(time.Minute); return nil })
	play(t, slow, `
timeline:
  - at: 0s
    repeat: {count: 5}
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "old-${i}"}}
  - at: 30s
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: fresh}}
`).wantAt(began+"fresh", time.Minute)
}

func TestAHandlersOrderIsKept(t *testing.T) {
	want := []string{"z", "a", "m", "b", "y"}
	var got []string
	mapped := setUp(func(_ context.Context, mgr manager.Manager, _ *sim.Env) error {
		return ctrl.NewControllerManagedBy(mgr).Named("mapped").
			Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) (all []ctrl.Request) {
				for _, name := range want {
					all = append(all, ctrl.Request{NamespacedName: client.ObjectKey{Name: name}})
				}
				return all
			})).
			Complete(reconcile.Func(func(_ context.Context, request ctrl.Request) (ctrl.Result, error) {
				got = append(got, request.Name)
				return ctrl.Result{}, nil
			}))
	})
	play(t, mapped, "timeline: [{at: 1m, apply: {apiVersion: v1, kind: Secret, metadata: {name: s}}}]")
	if !slices.Equal(got, want) {
		t.Errorf("reconciled %v, want %v", got, want)
	}
}

// A handler joins its informer after the informer's ticker has begun, so, as in
// production, it is not yet due at the first tick and gets the second.
func TestResyncHasASeededJitter(t *testing.T) {
	first := map[time.Duration]bool{}
	for _, seed := range []int64{1, 1, 2} {
		at := play(t, idle(), oneWidget+"duration: 23h", sim.WithSeed(seed)).wantCount("(resync ConfigMap default/w)", 1)[0]
		if first[at.Truncate(time.Minute)] = true; at < 18*time.Hour || at > 22*time.Hour+time.Second {
			t.Errorf("the resync came at %s", at)
		}
	}
	if len(first) != 2 {
		t.Errorf("two seeds gave the resyncs %v", first)
	}
}

func TestClientRateLimitTakesVirtualTime(t *testing.T) {
	system := each(func(ctx context.Context, w work) error {
		for range 4 {
			if err := w.mgr.GetAPIReader().List(ctx, &corev1.NodeList{}); err != nil {
				return err
			}
		}
		return nil
	})
	system.Options = func(_ *manager.Options, config *rest.Config, _ *sim.Env) error {
		config.QPS, config.Burst = 0.1, 1
		return nil
	}
	p := play(t, system, oneWidget+"cluster: {latency: 0s}")
	p.wantAt("reconciled default/w", 30*time.Second)
	var throttled time.Duration
	for _, e := range p.events {
		if e.Call != nil {
			throttled += e.Call.Throttled
		}
	}
	if throttled.Round(time.Second) != 30*time.Second {
		t.Errorf("the calls were throttled for %s, want 30s", throttled)
	}
}
