// Package reservations places capacity reservations on hypervisors, and evicts
// empty ones from hosts that stay overloaded.
package reservations

import (
	"context"
	"fmt"

	"github.com/benbjohnson/clock"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/write"
)

// +kubebuilder:rbac:groups=ctrlsim.dev,resources=hypervisors,verbs=list;watch
// +kubebuilder:rbac:groups=ctrlsim.dev,resources=reservations,verbs=list;watch;patch
// +kubebuilder:rbac:groups=ctrlsim.dev,resources=hypervisors/status;reservations/status,verbs=patch
//
// The Events of a cluster-scoped object go to the namespace default.
//
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,namespace=default,verbs=create;patch

// system is what the two reconcilers share.
type system struct {
	client   client.Client
	clock    clock.Clock
	events   events.EventRecorder
	settings Settings
	parts    Parts
}

// SetupWithManager adds the placement and overload controllers to a manager.
// A deployment passes no replace.
func SetupWithManager(mgr manager.Manager, settings Settings, clk clock.Clock, replace ...func(*Parts)) error {
	if err := settings.Validate(); err != nil {
		return fmt.Errorf("reservations: %w", err)
	}
	s := &system{client: mgr.GetClient(), clock: clk, events: mgr.GetEventRecorder("ctrlsim.dev/reservations"), settings: settings}
	checker := newChecker(s)
	for _, r := range replace {
		r(&s.parts)
	}
	if err := mgr.GetFieldIndexer().IndexField(context.Background(), &v1alpha1.Reservation{}, hostIndex, hostsOf); err != nil {
		return fmt.Errorf("indexing reservations by host: %w", err)
	}
	if err := mgr.GetFieldIndexer().IndexField(context.Background(), &v1alpha1.Hypervisor{}, instanceIndex, instancesOf); err != nil {
		return fmt.Errorf("indexing hypervisors by instance: %w", err)
	}
	if err := mgr.Add(checker.metrics); err != nil {
		return err
	}

	// Each controller has one worker, which alone touches its memory.
	err := builder.ControllerManagedBy(mgr).Named("host-overload").WithOptions(write.Workers(1)).
		For(&v1alpha1.Hypervisor{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: hostChanged})).
		Watches(&v1alpha1.Reservation{}, handler.EnqueueRequestsFromMapFunc(hostRequests)).
		Complete(checker)
	if err != nil {
		return err
	}
	placer := newPlacer(s)
	return builder.ControllerManagedBy(mgr).Named("reservation-placement").WithOptions(write.Workers(1)).
		For(&v1alpha1.Reservation{}, builder.WithPredicates(placer.reservationEvents())).
		Watches(&v1alpha1.Hypervisor{}, handler.EnqueueRequestsFromMapFunc(placer.slotRequests),
			builder.WithPredicates(placer.hostEvents())).
		Complete(placer)
}

// hostChanged lets the controller's own writes through as well: a check that
// read the host from before one of them has to be made again.
func hostChanged(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*v1alpha1.Hypervisor), e.ObjectNew.(*v1alpha1.Hypervisor)
	return before.Spec != after.Spec || !equality.Semantic.DeepEqual(before.Status, after.Status)
}

func hostRequests(_ context.Context, reservation client.Object) []reconcile.Request {
	var requests []reconcile.Request
	for _, host := range hostsOf(reservation) {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Name: host}})
	}
	return requests
}
