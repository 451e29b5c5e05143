// Package autoscaler installs an autoscaler's operands for each instance, and
// creates a default instance once in the life of its namespace.
package autoscaler

import (
	"fmt"

	"github.com/benbjohnson/clock"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/write"
	"github.com/ctrlsim/ctrlsim/controller/options"
)

// A cached read needs list and watch, and no get. Where the server enforces
// owner references, setting one needs update on the owner's finalizers, and
// restoring one needs delete on the dependent.
//
// +kubebuilder:rbac:groups="",resources=namespaces,resourceNames=ctrlsim-system,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=ctrlsim.dev,resources=autoscalers,namespace=ctrlsim-system,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups=ctrlsim.dev,resources=autoscalers/status,namespace=ctrlsim-system,verbs=patch
// +kubebuilder:rbac:groups=ctrlsim.dev,resources=autoscalers/finalizers,namespace=ctrlsim-system,verbs=update
// +kubebuilder:rbac:groups="",resources=configmaps;services,namespace=ctrlsim-system,verbs=list;watch;create;update;delete
// +kubebuilder:rbac:groups=apps,resources=deployments,namespace=ctrlsim-system,verbs=list;watch;create;update;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,namespace=ctrlsim-system,verbs=create;patch

// Scopes returns what the system reads. Its roles allow no more, so the manager's cache must be confined to them.
func (s Settings) Scopes() []options.Scope {
	return []options.Scope{
		{Kind: &corev1.Namespace{}, Name: s.Namespace},
		{Kind: &v1alpha1.Autoscaler{}, Namespace: s.Namespace},
		{Kind: &appsv1.Deployment{}, Namespace: s.Namespace},
		{Kind: &corev1.Service{}, Namespace: s.Namespace},
		{Kind: &corev1.ConfigMap{}, Namespace: s.Namespace},
	}
}

// system is what the two reconcilers share.
type system struct {
	client client.Client
	// live reads past the cache.
	live     client.Reader
	clock    clock.Clock
	events   events.EventRecorder
	settings Settings
	parts    Parts
}

// Parts are the decisions that an experiment may replace or wrap, to see what
// another design would do.
type Parts struct {
	// Start arranges for bootstrap, which ignores its request, to run once the cache can answer.
	Start func(mgr manager.Manager, bootstrap reconcile.Reconciler) error
	// Created says whether the namespace has had its default instance.
	Created func(namespace *corev1.Namespace) bool
}

// SetupWithManager adds the bootstrap and the operands' controller to a manager.
// A deployment passes no replace.
func SetupWithManager(mgr manager.Manager, settings Settings, clk clock.Clock, replace ...func(*Parts)) error {
	if err := settings.Validate(); err != nil {
		return fmt.Errorf("autoscaler: %w", err)
	}
	s := &system{
		client: mgr.GetClient(), live: mgr.GetAPIReader(), clock: clk,
		events: mgr.GetEventRecorder("ctrlsim.dev/autoscaler"), settings: settings,
	}
	s.parts = Parts{Start: s.startBootstrap, Created: annotated}
	for _, r := range replace {
		r(&s.parts)
	}
	if err := s.parts.Start(mgr, &bootstrap{s}); err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).Named("autoscaler").WithOptions(write.Workers(1)).
		For(&v1alpha1.Autoscaler{}).Owns(&appsv1.Deployment{}).Owns(&corev1.Service{}).Owns(&corev1.ConfigMap{}).
		WithEventFilter(predicate.NewPredicateFuncs(func(obj client.Object) bool { return obj.GetNamespace() == settings.Namespace })).
		Complete(&installer{s})
}
