package sim_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/ctrlsim/ctrlsim/internal/patched"
	"github.com/ctrlsim/ctrlsim/sim"
)

func explode(context.Context, work) (ctrl.Result, error) { panic("out of widgets") }

func TestAPanicIsReportedWithItsStack(t *testing.T) {
	p := play(t, widgets(controller.Options{}, explode), oneWidget)
	evidence := strings.Join(p.finding("panic").Evidence, "\n")
	mustSay(t, p.finding("panic").Message, "out of widgets")
	mustSay(t, evidence, "sim_test.explode (failure_test.go:")
	if strings.Contains(evidence, "0x") || strings.Contains(evidence, "(/") {
		t.Errorf("the stack differs from machine to machine:\n%s", evidence)
	}
	p.wantMetric("errors", 17)
}

func TestAPanicThatIsNotRecoveredEndsTheManager(t *testing.T) {
	play(t, widgets(controller.Options{RecoverPanic: new(false)}, explode), oneWidget).wantFailed("manager-runs", "panic")
}

func waitForEver(context.Context, work) error { select {} }

func TestABlockedReconcileIsReportedWithItsStack(t *testing.T) {
	found := play(t, each(waitForEver), oneWidget+"duration: 5s").finding("blocked")
	mustSay(t, found.Message, "default/w")
	mustSay(t, found.Evidence[0], "sim_test.waitForEver (failure_test.go:")
}

func TestAReconcileThatTheEndCutsOffIsNotBlocked(t *testing.T) {
	p := play(t, each(func(context.Context, work) error { time.Sleep(10 * time.Second); return nil }), oneWidget+"duration: 5s")
	if len(p.Findings) > 0 {
		t.Errorf("findings: %+v", p.Findings)
	}
}

func TestALockHeldAcrossACall(t *testing.T) {
	var lock sync.Mutex
	system := widgets(controller.Options{MaxConcurrentReconciles: 2}, func(ctx context.Context, w work) (ctrl.Result, error) {
		lock.Lock()
		defer lock.Unlock()
		return ctrl.Result{}, mark(ctx, w)
	})
	const two = `timeline: [{at: 0s, repeat: {count: 2}, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "w-${i}"}}}]`
	if patched.Enabled {
		play(t, system, two).wantMetric("writes", 2)
		return
	}
	refused(t, system, two, false, "frozen", "ctrlsim go", "sync.(*Mutex).Lock", "sim_test.mark (fixture_test.go:")
}

func TestALoopThatTakesNoTimeIsStopped(t *testing.T) {
	refused(t, each(func(ctx context.Context, w work) error {
		for ctx.Err() == nil {
			_ = w.env.Call(ctx, "dns", "Get")
		}
		return nil
	}), oneWidget, false, "spins", "failure_test.go:")
}

func TestASwallowedUnmodelledRequestStopsTheRun(t *testing.T) {
	refused(t, running(func(ctx context.Context, w work) error {
		_, _ = kubernetes.NewForConfigOrDie(w.mgr.GetConfig()).CoreV1().RESTClient().Get().Namespace("default").Resource("pods").Name("p").SubResource("attach").DoRaw(ctx)
		return nil
	}), "", false, "not modelled", "pods/attach")
}

func TestControllersThatCannotBeScheduledAreRefused(t *testing.T) {
	refused(t, setUp(func(_ context.Context, mgr manager.Manager, _ *sim.Env) error {
		_, _ = controller.NewTyped("typed", mgr, controller.TypedOptions[string]{
			Reconciler: reconcile.TypedFunc[string](func(context.Context, string) (ctrl.Result, error) { return ctrl.Result{}, nil }),
		})
		return nil
	}), "", false, `controller "typed" has requests of type string`)

	refused(t, running(func(ctx context.Context, w work) error {
		c, err := controller.NewUnmanaged("loose", controller.Options{
			SkipNameValidation: new(true),
			Reconciler: reconcile.Func(func(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
				return ctrl.Result{}, w.Create(ctx, secret("s"))
			}),
		})
		if err != nil {
			return err
		}
		return errors.Join(c.Watch(source.Kind(w.mgr.GetCache(), &corev1.ConfigMap{}, &handler.TypedEnqueueRequestForObject[*corev1.ConfigMap]{})), c.Start(ctx))
	}), oneWidget, false, "not added to the manager")
}

func TestMistakesInTheHarness(t *testing.T) {
	refused(t, setUp(func(context.Context, manager.Manager, *sim.Env) error { return errors.New("no scheme") }), "", false, "System.Setup: no scheme")
	refused(t, idle(), "config: {workers: 2}", true, "test.yaml:5:", "never called Env.Config")
	refused(t, setUp(func(_ context.Context, _ manager.Manager, env *sim.Env) error {
		_ = env.Config(&struct {
			Workers int `json:"workers"`
		}{})
		return nil
	}), "config: {wrokers: 2}", true, "test.yaml:5:", `did you mean "workers"`)
	refused(t, sim.System{Name: "gadgets", Setup: idle().Setup}, "", true, `unknown system "widgets"`)
}

func TestAnEndedContextEndsTheRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	restless := widgets(controller.Options{}, func(context.Context, work) (ctrl.Result, error) {
		cancel()
		return ctrl.Result{RequeueAfter: time.Second}, nil
	})
	if _, err := sim.Run(ctx, restless, parse(t, oneWidget+"duration: 30d")); !errors.Is(err, context.Canceled) {
		t.Errorf("the run gave %v", err)
	}
}

func TestTheProbeFindsALostWakeUp(t *testing.T) {
	// It waits for a Node, and watches none.
	deaf := each(func(ctx context.Context, w work) error {
		nodes := &corev1.NodeList{}
		if err := w.List(ctx, nodes); err != nil || len(nodes.Items) == 0 {
			return err
		}
		return mark(ctx, w)
	})
	p := play(t, deaf, oneWidget+"  - {at: 1m, apply: {apiVersion: v1, kind: Node, metadata: {name: n1}}}\nfindings: {lost-wakeup: fail}")
	p.finding("lost-wakeup")
	p.wantMetric("writes", 0)
}
