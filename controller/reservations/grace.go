package reservations

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// longAbsence is how late a round may be, beyond the check interval, and still
// take the host to have been overloaded all the while.
const longAbsence = 3 * time.Minute

func (c *checker) graceLeft(host *v1alpha1.Hypervisor) time.Duration {
	return c.parts.Since(host).Add(c.settings.Grace.Duration).Sub(c.clock.Now())
}

// startHolds reports whether the host has a stored start that is of its present
// overload. It may be of an earlier one, whose end could not be written or was never seen.
func (c *checker) startHolds(host *v1alpha1.Hypervisor) bool {
	since := host.Status.OverloadedSince
	if since == nil || c.relieved[host.Name] {
		return false
	}
	// An unresolvable host has no round to be late for.
	condition := meta.FindStatusCondition(host.Status.Conditions, conditionOverloaded)
	late := c.clock.Now().Sub(since.Add(c.settings.Grace.Duration))
	return condition == nil || condition.Reason != reasonGracePeriod || late <= c.settings.CheckInterval.Duration+longAbsence
}
