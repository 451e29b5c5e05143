// Package flaws has small controllers of Apps, each with a flaw that only a fault shows
// and with a mended twin. They run as a System and as a program alike.
package flaws

import (
	"context"
	"fmt"
	"io"
	"net/http"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
)

type app = unstructured.Unstructured

func newApp() *app {
	return &app{Object: map[string]any{"apiVersion": "flaws.ctrlsim.dev/v1", "kind": "App"}}
}

type reconciler struct {
	client.Client
	// live reads past the cache.
	live   client.Reader
	flawed bool
	work   func(*reconciler, context.Context, *app) error
	// served has the Apps that this process has dealt with.
	served map[string]bool
}

var cases = map[string]func(*reconciler, context.Context, *app) error{
	"restart":    (*reconciler).configure,
	"set-up":     (*reconciler).setUp,
	"credential": (*reconciler).issue,
	"duplicate":  (*reconciler).keepChild,
	"finalizer":  (*reconciler).cleanUp,
	"announce":   (*reconciler).announce,
	"ports":      (*reconciler).allocate,
}

// Add gives a manager the controller of some name.
func Add(mgr ctrl.Manager, name string, flawed bool) error {
	r := &reconciler{Client: mgr.GetClient(), live: mgr.GetAPIReader(), flawed: flawed, work: cases[name], served: map[string]bool{}}
	if r.work == nil {
		return fmt.Errorf("there is no controller %q", name)
	}
	workers := 1
	if name == "ports" {
		workers = 2
	}
	return ctrl.NewControllerManagedBy(mgr).For(newApp()).Owns(&corev1.ConfigMap{}).Owns(&corev1.Secret{}).Owns(&appsv1.Deployment{}).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).Complete(r)
}

// Reconcile hands an App that exists to the chosen controller.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	a := newApp()
	if err := r.Get(ctx, request.NamespacedName, a); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return ctrl.Result{}, r.work(r, ctx, a)
}

func childOf(a *app) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: a.GetNamespace(), Name: a.GetName(), Labels: map[string]string{"app": a.GetName()},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(a, a.GroupVersionKind())},
	}
}

func workloadOf(a *app) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: childOf(a)}
	d.Spec.Selector, d.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: d.Labels}, d.Labels
	d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: "app"}}
	return d
}

func text(a *app, keys ...string) string {
	value, _, _ := unstructured.NestedString(a.Object, keys...)
	return value
}

func (r *reconciler) setStatus(ctx context.Context, a *app, key, value string) error {
	if text(a, "status", key) == value {
		return nil
	}
	if err := unstructured.SetNestedField(a.Object, value, "status", key); err != nil {
		return err
	}
	return r.Status().Update(ctx, a)
}

// call asks the service about an App, and gives its answer.
func call(ctx context.Context, method, collection string, a *app) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://cloud.example.com/"+collection+"/"+a.GetName(), nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return "", fmt.Errorf("%s %s: %s", method, collection, response.Status)
	}
	answer, err := io.ReadAll(response.Body)
	return string(answer), err
}
