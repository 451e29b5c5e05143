package reservations

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/sim"
)

// strandedSeconds is the longest time for which a slot has stayed on a host
// after it lost its target. It rises at each change in the cluster, so an
// invariant can bound it, which one over a measure's history could not.
type strandedSeconds struct {
	since   map[string]time.Time
	longest time.Duration
}

func newStrandedSeconds() sim.Measure { return &strandedSeconds{since: map[string]time.Time{}} }

func (m *strandedSeconds) Value() float64 { return m.longest.Seconds() }

func (m *strandedSeconds) Observe(before, after *unstructured.Unstructured) error {
	for _, since := range m.since {
		m.longest = max(m.longest, time.Since(since))
	}
	obj := cmp.Or(after, before)
	if obj.GroupVersionKind() != v1alpha1.GroupVersion.WithKind("Reservation") {
		return nil
	}
	if target, present := placesOf(after); target != "" || present == "" {
		delete(m.since, obj.GetName())
	} else if m.since[obj.GetName()].IsZero() {
		m.since[obj.GetName()] = time.Now()
	}
	return nil
}
