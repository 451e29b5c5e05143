package reservations

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/reservations"
)

func designs(c client.Client) map[string]func(*reservations.Parts) {
	return map[string]func(*reservations.Parts){
		"no-grace":        noGrace,
		"double-count":    doubleCount,
		"evict-allocated": evictAllocated,
		"stale-gauge":     staleGauge,
		"drop-trigger":    dropTrigger,
		"memory-timer":    memoryTimer,
		"spec-first":      func(p *reservations.Parts) { p.Evict = specFirst(c) },
	}
}

// noGrace treats every overload as old enough.
func noGrace(p *reservations.Parts) {
	p.Since = func(*v1alpha1.Hypervisor) time.Time { return time.Time{} }
}

// doubleCount blocks a whole slot even though its VMs count as running.
func doubleCount(p *reservations.Parts) {
	p.Confirmed = func(slot *v1alpha1.Reservation, _ map[string]bool) (confirmed, pending []v1alpha1.ReservedVM) {
		return nil, slot.Spec.VMs
	}
}

// evictAllocated takes slots away from the VMs in them.
func evictAllocated(p *reservations.Parts) {
	p.Evictable = func(*v1alpha1.Reservation) bool { return true }
}

// staleGauge sets gauges and never clears them.
func staleGauge(p *reservations.Parts) {
	p.ClearGauge = func(_, _, _ string) {}
}

// dropTrigger forgets a trigger that comes too soon after a check.
func dropTrigger(p *reservations.Parts) {
	admit := p.Admit
	p.Admit = func(host string) (time.Duration, bool) {
		_, now := admit(host)
		return 0, now
	}
}

// memoryTimer knows of no overload from before its own process began.
func memoryTimer(p *reservations.Parts) {
	stored, began := p.Since, time.Now()
	p.Since = func(host *v1alpha1.Hypervisor) time.Time {
		if since := stored(host); since.After(began) {
			return since
		}
		return began
	}
}

// specFirst clears the target and then only logs a failure to write the status,
// which leaves a Ready slot on a host that it was evicted from.
func specFirst(c client.Client) func(context.Context, *v1alpha1.Reservation) error {
	return func(ctx context.Context, slot *v1alpha1.Reservation) error {
		before := slot.DeepCopy()
		slot.Spec.TargetHost = ""
		if err := c.Patch(ctx, slot, client.MergeFrom(before)); err != nil {
			return err
		}
		before = slot.DeepCopy()
		slot.Status.Host = ""
		meta.SetStatusCondition(&slot.Status.Conditions, metav1.Condition{
			Type: "Ready", Status: metav1.ConditionFalse, Reason: "Evicted", ObservedGeneration: slot.Generation,
		})
		if err := c.Status().Patch(ctx, slot, client.MergeFrom(before)); err != nil {
			log.FromContext(ctx).Error(err, "Cannot write the status of an evicted slot")
		}
		return nil
	}
}
