package sim_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"testing/fstest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlsim/ctrlsim/sim"
)

func makeChild(ctx context.Context, w work) error {
	return client.IgnoreAlreadyExists(w.Create(ctx, secret("child")))
}

// insist puts a value back into the widget.
func insist(ctx context.Context, w work) error {
	if w.widget.Data["mode"] == "mine" {
		return nil
	}
	w.widget.Data = map[string]string{"mode": "mine"}
	return w.Update(ctx, w.widget)
}

// replacing deletes its Secret whenever it finds one, and makes one whenever it does not.
func replacing(every time.Duration, fill func(*corev1.Secret)) sim.System {
	return widgets(controller.Options{}, func(ctx context.Context, w work) (ctrl.Result, error) {
		children := &corev1.SecretList{}
		if err := w.List(ctx, children); err != nil || len(children.Items) > 0 {
			return ctrl.Result{RequeueAfter: every}, errors.Join(err, client.IgnoreNotFound(w.Delete(ctx, &children.Items[0])))
		}
		child := secret("child")
		fill(child)
		return ctrl.Result{RequeueAfter: every}, w.Create(ctx, child)
	})
}

// podReplacer takes each of its pods for out of date as soon as it runs.
func podReplacer(spec corev1.PodSpec, outdated func(*corev1.Pod) bool) sim.System {
	return setUp(func(_ context.Context, mgr manager.Manager, _ *sim.Env) error {
		c := mgr.GetClient()
		return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Owns(&corev1.Pod{}).
			Complete(reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
				owner, pods := &corev1.ConfigMap{}, &corev1.PodList{}
				if err := errors.Join(c.Get(ctx, request.NamespacedName, owner), mgr.GetAPIReader().List(ctx, pods)); err != nil || request.Name != "w" {
					return ctrl.Result{}, err
				}
				if len(pods.Items) == 0 {
					pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "w-"}, Spec: spec}
					return ctrl.Result{}, errors.Join(controllerutil.SetControllerReference(owner, pod, c.Scheme()), c.Create(ctx, pod))
				}
				if pod := &pods.Items[0]; pod.DeletionTimestamp == nil && outdated(pod) {
					return ctrl.Result{}, client.IgnoreNotFound(c.Delete(ctx, pod))
				}
				return ctrl.Result{}, nil
			}))
	})
}

var containers = []corev1.Container{{Name: "main", Image: "main"}}

func TestFindingsThatFailByDefault(t *testing.T) {
	for name, c := range map[string]struct {
		kind   string
		system sim.System
		body   string
	}{
		"a panic": {"panic", widgets(controller.Options{}, explode), ""},
		"a timestamp": {"hot-loop", each(func(ctx context.Context, w work) error {
			w.widget.Data = map[string]string{"at": time.Now().Format(time.RFC3339Nano)}
			return w.Update(ctx, w.widget)
		}), "duration: 2s"},
		"a rival": {"fight", each(insist), `reactions:
  - {when: {kind: ConfigMap, where: "self.?data.?mode.orValue('') == 'mine'"}, after: 20s, patch: {kind: ConfigMap, name: w, merge: {data: {mode: theirs}}}}`},
		"no return":        {"blocked", each(waitForEver), ""},
		"a sleep of years": {"blocked", each(func(context.Context, work) error { time.Sleep(1e4 * time.Hour); return nil }), ""},
		"a missing rule":   {"forbidden", each(makeChild), "cluster: {rbac: {deny: [{kind: Secret, verbs: [create]}]}}"},
		"errors":           {"failing", each(func(context.Context, work) error { return errors.New("no") }), ""},
		"errors that outlast a fault": {"failing", each(func(ctx context.Context, w work) error { return errors.Join(makeChild(ctx, w), errors.New("no")) }),
			"  - {at: 0s, fault: {verb: create, error: 500, for: 10s}}"},
		"errors beside a fault that never strikes": {"failing", each(func(context.Context, work) error { return errors.New("no") }),
			"  - {at: 0s, fault: {verb: delete, error: 500, optional: true}}"},
		"giving up in silence":         {"failing", each(func(context.Context, work) error { return reconcile.TerminalError(errors.New("no")) }), ""},
		"a Secret replaced on a timer": {"replacement-loop", replacing(20*time.Second, func(*corev1.Secret) {}), ""},
		"a Secret that the collector takes": {"replacement-loop", widgets(controller.Options{}, func(ctx context.Context, w work) (ctrl.Result, error) {
			child := secret("child")
			child.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "absent", UID: "1"}}
			return ctrl.Result{RequeueAfter: time.Minute}, w.Create(ctx, child)
		}), ""},
		"pods with new names": {"replacement-loop", podReplacer(corev1.PodSpec{Containers: containers}, func(p *corev1.Pod) bool { return p.Status.Phase == corev1.PodRunning }), "duration: 1m"},
	} {
		t.Run(name, func(t *testing.T) {
			body := oneWidget + c.body + "\n"
			play(t, c.system, body).wantFailed(c.kind)
			play(t, c.system, body+"findings: {"+c.kind+": allow}").wantFailed()
			body += "expect: {wrong: 'false'}\nvariants: [{name: flawed, fails: wrong}, {name: listed, fails: [wrong, " + c.kind + "]}]"
			for _, variant := range []string{"flawed", "listed"} {
				if p := play(t, c.system, body, sim.WithVariant(variant)); !p.Passed || p.finding(c.kind).Message == "" {
					t.Errorf("variant %s: %+v", variant, p.Checks)
				}
			}
		})
	}
}

