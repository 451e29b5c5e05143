package reservations

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/write"
)

// evicting reports whether a slot stands between the two writes of an eviction.
// The mark holds for one generation. Clearing the target ends it, and so does a
// VM that arrives in between, whose slot is then confirmed where it was.
func evicting(slot *v1alpha1.Reservation) bool {
	ready := meta.FindStatusCondition(slot.Status.Conditions, conditionReady)
	return slot.Spec.TargetHost != "" && ready != nil && ready.Reason == reasonEvicting && ready.ObservedGeneration == slot.Generation
}

// evict writes the status first. Until the target is cleared the slot stays in
// its host's index, where the next check finds it. On an error, slot is left as
// the last write that is known to have succeeded made it.
func (c *checker) evict(ctx context.Context, slot *v1alpha1.Reservation) error {
	marked := slot.DeepCopy()
	marked.Status.Host = ""
	c.setReady(marked, metav1.ConditionFalse, reasonEvicting, "The slot's host is overloaded")
	if err := write.Status(ctx, c.client, slot, marked); err != nil {
		return err
	}
	*slot = *marked
	return c.clearTarget(ctx, slot)
}

func (s *system) clearTarget(ctx context.Context, slot *v1alpha1.Reservation) error {
	cleared := slot.DeepCopy()
	cleared.Spec.TargetHost = ""
	if err := write.Object(ctx, s.client, slot, cleared); err != nil {
		return err
	}
	*slot = *cleared
	return nil
}

// finishEvictions completes those that a failure cut short, and returns the other slots.
func (c *checker) finishEvictions(ctx context.Context, slots []v1alpha1.Reservation) ([]v1alpha1.Reservation, error) {
	var staying []v1alpha1.Reservation
	for _, slot := range slots {
		if !evicting(&slot) {
			staying = append(staying, slot)
		} else if err := c.clearTarget(ctx, &slot); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("finishing the eviction of %s: %w", slot.Name, err)
		}
	}
	return staying, nil
}
