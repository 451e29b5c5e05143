package run

import (
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

// A test that returns at once has a manager that is still starting. That gets
// startAllowance, which is more than a cache has to sync or a Lease to expire.
const (
	startAllowance = 5 * time.Minute
	startPoll      = 100 * time.Millisecond
)

// drive runs a Go test beside the timeline. The run ends when that returns, unless
// the scenario has more to do: that is then played to its end.
func drive(r *run) *network.Peer {
	test := r.network.Join(network.PeerConfig{Actor: trace.ScenarioActor, User: network.User(apiserver.Admin), Exempt: true})
	r.kernel.OnClose(test.Kill)
	var end func(deadline time.Duration)
	end = func(deadline time.Duration) {
		switch {
		case test.Dead() || r.timeline.Unfinished():
		case r.idle() == "" || r.kernel.Now() >= deadline:
			r.kernel.Stop(nil)
		default:
			r.kernel.After(startPoll, func() { end(deadline) })
		}
	}
	r.kernel.After(0, func() {
		test.Go(func() {
			defer test.Park("done", func() { end(r.kernel.Now() + startAllowance) })
			r.Options.Drive(test.Life(), r.cluster.RESTConfig(test, trace.ScenarioActor))
		})
	})
	return test
}
