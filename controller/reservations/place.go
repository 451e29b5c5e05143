package reservations

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/write"
)

// A reservation's condition and its reasons.
const (
	conditionReady = "Ready"

	reasonPlaced       = "Placed"
	reasonEvicting     = "Evicting"
	reasonNoRoom       = "NoRoom"
	reasonHostNotFound = "HostNotFound"
)

// placer reconciles reservations. It makes one write at a time, and the watch
// event for that write brings the next step.
type placer struct {
	*system
	room *room
}

func newPlacer(s *system) *placer { return &placer{system: s, room: newRoom(s)} }

func (p *placer) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	slot := &v1alpha1.Reservation{}
	if err := p.client.Get(ctx, req.NamespacedName, slot); apierrors.IsNotFound(err) {
		p.room.settle(req.Name, "")
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	p.room.settle(slot.Name, slot.ResourceVersion)

	var result reconcile.Result
	var err error
	switch {
	case evicting(slot) || slot.DeletionTimestamp != nil:
	case slot.Spec.TargetHost != "":
		result, err = p.confirm(ctx, slot, slot.Spec.TargetHost)
	case slot.Status.Host != "":
		// Replacing the object with its manifest drops the target, and must not move the slot.
		result, err = p.confirm(ctx, slot, slot.Status.Host)
	default:
		result, err = p.place(ctx, slot)
	}
	if err != nil {
		return write.Retry(client.IgnoreNotFound(err))
	}
	return result, nil
}

// place chooses a target for a slot that has none.
func (p *placer) place(ctx context.Context, slot *v1alpha1.Reservation) (reconcile.Result, error) {
	home, err := p.homeOf(ctx, slot)
	if err != nil {
		return reconcile.Result{}, err
	}
	host, found, err := p.room.claim(ctx, slot, home)
	if err != nil {
		return reconcile.Result{}, err
	}
	if !found {
		message := "No host has room for " + describe(p.blockOf(slot, nil))
		return reconcile.Result{RequeueAfter: p.settings.PlacementRetry.Duration}, p.report(ctx, slot, "", reasonNoRoom, message)
	}
	before := slot.DeepCopy()
	slot.Spec.TargetHost = host
	return reconcile.Result{}, write.Object(ctx, p.client, before, slot)
}

// confirm makes a slot Ready on its host, if that exists.
func (p *placer) confirm(ctx context.Context, slot *v1alpha1.Reservation, host string) (reconcile.Result, error) {
	err := p.client.Get(ctx, client.ObjectKey{Name: host}, &v1alpha1.Hypervisor{})
	if err == nil {
		return reconcile.Result{}, p.report(ctx, slot, host, reasonPlaced, "The slot is on "+host)
	}
	if !apierrors.IsNotFound(err) {
		return reconcile.Result{}, err
	}
	ready := meta.FindStatusCondition(slot.Status.Conditions, conditionReady)
	if ready == nil || ready.Reason != reasonHostNotFound || ready.ObservedGeneration != slot.Generation {
		// The wait below counts from now, even if the slot was not Ready before.
		return reconcile.Result{}, p.reportAnew(ctx, slot, reasonHostNotFound, "There is no host "+host)
	}
	if len(slot.Spec.VMs) > 0 {
		return reconcile.Result{}, nil
	}
	// The host may only be late: applied after its slots, or not in the cache yet.
	if wait := ready.LastTransitionTime.Add(p.settings.Grace.Duration).Sub(p.clock.Now()); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	if slot.Status.Host == host {
		return reconcile.Result{}, p.report(ctx, slot, "", reasonHostNotFound, ready.Message)
	}
	return reconcile.Result{}, p.clearTarget(ctx, slot)
}

// report stores where a slot is. It is Ready if the reason is reasonPlaced.
func (p *placer) report(ctx context.Context, slot *v1alpha1.Reservation, host, reason, message string) error {
	return p.store(ctx, slot, slot.DeepCopy(), host, reason, message)
}

// reportAnew is report with a new transition time. The slot keeps its host,
// which is the only record of where it is once its target has been dropped.
func (p *placer) reportAnew(ctx context.Context, slot *v1alpha1.Reservation, reason, message string) error {
	after := slot.DeepCopy()
	meta.RemoveStatusCondition(&after.Status.Conditions, conditionReady)
	return p.store(ctx, slot, after, slot.Status.Host, reason, message)
}

func (p *placer) store(ctx context.Context, before, after *v1alpha1.Reservation, host, reason, message string) error {
	status, severity := metav1.ConditionTrue, corev1.EventTypeNormal
	if reason != reasonPlaced {
		status, severity = metav1.ConditionFalse, corev1.EventTypeWarning
	}
	after.Status.Host = host
	news := p.setReady(after, status, reason, message)
	if err := write.Status(ctx, p.client, before, after); err != nil {
		return err
	}
	arrived := reason == reasonPlaced && host != before.Status.Host
	// Confirming a slot where it was from the start is no news.
	if arrived || (news && (reason != reasonPlaced || len(before.Status.Conditions) > 0)) {
		p.events.Eventf(after, nil, severity, reason, "Place", "%s", write.Note(message))
	}
	return nil
}

func (s *system) setReady(slot *v1alpha1.Reservation, status metav1.ConditionStatus, reason, message string) bool {
	return write.Condition(&slot.Status.Conditions, s.clock.Now(), metav1.Condition{
		Type: conditionReady, Status: status, Reason: reason, Message: message, ObservedGeneration: slot.Generation,
	})
}

// reservationEvents lets every event through, and notes the hosts that it touches.
func (p *placer) reservationEvents() predicate.Predicate {
	events := predicate.NewPredicateFuncs(func(slot client.Object) bool {
		p.room.touch(hostsOf(slot)...)
		return true
	})
	events.UpdateFunc = func(e event.UpdateEvent) bool {
		p.room.touch(append(hostsOf(e.ObjectOld), hostsOf(e.ObjectNew)...)...)
		return true
	}
	return events
}

// hostEvents notes each host that changes, and lets through one that comes or goes.
func (p *placer) hostEvents() predicate.Predicate {
	events := predicate.NewPredicateFuncs(func(host client.Object) bool {
		p.room.touch(host.GetName())
		return true
	})
	events.UpdateFunc = func(e event.UpdateEvent) bool {
		p.room.touch(e.ObjectNew.GetName())
		return false
	}
	return events
}

func (p *placer) slotRequests(ctx context.Context, host client.Object) []reconcile.Request {
	slots, err := p.slotsOn(ctx, host.GetName())
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot tell a host's reservations that it came or went")
	}
	requests := make([]reconcile.Request, len(slots))
	for i := range slots {
		requests[i].Name = slots[i].Name
	}
	return requests
}
