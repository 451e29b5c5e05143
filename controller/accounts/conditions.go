package accounts

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/controller/internal/write"
)

func (s *shared) setCondition(conditions *[]metav1.Condition, of metav1.Object, name string, holds bool, reason, message string) {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	write.Condition(conditions, s.clock.Now(), metav1.Condition{
		Type: name, Status: status, Reason: reason, Message: write.Note(message), ObservedGeneration: of.GetGeneration(),
	})
}

// changedReason returns the named condition if its reason is news, or nil.
func changedReason(before, after []metav1.Condition, name string) *metav1.Condition {
	was, is := meta.FindStatusCondition(before, name), meta.FindStatusCondition(after, name)
	if was != nil && is != nil && was.Reason == is.Reason {
		return nil
	}
	return is
}
