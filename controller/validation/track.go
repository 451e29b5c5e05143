package validation

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// track follows one validation of one object.
type track struct {
	// condition has no status until the first result.
	condition metav1.Condition
	streak    v1alpha1.UnknownStreak
	notBefore time.Time
}

// resume begins a track from what an earlier process stored. A verdict on the
// present generation stands until the object's turn.
func resume(conditionType string, status *v1alpha1.ValidationStatus, generation int64, turn time.Time) track {
	t := track{condition: metav1.Condition{Type: conditionType}, streak: v1alpha1.UnknownStreak{Type: conditionType}}
	stored := meta.FindStatusCondition(status.Conditions, conditionType)
	if stored == nil {
		return t
	}
	t.condition = *stored
	if stored.ObservedGeneration == generation {
		t.notBefore = turn
	}
	for _, streak := range status.Unknown {
		if streak.Type == conditionType {
			t.streak = streak
		}
	}
	if t.streak.NotBefore.After(t.notBefore) {
		t.notBefore = t.streak.NotBefore.Time
	}
	return t
}

// add takes in a well-formed result. Unknown leaves an earlier verdict standing
// for tolerance times running.
func (t *track) add(r Result, now time.Time, generation int64, tolerance int32) {
	t.notBefore = now.Add(r.RetryAfter)
	switch {
	case r.Outcome != Unknown:
		t.streak = v1alpha1.UnknownStreak{Type: t.streak.Type}
	case t.streak.Count <= tolerance:
		// Past the tolerance the streak stands still, so a long outage writes nothing.
		t.streak.Count++
		t.streak.NotBefore = metav1.NewMicroTime(t.notBefore.Truncate(time.Microsecond))
	}
	if r.Outcome == Unknown && t.streak.Count <= tolerance && t.condition.Status != "" {
		return
	}
	t.condition.Status, t.condition.Reason, t.condition.Message = statuses[r.Outcome], r.Reason, r.UserMessage
	t.condition.ObservedGeneration = generation
}

// nextTurn spreads the objects that a new process finds validated over one
// cooldown, so that a restart does not empty Azure's bucket. The turn is fixed
// on the clock, so further restarts do not put it off.
func nextTurn(key string, now time.Time, cooldown time.Duration) time.Time {
	sum := sha256.Sum256([]byte(key))
	turn := now.Truncate(cooldown).Add(time.Duration(binary.BigEndian.Uint64(sum[:]) % uint64(cooldown)))
	if turn.Before(now) {
		return turn.Add(cooldown)
	}
	return turn
}