func TestWhatARightControllerDoesFailsNoRun(t *testing.T) {
	restricted := each(makeChild)
	restricted.RBAC = fstest.MapFS{"role.yaml": {Data: []byte(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader},
  rules: [{apiGroups: [""], resources: [configmaps, secrets], verbs: [get, list, watch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: reader},
  roleRef: {kind: ClusterRole, name: reader}, subjects: [{kind: ServiceAccount, name: manager, namespace: default}]}`)}}
	for name, c := range map[string]struct {
		warning string
		system  sim.System
		body    string
	}{
		"repairing scripted drift": {"fight", each(insist),
			"  - {at: 10s, repeat: {count: 10, every: 10s}, patch: {kind: ConfigMap, name: w, merge: {data: {mode: theirs}}}}"},
		"a long reconcile that the end cuts off": {"blocked", each(func(context.Context, work) error { <-time.After(12 * time.Minute); return nil }), ""},
		"waiting for a rule that the scenario grants": {"forbidden", restricted, `  - at: 1m
    apply: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}, rules: [{apiGroups: [""], resources: [configmaps, secrets], verbs: ["*"]}]}`},
		"failing under a fault":                {"", each(makeChild), "  - {at: 0s, fault: {verb: create, error: 500}}"},
		"backing off from a fault that ended":  {"", each(makeChild), "  - {at: 0s, fault: {verb: create, error: 500, for: 9m}}"},
		"rotating a Secret":                    {"", replacing(20*time.Second, func(s *corev1.Secret) { s.StringData = map[string]string{"key": time.Now().String()} }), ""},
		"running one task after another":       {"", podReplacer(corev1.PodSpec{Containers: containers, RestartPolicy: "Never"}, func(p *corev1.Pod) bool { return p.Status.Phase == corev1.PodSucceeded }), ""},
		"making again what a scenario deletes": {"", podReplacer(corev1.PodSpec{Containers: containers}, func(*corev1.Pod) bool { return false }), "  - {at: 10s, repeat: {count: 59, every: 10s}, delete: {kind: Pod}}"},
		"refusing an object for good, and saying so": {"", each(func(ctx context.Context, w work) error {
			return errors.Join(mark(ctx, w), reconcile.TerminalError(apierrors.NewBadRequest("no")))
		}), ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := play(t, c.system, oneWidget+c.body)
			if p.wantFailed(); c.warning != "" {
				p.finding(c.warning)
			} else if len(p.Findings) > 0 {
				t.Errorf("findings: %+v", p.Findings)
			}
		})
	}
}

func TestAWebhookThatPanicsFailsTheRun(t *testing.T) {
	system := setUp(func(_ context.Context, mgr manager.Manager, _ *sim.Env) error {
		mgr.GetWebhookServer().Register("/check", &admission.Webhook{Handler: admission.HandlerFunc(
			func(context.Context, admission.Request) admission.Response { panic("no spec") })})
		return nil
	})
	p := play(t, system, `
timeline:
  - at: 0s
    apply:
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata: {name: check}
      webhooks:
        - {name: check.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: hooks, namespace: default, path: /check}},
           rules: [{apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE]}]}
  - {at: 1m, optional: true, apply: {apiVersion: v1, kind: Secret, metadata: {name: s}}}
`)
	p.wantFailed("panic")
	mustSay(t, p.message("panic"), "/check", "no spec")
}

func TestAConditionThatKeepsFlippingDoesNotConverge(t *testing.T) {
	// It is ready in every other period, until it calms down.
	flapping := func(period, calm time.Duration) sim.System {
		return widgets(controller.Options{}, func(ctx context.Context, w work) (ctrl.Result, error) {
			age := time.Since(w.widget.CreationTimestamp.Time)
			w.widget.Data = map[string]string{"ready": strconv.FormatBool(age/period%2 == 0 || age > calm)}
			return ctrl.Result{RequeueAfter: period - age%period}, w.Update(ctx, w.widget)
		})
	}
	const ready = "\nmeasures: {ready: {count: {kind: ConfigMap, where: \"self.?data.?ready.orValue('') == 'true'\"}}}\n"
	const churn = "  - {at: 0s, repeat: {count: 60, every: 10s}, apply: {apiVersion: v1, kind: Secret, metadata: {name: 's-${i}'}}}"
	for _, end := range []string{"595s", "610s", "639s", "641s"} {
		for _, converged := range []string{"ready == 1", "{when: ready == 1, ignoreBlips: 50s}"} {
			for _, background := range []string{"", churn} {
				body := fmt.Sprint(oneWidget, background, ready, "duration: ", end, "\nconverged: ", converged)
				play(t, flapping(40*time.Second, time.Hour), body).wantFailed("converged")
			}
		}
	}
	play(t, flapping(40*time.Second, 5*time.Minute), oneWidget+ready+"converged: ready == 1").wantFailed()

	const upsets = "  - {at: 3m, repeat: {count: 3, every: 3m}, delete: {kind: Secret, name: child}}\n"
	p := play(t, widgets(controller.Options{}, func(ctx context.Context, w work) (ctrl.Result, error) {
		return ctrl.Result{RequeueAfter: 7 * time.Second}, makeChild(ctx, w)
	}), oneWidget+upsets+"measures: {children: {count: {kind: Secret}}}\nconverged: children == 1")
	if p.wantFailed(); p.ConvergenceSeconds == nil || int(*p.ConvergenceSeconds)/10 != 54 {
		t.Errorf("after the third upset it converged at %v", p.ConvergenceSeconds)
	}
}

func TestIgnoreBlipsDoesNotExcuseAFalseEnd(t *testing.T) {
	play(t, idle(), oneWidget+`  - {at: 599s, delete: {kind: ConfigMap, name: w}}
measures: {widgets: {count: {kind: ConfigMap, name: w}}}
converged: {when: widgets == 1, ignoreBlips: 1m}`).wantFailed("converged")
}
