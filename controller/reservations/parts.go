package reservations

import (
	"context"
	"time"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// Parts are the decisions of the overload check that an experiment may replace
// or wrap, to see what another design would do.
type Parts struct {
	// Admit says whether a host may be checked now, and if not, when to come back.
	Admit func(host string) (retry time.Duration, now bool)
	// Confirmed returns the VMs of a slot that the host counts as running, and
	// those that it does not count yet.
	Confirmed func(slot *v1alpha1.Reservation, running map[string]bool) (confirmed, pending []v1alpha1.ReservedVM)
	// Since gives the start of the grace period of a host whose status has one.
	Since func(host *v1alpha1.Hypervisor) time.Time
	// Evictable says whether a slot may be evicted.
	Evictable func(slot *v1alpha1.Reservation) bool
	// Evict takes a slot off its host.
	Evict func(ctx context.Context, slot *v1alpha1.Reservation) error
	// ClearGauge removes a host's shortage series for a resource that is not short.
	ClearGauge func(host, zone, resource string)
}
