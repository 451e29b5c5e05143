package process_test

import (
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/process"
)

func TestOnlyAReconcileThatNeverReturnsIsBroken(t *testing.T) {
	const short, long = time.Second, 30 * time.Second
	for _, c := range []struct {
		age                             time.Duration
		waitsForTime, returns, overtime bool
		found, broken                   bool
	}{
		{age: short - 1},
		{age: short, found: true},
		{age: short, overtime: true, found: true, broken: true},
		{age: long - 1, waitsForTime: true},
		{age: long, waitsForTime: true, found: true, broken: true},
		{age: long, waitsForTime: true, overtime: true, returns: true, found: true},
	} {
		blocked := process.BlockedAt(time.Hour, []process.Reconcile{
			{Began: time.Hour - c.age, WaitsForTime: c.waitsForTime, Returned: func() bool { return c.returns }},
		})
		findings := blocked.Findings(c.overtime)
		if (len(findings) == 1) != c.found || c.found && findings[0].Broken != c.broken || blocked.Pending() != (c.found && !c.returns) {
			t.Errorf("%+v: found %+v, and pending is %t", c, findings, blocked.Pending())
		}
	}
}
