package sim_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim"
)

// oneWidget begins a timeline. The tests' controllers reconcile ConfigMaps in the namespace "default".
const oneWidget = `
timeline:
  - at: 0s
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: w}}
`

// work is what a test's reconciler gets.
type work struct {
	client.Client
	env    *sim.Env
	mgr    manager.Manager
	widget *corev1.ConfigMap
}

type reconciler func(ctx context.Context, w work) (ctrl.Result, error)

// widgets returns a system whose one controller calls do for each ConfigMap that exists.
func widgets(options controller.Options, do reconciler) sim.System {
	return setUp(func(_ context.Context, mgr manager.Manager, env *sim.Env) error {
		return ctrl.NewControllerManagedBy(mgr).Named("widgets").For(&corev1.ConfigMap{}).Owns(&corev1.Secret{}).WithOptions(options).
			Complete(reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
				w := work{Client: mgr.GetClient(), env: env, mgr: mgr, widget: &corev1.ConfigMap{}}
				if err := w.Get(ctx, request.NamespacedName, w.widget); err != nil || request.Namespace != "default" {
					return ctrl.Result{}, client.IgnoreNotFound(err)
				}
				return do(ctx, w)
			}))
	})
}

// each is widgets for a reconciler that has only an error to return.
func each(do func(ctx context.Context, w work) error) sim.System {
	return widgets(controller.Options{}, func(ctx context.Context, w work) (ctrl.Result, error) { return ctrl.Result{}, do(ctx, w) })
}

// running returns a system with one Runnable.
func running(code func(ctx context.Context, w work) error) sim.System {
	return setUp(func(_ context.Context, mgr manager.Manager, env *sim.Env) error {
		return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			return code(ctx, work{Client: mgr.GetClient(), env: env, mgr: mgr})
		}))
	})
}

func setUp(setup func(context.Context, manager.Manager, *sim.Env) error) sim.System {
	return sim.System{Name: "widgets", Setup: setup}
}

func idle() sim.System { return each(func(context.Context, work) error { return nil }) }

// mark writes to the widget once.
func mark(ctx context.Context, w work) error {
	if w.widget.Data["done"] != "" {
		return nil
	}
	w.widget.Data = map[string]string{"done": "yes"}
	return w.Update(ctx, w.widget)
}

func secret(name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
}

// played is a finished run with its events.
type played struct {
	*sim.Result
	t      *testing.T
	events []*trace.Event
}

func parse(t testing.TB, body string) *sim.Scenario {
	t.Helper()
	if !strings.Contains("\n"+body, "\nduration:") {
		body += "\nduration: 10m\n"
	}
	scenarios, err := sim.Parse("test.yaml", []byte("apiVersion: ctrlsim.dev/v1alpha1\nkind: Scenario\nname: test\nsystem: widgets\n"+body), nil)
	if err != nil {
		t.Fatal(err)
	}
	return scenarios[0]
}

func play(t *testing.T, system sim.System, body string, opts ...sim.Option) played {
	t.Helper()
	p := played{t: t}
	observe := func(o *runopts.Options) { o.Observe = func(e *trace.Event) { p.events = append(p.events, e) } }
	var err error
	if p.Result, err = sim.Run(t.Context(), system, parse(t, body), append(opts, observe)...); err != nil {
		t.Fatal(err)
	}
	return p
}

// refused asserts that a run gives an error that says all of parts.
func refused(t *testing.T, system sim.System, body string, badInput bool, parts ...string) {
	t.Helper()
	_, err := sim.Run(t.Context(), system, parse(t, body))
	if err == nil {
		t.Fatal("the run gave a result")
	}
	if errors.Is(err, sim.ErrBadInput) != badInput {
		t.Errorf("bad input is %t, want %t: %v", !badInput, badInput, err)
	}
	mustSay(t, err.Error(), parts...)
}

func mustSay(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// times returns the times of the events whose description holds part.
func (p played) times(part string) []time.Duration {
	var times []time.Duration
	for _, e := range p.events {
		if e.Type.Hashed() && strings.Contains(e.Describe(), part) {
			times = append(times, e.At)
		}
	}
	return times
}

func (p played) wantCount(part string, want int) []time.Duration {
	p.t.Helper()
	times := p.times(part)
	if len(times) != want {
		p.t.Fatalf("%d events say %q, want %d:\n%s", len(times), part, want, p.transcript())
	}
	return times
}

// wantAt asserts that exactly one event says part, within a second after at.
func (p played) wantAt(part string, at time.Duration) {
	p.t.Helper()
	if got := p.wantCount(part, 1)[0]; got < at || got >= at+time.Second {
		p.t.Errorf("%q happened at %s, want just after %s", part, got, at)
	}
}

func (p played) wantMetric(name string, want float64) {
	p.t.Helper()
	if got, ok := p.Metrics[name]; !ok || got != want {
		p.t.Errorf("%s is %v, want %v:\n%s", name, got, want, p.transcript())
	}
}

func (p played) wantFailed(names ...string) {
	p.t.Helper()
	var failed []string
	for _, check := range p.Checks {
		if !check.Passed {
			failed = append(failed, check.Name)
		}
	}
	if slices.Sort(failed); !slices.Equal(failed, names) || p.Passed != (len(names) == 0) {
		p.t.Errorf("passed is %t and the checks are %+v, want these to fail: %v", p.Passed, p.Checks, names)
	}
}

func (p played) finding(kind string) sim.Finding {
	p.t.Helper()
	index := slices.IndexFunc(p.Findings, func(f sim.Finding) bool { return f.Kind == kind })
	if index < 0 {
		p.t.Fatalf("no finding is of kind %s: %+v", kind, p.Findings)
	}
	return p.Findings[index]
}

// transcript leaves out what every cluster holds to begin with.
func (p played) transcript() string {
	var lines []string
	for _, e := range p.events {
		if e.Type.Hashed() && e.Actor != "cluster" && e.Actor != "serviceAccounts" && len(lines) < 200 {
			lines = append(lines, e.Describe())
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
