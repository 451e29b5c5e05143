package speed

import (
	"context"
	"os"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/ctrlsim/ctrlsim/sim"
)

const (
	crdFolder = "testdata/crd"
	// workers lets the controller's calls overlap, which only a real server gains from.
	workers = 8
)

// Widget is the custom resource of the benchmarks' controller.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size int `json:"size"`
	} `json:"spec"`
	Status widgetStatus `json:"status,omitzero"`
}

type widgetStatus struct {
	Child              string `json:"child"`
	ObservedGeneration int64  `json:"observedGeneration"`
}

func (w *Widget) DeepCopyObject() runtime.Object {
	clone := *w
	w.DeepCopyInto(&clone.ObjectMeta)
	return &clone
}

// WidgetList is a list of them.
type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Widget `json:"items"`
}

func (l *WidgetList) DeepCopyObject() runtime.Object {
	clone := &WidgetList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy(), Items: slices.Clone(l.Items)}
	for i := range l.Items {
		l.Items[i].DeepCopyInto(&clone.Items[i].ObjectMeta)
	}
	return clone
}

func widgets() sim.System { return widgetsWith(workers) }

func widgetsWith(workers int) sim.System {
	scheme, version := runtime.NewScheme(), schema.GroupVersion{Group: "speed.ctrlsim.dev", Version: "v1"}
	utilruntime.Must(corev1.AddToScheme(scheme))
	scheme.AddKnownTypes(version, &Widget{}, &WidgetList{})
	metav1.AddToGroupVersion(scheme, version)
	return sim.System{
		Name: "widgets", Scheme: scheme, CRDs: os.DirFS(crdFolder), Scenarios: os.DirFS("testdata/scenarios"),
		Setup: func(_ context.Context, mgr ctrl.Manager, _ *sim.Env) error { return setUp(mgr, workers) },
	}
}

func setUp(mgr ctrl.Manager, workers int) error {
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Owns(&corev1.ConfigMap{}).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).Complete(reconciler{mgr.GetClient()})
}

// reconciler gives each widget a ConfigMap, and says so in its status.
type reconciler struct{ client.Client }

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	widget := &Widget{}
	if err := r.Get(ctx, request.NamespacedName, widget); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	err := r.Get(ctx, request.NamespacedName, &corev1.ConfigMap{})
	if apierrors.IsNotFound(err) {
		err = r.createChild(ctx, widget)
	}
	want := widgetStatus{Child: widget.Name, ObservedGeneration: widget.Generation}
	if err != nil || widget.Status == want {
		return ctrl.Result{}, err
	}
	widget.Status = want
	// A conflict means that a newer widget is on its way to the cache.
	if err := r.Status().Update(ctx, widget); !apierrors.IsConflict(err) {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, nil
}

func (r reconciler) createChild(ctx context.Context, widget *Widget) error {
	child := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Name},
		Data:       map[string]string{"size": strconv.Itoa(widget.Spec.Size)},
	}
	if err := ctrl.SetControllerReference(widget, child, r.Scheme()); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(r.Create(ctx, child))
}
