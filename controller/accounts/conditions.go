package accounts

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (s *shared) setCondition(conditions *[]metav1.Condition, of metav1.Object, name string, holds bool, reason, message string) {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(conditions, metav1.Condition{
		Type: name, Status: status, Reason: reason, Message: message,
		ObservedGeneration: of.GetGeneration(), LastTransitionTime: metav1.NewTime(s.Clock.Now()),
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
