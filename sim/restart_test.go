package sim_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/sim"
)

// farewell writes when it is asked to stop.
func farewell() sim.System {
	return running(func(ctx context.Context, w work) error {
		<-ctx.Done()
		time.Sleep(2 * time.Second)
		return w.Create(context.Background(), secret("goodbye"))
	})
}

func TestACrashLeavesNoGoodbye(t *testing.T) {
	p := play(t, farewell(), "timeline: [{at: 1m, restart: {down: 15s}}]")
	p.wantCount("created Secret", 0)
	p.wantAt("stopped: crash", time.Minute)
	if starts := p.wantCount("manager-0 started", 2); starts[1] != 75*time.Second {
		t.Errorf("the second manager started at %s", starts[1])
	}
}

func TestAGracefulRestartWaits(t *testing.T) {
	p := play(t, farewell(), "timeline: [{at: 1m, restart: {graceful: true, down: 15s}}]")
	p.wantAt("created Secret default/goodbye", 62*time.Second)
	if starts := p.wantCount("manager-0 started", 2); starts[1].Truncate(time.Second) != 77*time.Second {
		t.Errorf("the second manager started at %s", starts[1])
	}
	p.wantFailed()
}

func TestAKilledReconcileCannotGoOn(t *testing.T) {
	lives := 0
	stubborn := each(func(_ context.Context, w work) error {
		if lives++; lives > 1 {
			return nil
		}
		time.Sleep(2 * time.Minute)
		for {
			if w.Create(context.Background(), secret("zombie")) == nil {
				return nil
			}
		}
	})
	play(t, stubborn, oneWidget+"  - {at: 1m, restart: {}}").wantCount("zombie", 0)
}

func TestARestartAtZeroDelaysTheFirstStart(t *testing.T) {
	play(t, idle(), "timeline: [{at: 0s, restart: {down: 1m}}]").wantAt("manager-0 started", time.Minute)
}

func TestARestartWhileACacheCannotSync(t *testing.T) {
	p := play(t, indexingPods(), `
cluster: {rbac: {deny: [{kind: Pod, verbs: [list, watch]}]}}
timeline: [{at: 1m, restart: {}}, {at: 2m, restart: {graceful: true}}]
`)
	p.finding("forbidden")
	if stops := p.wantCount("stopped: crash", 2); stops[1] != 150*time.Second {
		t.Errorf("the manager that could not stop was killed at %s", stops[1])
	}
}

func TestTheLeaseHasToExpire(t *testing.T) {
	system := idle()
	system.Options = electLeader
	p := play(t, system, oneWidget+"  - {at: 1m, restart: {down: 5m}}\ncluster: {replicas: 2}\nduration: 2m")
	var by []string
	for _, e := range p.events {
		if e.Outcome != nil && e.Object.Name == "w" {
			by = append(by, e.Actor)
		}
	}
	if takeover := p.wantCount(began+"w", 2)[1] - time.Minute; takeover < 13*time.Second || takeover > 25*time.Second || by[0] == by[1] {
		t.Errorf("%v reconciled, the second %s after the crash", by, takeover)
	}
	p.wantMetric("writes", 0)
}

func TestACrashLoopFailsTheRun(t *testing.T) {
	p := play(t, running(func(context.Context, work) error { return errors.New("no credentials") }), "duration: 5m")
	p.wantFailed("manager-runs")
	mustSay(t, p.finding("manager-exit").Message, "no credentials")
	for i, at := range p.wantCount("manager-0 started", 6) {
		if want := time.Duration(1<<max(i-1, 0)-1) * 10 * time.Second; at.Truncate(time.Second) != want {
			t.Errorf("start %d was at %s, want %s", i, at, want)
		}
	}
}

func TestAManagerThatRecoversFromAPanicStillFailsOnIt(t *testing.T) {
	lives := 0
	p := play(t, running(func(context.Context, work) error {
		if lives++; lives == 1 {
			panic("first life")
		}
		return nil
	}), "")
	p.wantFailed("panic")
	mustSay(t, p.finding("panic").Evidence[0], "restart_test.go")
}

func TestInitRunsOnceAndSetupEachStart(t *testing.T) {
	inits, setups := 0, 0
	system := setUp(func(ctx context.Context, mgr manager.Manager, env *sim.Env) error {
		setups++
		return idle().Setup(ctx, mgr, env)
	})
	system.Init = func() error { inits++; return nil }
	for range 2 {
		play(t, system, "timeline: [{at: 1m, restart: {}}]")
	}
	if inits > 1 || setups != 4 || inits == 0 && !initRan {
		t.Errorf("Init ran %d times and Setup %d", inits, setups)
	}
	initRan = true
}

// initRan lets the test above run again in one process, under -count.
var initRan bool
