package reservations

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/write"
	"github.com/ctrlsim/ctrlsim/controller/reservations/internal/capacity"
)

// A host's condition and its reasons.
const (
	conditionOverloaded = "Overloaded"

	reasonWithinCapacity  = "WithinCapacity"
	reasonGracePeriod     = "GracePeriod"
	reasonUnresolvable    = "Unresolvable"
	reasonCapacityUnknown = "CapacityUnknown"
)

// checker reconciles hypervisors.
type checker struct {
	*system
	metrics   *hostMetrics
	lastCheck map[string]time.Time
	// relieved has the hosts that were seen to fit, until their status says so.
	relieved map[string]bool
}

func newChecker(s *system) *checker {
	c := &checker{system: s, metrics: newHostMetrics(), lastCheck: map[string]time.Time{}, relieved: map[string]bool{}}
	s.parts = Parts{
		Admit:      c.admit,
		Confirmed:  splitVMs,
		Since:      func(host *v1alpha1.Hypervisor) time.Time { return host.Status.OverloadedSince.Time },
		Evictable:  func(slot *v1alpha1.Reservation) bool { return len(slot.Spec.VMs) == 0 },
		Evict:      c.evict,
		ClearGauge: c.metrics.clearShortage,
	}
	return c
}

func (c *checker) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	if retry, now := c.parts.Admit(req.Name); !now {
		return reconcile.Result{RequeueAfter: retry}, nil
	}
	again, err := c.check(ctx, req.Name)
	if err != nil {
		return write.Retry(err)
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

func (c *checker) admit(host string) (time.Duration, bool) {
	now := c.clock.Now()
	if wait := c.lastCheck[host].Add(c.settings.CheckInterval.Duration).Sub(now); wait > 0 {
		return wait, false
	}
	c.lastCheck[host] = now
	return 0, true
}

// check returns when to look again, or zero if only a change calls for that.
func (c *checker) check(ctx context.Context, name string) (time.Duration, error) {
	slots, err := c.slotsOn(ctx, name)
	if err != nil {
		return 0, err
	}
	// This comes first because nothing else would finish them if the host is
	// gone or the check is off.
	if slots, err = c.finishEvictions(ctx, slots); err != nil {
		return 0, err
	}
	host := &v1alpha1.Hypervisor{}
	if err := c.client.Get(ctx, client.ObjectKey{Name: name}, host); apierrors.IsNotFound(err) {
		c.metrics.forget(name)
		delete(c.lastCheck, name)
		delete(c.relieved, name)
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	if !c.settings.CheckOverload {
		// A start left behind would cut the grace short when the check is back.
		before := host.DeepCopy()
		host.Status.OverloadedSince = nil
		meta.RemoveStatusCondition(&host.Status.Conditions, conditionOverloaded)
		return 0, client.IgnoreNotFound(write.Status(ctx, c.client, before, host))
	}

	state := c.assess(host, slots)
	if len(state.candidates) == 0 || !c.startHolds(host) || c.graceLeft(host) > 0 {
		err = c.report(ctx, host, state, false)
	} else {
		state, err = c.round(ctx, host, slots, state)
	}
	if err != nil || len(state.candidates) == 0 {
		return 0, err
	}
	return max(c.graceLeft(host), time.Millisecond), nil
}

// hostState is what one look at a host found.
type hostState struct {
	known    bool
	shortage capacity.Amount
	// candidates are the slots whose eviction is allowed and would help.
	candidates []capacity.Slot
}

func (c *checker) assess(host *v1alpha1.Hypervisor, slots []v1alpha1.Reservation) hostState {
	l, known := c.loadOf(host, slots)
	state := hostState{known: known, shortage: capacity.Shortage(l.free)}
	for i := range slots {
		slot := capacity.Slot{Name: slots[i].Name, Size: l.blocks[slots[i].Name]}
		// A slot that is bound for another host is leaving already.
		leaving := slots[i].Spec.TargetHost != "" && slots[i].Spec.TargetHost != host.Name
		if !leaving && c.parts.Evictable(&slots[i]) && capacity.Helps(slot, state.shortage) {
			state.candidates = append(state.candidates, slot)
		}
	}
	return state
}

// round evicts the slots that the policy names, and returns the state after that.
func (c *checker) round(ctx context.Context, host *v1alpha1.Hypervisor, slots []v1alpha1.Reservation, state hostState) (hostState, error) {
	// The grace starts again before the first eviction too. So a crash cannot
	// run two rounds together, and a host read from a stale cache ends the
	// round with a conflict.
	if err := c.report(ctx, host, state, true); err != nil {
		return state, err
	}
	for _, name := range policies[c.settings.Policy](state.candidates, state.shortage) {
		i := slices.IndexFunc(slots, func(r v1alpha1.Reservation) bool { return r.Name == name })
		slot := slots[i].DeepCopy()
		err := c.parts.Evict(ctx, slot)
		if evicting(slot) || err == nil {
			c.metrics.countEviction(host)
			c.events.Eventf(slot, host, corev1.EventTypeWarning, "Evicted", "Evict",
				"Evicted from %s, which is short of %s", host.Name, describe(state.shortage))
		}
		if client.IgnoreNotFound(err) != nil {
			return state, fmt.Errorf("evicting %s: %w", name, err)
		}
		slots = slices.Delete(slots, i, i+1)
	}
	state = c.assess(host, slots)
	return state, c.report(ctx, host, state, true)
}

// report brings the host's gauges and status in line with state.
func (c *checker) report(ctx context.Context, host *v1alpha1.Hypervisor, state hostState, restartGrace bool) error {
	c.metrics.publish(host, state.shortage, c.parts.ClearGauge)

	before, now := host.DeepCopy(), c.clock.Now()
	if state.shortage.IsZero() {
		host.Status.OverloadedSince, c.relieved[host.Name] = nil, true
	} else if restartGrace || !c.startHolds(host) {
		// Rounded up to what the API stores, so that the grace is never short.
		host.Status.OverloadedSince = &metav1.MicroTime{Time: now.Add(time.Microsecond - 1).Truncate(time.Microsecond)}
	}
	condition := state.condition()
	condition.ObservedGeneration = host.Generation
	news := write.Condition(&host.Status.Conditions, now, condition)
	if err := write.Status(ctx, c.client, before, host); err != nil {
		return fmt.Errorf("writing the status of %s: %w", host.Name, err)
	}
	delete(c.relieved, host.Name)
	if news && condition.Status == metav1.ConditionTrue {
		c.events.Eventf(host, nil, corev1.EventTypeWarning, condition.Reason, "Check", "%s", condition.Message)
	} else if news && before.Status.OverloadedSince != nil {
		c.events.Eventf(host, nil, corev1.EventTypeNormal, condition.Reason, "Check", "%s", condition.Message)
	}
	return nil
}

func (s hostState) condition() metav1.Condition {
	c := metav1.Condition{Type: conditionOverloaded, Status: metav1.ConditionTrue}
	switch {
	case !s.known:
		c.Status, c.Reason, c.Message = metav1.ConditionUnknown, reasonCapacityUnknown, "The host has not reported its memory and CPU"
	case s.shortage.IsZero():
		c.Status, c.Reason, c.Message = metav1.ConditionFalse, reasonWithinCapacity, "The host's VMs and reservations fit"
	case len(s.candidates) == 0:
		c.Reason, c.Message = reasonUnresolvable, "The host is short of "+describe(s.shortage)+", and no empty slot would free any"
	default:
		c.Reason, c.Message = reasonGracePeriod, "The host is short of "+describe(s.shortage)+"; empty slots are evicted if that lasts"
	}
	return c
}
