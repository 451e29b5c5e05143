package autoscaler

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/write"
)

const (
	defaultName = "default"
	// createdAnnotation on the namespace says that the default instance has been made.
	createdAnnotation = "ctrlsim.dev/default-autoscaler-created"
	// unrecordedFinalizer keeps the default instance until the annotation is
	// there. Without it, a crash before the annotation and then a delete would
	// look like a first start.
	unrecordedFinalizer = "ctrlsim.dev/record-creation"
)

// bootstrap creates the default instance once.
type bootstrap struct{ *system }

// startBootstrap makes it a controller, whose worker starts when its caches have
// synced. The namespace's arrival in the cache is the first request.
func (s *system) startBootstrap(mgr manager.Manager, r reconcile.Reconciler) error {
	key := s.defaultKey()
	arrival := handler.Funcs{CreateFunc: func(_ context.Context, e event.CreateEvent, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) {
		if e.Object.GetName() == key.Namespace {
			queue.Add(reconcile.Request{NamespacedName: key})
		}
	}}
	unrecorded := predicate.NewPredicateFuncs(func(obj client.Object) bool {
		return client.ObjectKeyFromObject(obj) == key && controllerutil.ContainsFinalizer(obj, unrecordedFinalizer)
	})
	return builder.ControllerManagedBy(mgr).Named("autoscaler-bootstrap").WithOptions(write.Workers(1)).
		For(&v1alpha1.Autoscaler{}, builder.WithPredicates(unrecorded)).Watches(&corev1.Namespace{}, arrival).
		Complete(r)
}

func (s *system) defaultKey() client.ObjectKey {
	return client.ObjectKey{Namespace: s.settings.Namespace, Name: defaultName}
}

func annotated(namespace *corev1.Namespace) bool {
	return metav1.HasAnnotation(namespace.ObjectMeta, createdAnnotation)
}

func (b *bootstrap) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	return write.Retry(b.run(ctx))
}

func (b *bootstrap) run(ctx context.Context) error {
	key, namespace := b.defaultKey(), &corev1.Namespace{}
	err := b.client.Get(ctx, client.ObjectKey{Name: key.Namespace}, namespace)
	if err == nil && !b.parts.Created(namespace) {
		// The cache may be from before our own annotation, and the admin's delete.
		err = b.live.Get(ctx, client.ObjectKey{Name: key.Namespace}, namespace)
	}
	if err != nil {
		return client.IgnoreNotFound(err)
	}

	instance := &v1alpha1.Autoscaler{}
	if err = b.client.Get(ctx, key, instance); apierrors.IsNotFound(err) {
		if b.parts.Created(namespace) || namespace.DeletionTimestamp != nil {
			return nil
		}
		instance.ObjectMeta = metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Finalizers: []string{unrecordedFinalizer}}
		if err = b.client.Create(ctx, instance); err == nil {
			b.events.Eventf(instance, nil, corev1.EventTypeNormal, "DefaultCreated", "Create", "Created at the first start; once deleted, it is not created again")
		}
	}
	if err != nil {
		return fmt.Errorf("creating the default instance: %w", err)
	}

	if !annotated(namespace) {
		before := namespace.DeepCopy()
		metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, createdAnnotation, "true")
		if err := b.client.Patch(ctx, namespace, client.MergeFrom(before)); err != nil {
			return fmt.Errorf("annotating namespace %s: %w", namespace.Name, err)
		}
	}
	before := instance.DeepCopy()
	controllerutil.RemoveFinalizer(instance, unrecordedFinalizer)
	return client.IgnoreNotFound(write.Object(ctx, b.client, before, instance))
}
