// Package health copies an operand's configuration, rolls the sub-controllers'
// conditions up into one operator status, and holds the operand back while any
// of them is degraded.
package health

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/benbjohnson/clock"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/options"
)

// +kubebuilder:rbac:groups=ctrlsim.dev,resources=operatorstatuses,verbs=list;watch;create
// +kubebuilder:rbac:groups=ctrlsim.dev,resources=operatorstatuses/status,resourceNames=cluster,verbs=patch
// +kubebuilder:rbac:groups="",resources=configmaps,namespace=ctrlsim-system,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=configmaps,namespace=ctrlsim-operand,verbs=list;watch;create;update
// +kubebuilder:rbac:groups=apps,resources=deployments,namespace=ctrlsim-operand,verbs=list;watch;create;update
//
// The Events of a cluster-scoped object go to the namespace default.
//
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,namespace=default,verbs=create;patch

// Scopes returns what the system reads. Its roles allow no more, so the manager's cache must be confined to them.
func (s Settings) Scopes() []options.Scope {
	return []options.Scope{
		{Kind: &corev1.ConfigMap{}, Namespace: s.SourceNamespace},
		{Kind: &corev1.ConfigMap{}, Namespace: s.OperandNamespace},
		{Kind: &appsv1.Deployment{}, Namespace: s.OperandNamespace},
	}
}

const operandName = "cloud-controller"

// maxBackoff keeps retries close enough together to see the tolerance run out.
const maxBackoff = 10 * time.Second

// statusKey names the one OperatorStatus, and is the only key in each queue.
var statusKey = client.ObjectKey{Name: "cluster"}

// Parts are the decisions that an experiment may replace or wrap, to see what
// another design would do.
type Parts struct {
	// Summarize words the roll-up's message from the sub-controllers' Degraded
	// conditions that are true, in the order in which they are stored.
	Summarize func(degraded []metav1.Condition) string
}

// system is what the reconcilers share.
type system struct {
	client   client.Client
	clock    clock.Clock
	events   events.EventRecorder
	settings Settings
	parts    Parts
}

// SetupWithManager adds the two sub-controllers and the roll-up to a manager.
// A deployment passes no replace.
func SetupWithManager(mgr manager.Manager, settings Settings, clk clock.Clock, replace ...func(*Parts)) error {
	if err := settings.Validate(); err != nil {
		return fmt.Errorf("health: %w", err)
	}
	s := &system{
		client: mgr.GetClient(), clock: clk, events: mgr.GetEventRecorder("ctrlsim.dev/health"), settings: settings,
		parts: Parts{Summarize: summarize},
	}
	for _, r := range replace {
		r(&s.parts)
	}
	var copies []client.ObjectKey
	for _, in := range inputs {
		copies = append(copies, s.copyKey(in))
		err := singleton(mgr, in.configMap).
			Watches(&corev1.ConfigMap{}, only(s.sourceKey(in), s.copyKey(in))).
			Complete(&copier{system: s, input: in, outage: outage{name: in.name}})
		if err != nil {
			return err
		}
	}
	return singleton(mgr, "operator-status").
		Watches(&corev1.ConfigMap{}, only(copies...)).
		Watches(&appsv1.Deployment{}, only(client.ObjectKey{Namespace: settings.OperandNamespace, Name: operandName})).
		Complete(&rollup{system: s, outage: outage{name: operandPart}})
}

// singleton begins a controller that runs at the start, even if none of its
// objects exists, and whenever the OperatorStatus changes.
func singleton(mgr manager.Manager, name string) *builder.Builder {
	atStart := source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		queue.Add(reconcile.Request{NamespacedName: statusKey})
		return nil
	})
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, maxBackoff)
	return builder.ControllerManagedBy(mgr).Named(name).WithOptions(controller.Options{RateLimiter: backoff}).
		WatchesRawSource(atStart).Watches(&v1alpha1.OperatorStatus{}, only(statusKey))
}

// only reconciles on events of the named objects.
func only(keys ...client.ObjectKey) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		if !slices.Contains(keys, client.ObjectKeyFromObject(obj)) {
			return nil
		}
		return []reconcile.Request{{NamespacedName: statusKey}}
	})
}
