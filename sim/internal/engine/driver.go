package engine

import (
	"context"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/replica"
)

// A test that returns at once has a manager that is still starting. That gets
// startAllowance, which is more than a cache has to sync or a Lease to expire.
const (
	startAllowance = 5 * time.Minute
	startPoll      = 100 * time.Millisecond
)

// startDriver runs a Go test beside the timeline.
func (r *run) startDriver() {
	if r.Options.Drive == nil {
		return
	}
	env := &Env{run: r, user: apiserver.Admin, driver: true}
	env.replica = r.world.New(replica.Config{Actor: scenarioActor})
	r.register(env)
	config := env.restConfig()
	config.UserAgent = scenarioActor
	ctx, cancel := context.WithCancel(replica.WithCaller(context.Background(), replica.Caller{Replica: env.replica}))
	go func() {
		<-env.replica.Killed()
		cancel()
	}()
	r.scheduler.After(0, func() {
		env.replica.Go(func() {
			defer env.replica.Park("done", func() { r.endDrive(r.scheduler.Now() + startAllowance) })
			r.Options.Drive(ctx, config)
		})
	})
}

// endDrive ends the run after the test has returned, unless the scenario has
// more to do: that is then played to its end.
func (r *run) endDrive(deadline time.Duration) {
	switch {
	case r.timeline.over || r.timelineUnfinished():
	case r.working() || r.scheduler.Now() >= deadline:
		r.scheduler.Stop(nil)
	default:
		r.scheduler.After(startPoll, func() { r.endDrive(deadline) })
	}
}
